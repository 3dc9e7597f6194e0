"""A short row held whole in registers, as a tuple of sets of lanes.

A tuple's length is part of its type. So code that uses these has no loop along a row, and is
compiled once for each number of sets.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from backends.numba_backend import emitting
from backends.numba_backend.emitting import INT64, intrinsic
from backends.numba_backend.lanes import LANES, VECTOR, lanes

Sets = tuple[int, ...]


def sets_for(width: int) -> Sets:
    """Where in a row each set starts."""
    return tuple(range(0, width, LANES))


@intrinsic
def held(_: Any, array: Any, start: Any, width: Any, sets: Any) -> Any:
    """`array[start : start + width]` and then zeros."""
    row = types.UniTuple(lanes, len(sets))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts, last = [], (len(sets) - 1) * LANES
        for k in range(0, last + 1, LANES):
            at = builder.add(values[1], INT64(k))
            count = builder.sub(values[2], INT64(k)) if k == last else INT64(LANES)
            part = emitting.load(context, builder, array, values[0], at, count, LANES)
            parts.append(emitting.widened(builder, part, array.dtype, VECTOR))
        return context.make_tuple(builder, row, parts)

    return row(array, types.int64, types.int64, sets), emit


@intrinsic
def products(_: Any, left: Any, right: Any) -> Any:
    """Lanes that add up to the dot of two rows."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first, *rest = zip(*(cgutils.unpack_tuple(builder, row) for row in values))
        sums = builder.fmul(*first)
        for pair in rest:
            sums = emitting.add_product(builder, sums, *pair)
        return sums

    return lanes(left, right), emit


@intrinsic
def updated(_: Any, w: Any, step: Any, row: Any) -> Any:
    """w + step * row, unfused as the contract has it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        steps = emitting.repeat(builder, values[1], LANES)
        pairs = zip(*(cgutils.unpack_tuple(builder, values[k]) for k in (0, 2)))
        parts = [builder.fadd(weights, builder.fmul(steps, x)) for weights, x in pairs]
        return context.make_tuple(builder, w, parts)

    return w(w, types.float64, row), emit
