"""Eight binary64 numbers side by side, as a Numba type.

LLVM maps them onto whatever vector width the processor has. Each lane rounds exactly as a scalar
does, so `a + b * c` on lanes is still the contract's unfused arithmetic.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8
SHORT_LANES = 16
INT32, INT64 = ir.IntType(32), ir.IntType(64)
VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class Lanes(types.Type):  # type: ignore[misc]
    pass


lanes = Lanes("Lanes")
extending.register_model(Lanes)(
    lambda dmm, kind: extending.models.PrimitiveModel(dmm, kind, VECTOR)
)


def intrinsic(declaration: Callable[..., Any]) -> Callable[..., Any]:
    """`declaration` maps argument types to a signature and a function that emits the code."""
    return cast(Callable[..., Any], extending.intrinsic(declaration))


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return lanes(types.float64), lambda context, builder, _, values: _repeat(builder, values[0])


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]`, of any numeric type."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], INT64(LANES))
        return _as_binary64(builder, builder.load(address, align=1), array.dtype)

    return lanes(array, types.int64), emit


@intrinsic
def load_some(_: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]` and then zeros. Nothing past them is read."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values)
        vector = address.type.pointee
        numbers = ir.VectorType(INT64, LANES)(list(range(LANES)))
        mask = builder.icmp_signed("<", numbers, _repeat(builder, values[2]))
        name = f"llvm.masked.load.v{LANES}{vector.element.intrinsic_name}.p0"
        loaded = _call(builder, name, vector, address, INT32(1), mask, vector(None))
        return _as_binary64(builder, loaded, array.dtype)

    return lanes(array, types.int64, types.int64), emit


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Into binary64, or rounded to the nearest 16-bit integers."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address, vector = (
            _address(context, builder, array, values[0], values[1], INT64(LANES)),
            values[2],
        )
        if array.dtype == types.int16:
            whole = _call(builder, f"llvm.rint.v{LANES}f64", VECTOR, vector)
            vector = builder.fptosi(whole, address.type.pointee)
        builder.store(vector, address, align=1)

    is_supported = array.dtype in (types.float64, types.int16)
    return (types.void(array, types.int64, lanes), emit) if is_supported else None


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, by halves: not in the contract's order."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            picks = (ir.VectorType(INT32, half)(list(range(k, k + half))) for k in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
        return builder.extract_element(vector, INT32(0))

    return types.float64(lanes), emit


@intrinsic
def hidden(_: Any, k: Any) -> Any:
    """`k` itself, hidden from LLVM. A loop that counts with it is not unrolled, which would cost
    a short row more than it saves."""
    return types.int64(types.int64), lambda _, builder, __, values: _hide(builder, values[0])


@intrinsic
def short_dot(_: Any, left: Any, start: Any, right: Any) -> Any:
    """The dot of 16-bit `left[start:]` with `right`, whole sets of SHORT_LANES, in 32 bits."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        shorts, wide = (ir.VectorType(kind, SHORT_LANES) for kind in (ir.IntType(16), INT32))
        half = ir.VectorType(INT32, SHORT_LANES // 2)
        even, odd = (cgutils.alloca_once_value(builder, half(None)) for _ in range(2))
        count, step = (
            context.make_array(right)(context, builder, values[2]).nitems,
            INT64(SHORT_LANES),
        )
        with _hidden_range(builder, count, step) as k:
            places = ((left, values[0], builder.add(values[1], k)), (right, values[2], k))
            addresses = (_address(context, builder, *place, step) for place in places)
            loaded = (
                builder.load(builder.bitcast(a, shorts.as_pointer()), align=1, typ=shorts)
                for a in addresses
            )
            products = builder.mul(*(builder.sext(vector, wide) for vector in loaded))
            # Adding neighbours is what lets LLVM use one multiply-and-add instruction.
            picks = (half(list(range(first, SHORT_LANES, 2))) for first in (0, 1))
            pairs = builder.add(
                *(builder.shuffle_vector(products, products, pick) for pick in picks)
            )
            added = builder.add(builder.load(odd), pairs)
            builder.store(builder.load(even), odd)
            builder.store(added, even)
        sums = builder.add(builder.load(even), builder.load(odd))
        return _call(builder, f"llvm.vector.reduce.add.v{half.count}i32", INT32, sums)

    return types.int32(left, types.int64, right), emit


@intrinsic
def choose(_: Any, margin: Any, if_not_positive: Any, otherwise: Any) -> Any:
    """A conditional expression as a bit mask, so that there is no branch to guess."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pair, bits = ir.VectorType(ir.DoubleType(), 2), ir.VectorType(INT64, 2)
        test, *sides = (builder.insert_element(pair(ir.Undefined), x, INT32(0)) for x in values)
        mask = builder.sext(builder.fcmp_ordered("<=", test, pair(None)), bits)
        left, right = (builder.bitcast(side, bits) for side in sides)
        chosen = builder.or_(builder.and_(mask, left), builder.and_(builder.not_(mask), right))
        return builder.extract_element(builder.bitcast(chosen, pair), INT32(0))

    return types.float64(types.float64, types.float64, types.float64), emit


@intrinsic
def not_positive(_: Any, value: Any) -> Any:
    """A number whose bit k is set when lane k is at most zero."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered("<=", values[0], VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), INT64)

    return types.int64(lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any, offset: Any) -> Any:
    """Start caching what lies `offset` bytes past `array[index]`. Out of range does no harm."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        element = builder.bitcast(_address(context, builder, array, *values[:2]), cgutils.voidptr_t)
        address, for_reading, second_level, is_data = builder.gep(element, values[2:]), 0, 2, 1
        hints = map(INT32, (for_reading, second_level, is_data))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.int64, types.int64), emit


def _define(operation: Any, instruction: str) -> None:
    extending.type_callable(operation)(
        lambda _: lambda left, right: lanes if left == right == lanes else None
    )
    extending.lower_builtin(operation, Lanes, Lanes)(
        lambda context, builder, _, pair: getattr(builder, instruction)(*pair)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _hide(builder: Any, value: Any) -> Any:
    return builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", [value], False)


@contextmanager
def _hidden_range(builder: Any, stop: Any, step: Any) -> Iterator[Any]:
    """A loop from 0 that runs at least once."""
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    k = builder.phi(INT64)
    k.add_incoming(INT64(0), before)
    yield k
    following = _hide(builder, builder.add(k, step))
    k.add_incoming(following, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
    builder.position_at_end(after)


def _repeat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INT32, LANES)(None))


def _address(
    context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any = None
) -> Any:
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck and count is not None:
        for index in (start, builder.add(start, builder.sub(count, INT64(1)))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(view.data, [start]), vector.as_pointer())


def _as_binary64(builder: Any, vector: Any, dtype: Any) -> Any:
    if isinstance(dtype, types.Integer):
        return (builder.sitofp if dtype.signed else builder.uitofp)(vector, VECTOR)
    return vector if dtype == types.float64 else builder.fpext(vector, VECTOR)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
