"""Eight binary64 numbers side by side, as a Numba type.

LLVM maps them onto whatever vector width the processor has. Each lane rounds exactly as a scalar
does, so `a + b * c` on lanes is still the contract's unfused arithmetic.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8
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
        address = _address(context, builder, array, *values, INT64(LANES))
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
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], INT64(LANES))
        builder.store(values[2], address, align=1)

    return (types.void(array, types.int64, lanes), emit) if array.dtype == types.float64 else None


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
def not_positive(_: Any, value: Any) -> Any:
    """A number whose bit k is set when lane k is at most zero."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered("<=", values[0], VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), INT64)

    return types.int64(lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        for_reading, keep_close, is_data = INT32(0), INT32(3), INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data)

    return types.void(array, types.int64), emit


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
