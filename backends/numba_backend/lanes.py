"""Numbers side by side, as Numba types: eight of binary64 or, for estimates, singles of binary32.

LLVM maps them onto whatever vector width the processor has. Each lane rounds exactly as a scalar
does, so `a + b * c` on lanes is still the contract's unfused arithmetic.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from backends.numba_backend import emitting
from backends.numba_backend.emitting import INT32, INT64, call, checked, intrinsic, pick, repeat

LANES = 8
SHORT_LANES = 16
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
BITS = ir.VectorType(INT32, LANES)
ALTERNATE, IN_PAIRS = (0, 8, 2, 10, 4, 12, 6, 14), (0, 1, 4, 5, 8, 9, 12, 13)  # places in two sets


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, vector: Any) -> None:
        super().__init__(f"Lanes({vector})")
        self.dtype, self.vector = dtype, vector


lanes = Lanes(types.float64, VECTOR)
singles = Lanes(types.float32, ir.VectorType(ir.FloatType(), SHORT_LANES))
few_singles = Lanes(types.float32, ir.VectorType(ir.FloatType(), LANES))
extending.register_model(Lanes)(
    lambda dmm, kind: extending.models.PrimitiveModel(dmm, kind, kind.vector)
)


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """`value` in every lane of its own precision."""
    kind = singles if value == types.float32 else lanes
    return kind(kind.dtype), lambda _, builder, __, x: repeat(builder, x[0], kind.vector.count)


def _loader(kind: Lanes) -> Any:
    def load(_: Any, array: Any, start: Any) -> Any:
        """As many values from `array[start]` on as there are lanes, of any narrower type."""

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            size = kind.vector.count
            loaded = emitting.load(context, builder, array, values[0], values[1], INT64(size), size)
            return emitting.widened(builder, loaded, array.dtype, kind.vector)

        return kind(array, types.int64), emit

    return intrinsic(load)


load, load_singles = _loader(lanes), _loader(singles)


@intrinsic
def load_some(_: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]` and then zeros. Nothing past them is read."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        loaded = emitting.load(context, builder, array, *values, LANES)  # type: ignore[call-arg]
        return emitting.widened(builder, loaded, array.dtype, VECTOR)

    return lanes(array, types.int64, types.int64), emit


@intrinsic
def load_one(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` as a binary64 number."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        place = checked(context, builder, array, values[0], values[1], 1)
        loaded = builder.extract_element(builder.load(place, align=1), INT32(0))
        return emitting.widened(builder, loaded, array.dtype, VECTOR.element)

    return types.float64(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """As they are, or rounded to the nearest binary32 numbers or 16-bit integers."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = checked(context, builder, array, values[0], values[1], value.vector.count)
        vector = values[2]
        if array.dtype == types.int16:
            whole = call(builder, f"llvm.rint.v{LANES}f64", VECTOR, vector)
            vector = builder.fptosi(whole, address.type.pointee)
        elif array.dtype != value.dtype:
            vector = builder.fptrunc(vector, address.type.pointee)
        builder.store(vector, address, align=1)

    return types.void(array, types.int64, value), emit


@intrinsic
def narrowed(_: Any, value: Any) -> Any:
    """Rounded to binary32."""
    return few_singles(lanes), lambda _, builder, __, x: builder.fptrunc(x[0], few_singles.vector)


@intrinsic
def store_pair(_: Any, array: Any, start: Any, first: Any, second: Any) -> Any:
    """Two sets of singles in the room of one. The upper half of each keeps eight good bits."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        high, low = (builder.lshr(builder.bitcast(x, BITS), BITS(16)) for x in values[2:])
        words = builder.or_(builder.shl(high, BITS(16)), low)
        builder.store(words, checked(context, builder, array, values[0], values[1], LANES), align=1)

    return types.void(array, types.int64, few_singles, few_singles), emit


@intrinsic
def load_pair(_: Any, array: Any, start: Any) -> Any:
    """The first set is ready at once: the second's bits only stand in for those that it lost."""
    pair = types.UniTuple(few_singles, 2)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        words = builder.load(checked(context, builder, array, values[0], values[1], LANES), align=1)
        both = [
            builder.bitcast(x, few_singles.vector) for x in (words, builder.shl(words, BITS(16)))
        ]
        return context.make_tuple(builder, pair, both)

    return pair(array, types.int64), emit


@intrinsic
def negative_lanes(_: Any, value: Any) -> Any:
    """A number made of the lanes' sign bits."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], BITS)
        return _as_number(builder, builder.icmp_signed("<", bits, BITS(None)))

    return types.int64(few_singles), emit


@intrinsic
def greater(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return lanes(lanes, lanes), emit


@intrinsic
def add_product(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """sums + left * right, fused where that is faster. For estimates, never for an update of w."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emitting.add_product(builder, *values)

    return sums(sums, sums, sums), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, by halves: not in the contract's order."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.extract_element(emitting.folded(builder, values[0], 1), INT32(0))

    return value.dtype(value), emit


@intrinsic
def two_totals(_: Any, left: Any, right: Any) -> Any:
    """The `total` of each, for little more than the price of one."""
    pair = types.UniTuple(types.float64, 2)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        both = emitting.folded(builder, emitting.merged(builder, *values, ALTERNATE, 1), 2)  # type: ignore[call-arg]
        parts = [builder.extract_element(both, INT32(k)) for k in (0, 1)]
        return context.make_tuple(builder, pair, parts)

    return pair(lanes, lanes), emit


