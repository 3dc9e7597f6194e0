"""Small pieces of LLVM code, from which `lanes` builds its operations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

INT32, INT64 = ir.IntType(32), ir.IntType(64)
# Kernels index any array by one number. In a table its low bits are the column, the rest the row.
COLUMN_BITS = 32


def intrinsic(declaration: Callable[..., Any]) -> Callable[..., Any]:
    """`declaration` maps argument types to a signature and a function that emits the code."""
    return cast(Callable[..., Any], extending.intrinsic(declaration))


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def repeat(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INT32, count)(None))


def pick(builder: Any, left: Any, right: Any, places: Any) -> Any:
    """The lanes at these places, counting through `left` and then `right`."""
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, len(places))(list(places)))


def merged(builder: Any, left: Any, right: Any, places: Any, gap: int) -> Any:
    """The lanes at these places, each plus the lane a gap further on."""
    others = [place + gap for place in places]
    return builder.fadd(pick(builder, left, right, places), pick(builder, left, right, others))


def folded(builder: Any, vector: Any, count: int) -> Any:
    """One half added to the other, until `count` lanes are left."""
    while (half := vector.type.count // 2) >= count:
        vector = merged(builder, vector, vector, range(half), half)
    return vector


def add_product(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    kind = sums.type
    is_vector = isinstance(kind, ir.VectorType)
    name = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    return call(builder, f"llvm.fmuladd.{name}", kind, left, right, sums)


def address(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    """A pointer to `count` values from `array[start]` on."""
    parts = context.make_array(kind)(context, builder, array)
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    if kind.ndim == 1:
        return builder.bitcast(builder.gep(parts.data, [start]), vector.as_pointer())
    down, across = map(
        builder.mul, _cell(builder, start), cgutils.unpack_tuple(builder, parts.strides)
    )
    return cgutils.pointer_add(builder, parts.data, builder.add(down, across), vector.as_pointer())


def _cell(builder: Any, entry: Any) -> tuple[Any, Any]:
    return builder.ashr(entry, INT64(COLUMN_BITS)), builder.and_(entry, INT64(2**COLUMN_BITS - 1))


def check_bounds(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> None:
    if context.enable_boundscheck:
        shape = cgutils.unpack_tuple(
            builder, context.make_array(kind)(context, builder, array).shape
        )
        for entry in (start, builder.add(start, builder.sub(count, INT64(1)))):
            for index, size in zip([entry] if kind.ndim == 1 else _cell(builder, entry), shape):
                cgutils.do_boundscheck(context, builder, index, size)


def checked(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    check_bounds(context, builder, kind, array, start, INT64(count))
    return address(context, builder, kind, array, start, count)


def load(
    context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any, size: int
) -> Any:
    """A vector of `size`: `count` values from `array[start]` on, and then zeros."""
    check_bounds(context, builder, kind, array, start, count)
    place = address(context, builder, kind, array, start, size)
    vector, numbers = place.type.pointee, ir.VectorType(INT64, size)(list(range(size)))
    how = "load.{}.p0"
    if kind.ndim == 2:
        across = builder.extract_value(context.make_array(kind)(context, builder, array).strides, 1)
        first = repeat(builder, builder.ptrtoint(place, INT64), size)
        places = builder.add(first, builder.mul(numbers, repeat(builder, across, size)))
        place = builder.inttoptr(places, ir.VectorType(vector.element.as_pointer(), size))
        how = f"gather.{{}}.v{size}p0"
    name = "llvm.masked." + how.format(f"v{size}{vector.element.intrinsic_name}")
    mask = builder.icmp_signed("<", numbers, repeat(builder, count, size))
    return call(builder, name, vector, place, INT32(1), mask, vector(None))


def widened(builder: Any, vector: Any, dtype: Any, wanted: Any) -> Any:
    if isinstance(dtype, types.Integer):
        return (builder.sitofp if dtype.signed else builder.uitofp)(vector, wanted)
    return vector if vector.type == wanted else builder.fpext(vector, wanted)


def hide(builder: Any, value: Any) -> Any:
    return builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", [value], False)


@contextmanager
def hidden_range(builder: Any, stop: Any, step: Any) -> Iterator[Any]:
    """A loop from 0 that runs at least once."""
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    k = builder.phi(INT64)
    k.add_incoming(INT64(0), before)
    yield k
    following = hide(builder, builder.add(k, step))
    k.add_incoming(following, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
    builder.position_at_end(after)