@intrinsic
def totals(_: Any, values: Any) -> Any:
    """The `total` of each of eight sets of lanes, side by side."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sets = cgutils.unpack_tuple(builder, values[0])
        for places, gap in ((ALTERNATE, 1), (IN_PAIRS, 2), (IN_PAIRS, 2)):
            pairs = zip(sets[::2], sets[1::2])
            sets = [emitting.merged(builder, left, right, places, gap) for left, right in pairs]
        return sets[0]

    return lanes(values), emit


@intrinsic
def hidden(_: Any, k: Any) -> Any:
    """`k` itself, hidden from LLVM. A loop that counts with it is not unrolled, which would cost
    a short row more than it saves, and what a rare branch computes from it stays in that branch."""
    return types.int64(types.int64), lambda _, builder, __, k: emitting.hide(builder, k[0])


@intrinsic
def short_dot(_: Any, left: Any, start: Any, right: Any) -> Any:
    """The dot of 16-bit `left[start:]` with `right`, whole sets of SHORT_LANES, in 32 bits."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wide, half = ir.VectorType(INT32, SHORT_LANES), ir.VectorType(INT32, SHORT_LANES // 2)
        even, odd = (cgutils.alloca_once_value(builder, half(None)) for _ in range(2))
        count = context.make_array(right)(context, builder, values[2]).nitems
        with emitting.hidden_range(builder, count, INT64(SHORT_LANES)) as k:
            places = ((left, values[0], builder.add(values[1], k)), (right, values[2], k))
            addresses = (checked(context, builder, *place, SHORT_LANES) for place in places)
            loaded = (builder.load(address, align=1) for address in addresses)
            products = builder.mul(*(builder.sext(vector, wide) for vector in loaded))
            # Adding neighbours is what lets LLVM use one multiply-and-add instruction.
            sides = (pick(builder, products, products, range(k, SHORT_LANES, 2)) for k in (0, 1))
            added = builder.add(builder.load(odd), builder.add(*sides))
            builder.store(builder.load(even), odd)
            builder.store(added, even)
        sums = builder.add(builder.load(even), builder.load(odd))
        return call(builder, f"llvm.vector.reduce.add.v{half.count}i32", INT32, sums)

    return types.int32(left, types.int64, right), emit


@intrinsic
def short_add(_: Any, target: Any, factor: Any, source: Any, start: Any) -> Any:
    """`target += factor * source[start:]` in 16 bits, for whole sets of SHORT_LANES."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        count = context.make_array(target)(context, builder, values[0]).nitems
        factors = repeat(builder, values[1], SHORT_LANES)
        with emitting.hidden_range(builder, count, INT64(SHORT_LANES)) as k:
            places = ((target, values[0], k), (source, values[2], builder.add(values[3], k)))
            addresses = [checked(context, builder, *place, SHORT_LANES) for place in places]
            old, added = (builder.load(address, align=1) for address in addresses)
            builder.store(builder.add(old, builder.mul(factors, added)), addresses[0], align=1)

    return types.void(target, types.int16, source, types.int64), emit


@intrinsic
def choose(_: Any, value: Any, limit: Any, if_at_most: Any, otherwise: Any) -> Any:
    """A conditional expression as a bit mask, so that there is no branch to guess."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pair, bits = ir.VectorType(ir.DoubleType(), 2), ir.VectorType(INT64, 2)
        pairs = [builder.insert_element(pair(ir.Undefined), x, INT32(0)) for x in values]
        mask = builder.sext(builder.fcmp_ordered("<=", *pairs[:2]), bits)
        left, right = (builder.bitcast(side, bits) for side in pairs[2:])
        chosen = builder.or_(builder.and_(mask, left), builder.and_(builder.not_(mask), right))
        return builder.extract_element(builder.bitcast(chosen, pair), INT32(0))

    return types.float64(*[types.float64] * 4), emit


@intrinsic
def not_positive(_: Any, value: Any) -> Any:
    """A number whose bit k is set when lane k is at most zero."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_number(builder, builder.fcmp_ordered("<=", values[0], VECTOR(None)))

    return types.int64(lanes), emit


def _prefetcher(locality: int) -> Any:
    def prefetch(_: Any, array: Any, index: Any, offset: Any) -> Any:
        """Start caching what lies `offset` bytes past `array[index]`, even out of range."""

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            element = emitting.address(context, builder, array, values[0], values[1], 1)
            address = builder.gep(builder.bitcast(element, cgutils.voidptr_t), values[2:])
            for_reading, is_data = 0, 1
            hints = map(INT32, (for_reading, locality, is_data))
            call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

        return types.void(array, types.int64, types.int64), emit

    return intrinsic(prefetch)


prefetch, prefetch_close = _prefetcher(2), _prefetcher(3)  # into the second cache, or the first


def _as_number(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), INT64)


def _define(operation: Any, instruction: str) -> None:
    extending.type_callable(operation)(
        lambda _: lambda left, right: left if isinstance(left, Lanes) and left == right else None
    )
    extending.lower_builtin(operation, Lanes, Lanes)(
        lambda context, builder, _, pair: getattr(builder, instruction)(*pair)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
extending.type_callable(abs)(lambda _: lambda value: lanes if value == lanes else None)
extending.lower_builtin(abs, Lanes)(
    lambda context, builder, _, values: call(builder, f"llvm.fabs.v{LANES}f64", VECTOR, *values)
)
