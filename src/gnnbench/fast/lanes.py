"""A Numba type for eight float32 values in one register, and the LLVM instructions that work on it.

LLVM vectorises only loops of 32 values or more, while a layer often has 8 heads of 8 channels.

Each `@intrinsic` function is called by Numba with the *types* of its arguments, after a typing context that
kernels do not pass. It returns its signature, and a function that emits its instructions.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import extending
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.types import Type
from numba.core.typing import Signature

LANES = 8
FLOAT = ir.FloatType()
INT = ir.IntType(32)
FLOATS = ir.VectorType(FLOAT, LANES)
INTS = ir.VectorType(INT, LANES)

# The layout of a float32.
FLOAT_BYTES = 4
EXPONENT_BIAS = 127
MANTISSA_BITS = 23

Lanes = Any  # a value of the type below, which exists only inside compiled code
Arguments = Sequence[ir.Value]
Definition = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Arguments], ir.Value]]
Emit = Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]

intrinsic: Callable[[Callable[..., Definition]], Callable[..., Lanes]] = extending.intrinsic


class LanesType(Type):
    pass


lanes = LanesType("lanes")


@extending.register_model(LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, FLOATS)


def _broadcast(builder: ir.IRBuilder, value: ir.Value, vector_type: ir.VectorType) -> ir.Value:
    in_first_lane = builder.insert_element(vector_type(None), value, INT(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, INTS(None))


def _call_llvm(builder: ir.IRBuilder, name: str, result_type: ir.Type, *args: ir.Value) -> ir.Value:
    function_type = ir.FunctionType(result_type, [argument.type for argument in args])
    function = builder.module.declare_intrinsic(f"llvm.{name}", fnty=function_type)
    return builder.call(function, args)


def _address(
    context: BaseContext, builder: ir.IRBuilder, array_type: Type, array: ir.Value, offset: ir.Value
) -> ir.Value:
    """A pointer to the lanes that start at a flat offset into the array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), FLOATS.as_pointer())


def _mask_of_first(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    """A mask that is true in the first `count` lanes."""
    lane_numbers = INTS(list(range(LANES)))
    counts = _broadcast(builder, builder.trunc(count, INT), INTS)
    return builder.icmp_signed("<", lane_numbers, counts)


@intrinsic
def load(_: object, array_type: Type, offset_type: Type, count_type: Type) -> Definition:
    """`load(array, offset, count)` reads up to `count` values of a contiguous array. The other lanes are zero."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> ir.Value:
        array, offset, count = args
        address = _address(context, builder, array_type, array, offset)
        mask = _mask_of_first(builder, count)
        zeros = FLOATS(None)
        return _call_llvm(builder, "masked.load.v8f32.p0", FLOATS, address, INT(FLOAT_BYTES), mask, zeros)

    return lanes(array_type, numba.int64, numba.int64), generate


@intrinsic
def store(_: object, array_type: Type, offset_type: Type, count_type: Type, value_type: Type) -> Definition:
    """`store(array, offset, count, value)` writes up to `count` lanes into a contiguous array."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> None:
        array, offset, count, value = args
        address = _address(context, builder, array_type, array, offset)
        fills_all_lanes = builder.icmp_signed(">=", count, count.type(LANES))
        with builder.if_else(fills_all_lanes) as (then, otherwise):
            with then:
                builder.store(value, address, align=FLOAT_BYTES)
            with otherwise, cgutils.for_range(builder, count) as loop:  # a masked store is slower than this on AMD
                place = builder.gep(builder.bitcast(address, FLOAT.as_pointer()), [loop.index])
                builder.store(builder.extract_element(value, loop.index), place)

    return numba.void(array_type, numba.int64, numba.int64, lanes), generate


@intrinsic
def total(_: object, value_type: Type) -> Definition:
    """`total(value)` is the sum of the lanes."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> ir.Value:
        result = _call_llvm(builder, "vector.reduce.fadd.v8f32", FLOAT, FLOAT(0), args[0])
        result.fastmath.add("reassoc")
        return result

    return numba.float32(lanes), generate


def _lanewise(emit: Emit) -> Callable[[Lanes, Lanes], Lanes]:
    """Make an operation on two sets of lanes. A plain number as an argument is copied into every lane."""

    @intrinsic
    def operation(_: object, a_type: Type, b_type: Type) -> Definition:
        def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> ir.Value:
            a, b = (arg if arg.type == FLOATS else _broadcast(builder, arg, FLOATS) for arg in args)
            return emit(builder, a, b)

        argument_types = [lanes if given == lanes else numba.float32 for given in (a_type, b_type)]
        return lanes(*argument_types), generate

    return operation


@_lanewise
def maximum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """The larger of a and b. A NaN in `a` is kept."""
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


@_lanewise
def greater(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """1 where a > b, and 0 elsewhere."""
    return builder.uitofp(builder.fcmp_ordered(">", a, b), FLOATS)


@_lanewise
def times_power_of_two(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """a * 2**b, for a whole number b that is a valid exponent of a float32."""
    exponent = builder.add(builder.fptosi(b, INTS), INTS([EXPONENT_BIAS] * LANES))
    power_bits = builder.shl(exponent, INTS([MANTISSA_BITS] * LANES))
    return builder.fmul(a, builder.bitcast(power_bits, FLOATS))


@intrinsic
def fill(_: object, number_type: Type) -> Definition:
    """`fill(number)` has that number in every lane."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> ir.Value:
        return _broadcast(builder, args[0], FLOATS)

    return lanes(numba.float32), generate


@intrinsic
def rounded(_: object, value_type: Type) -> Definition:
    """`rounded(value)` has the nearest whole number in each lane."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Arguments) -> ir.Value:
        return _call_llvm(builder, "rint.v8f32", FLOATS, args[0])

    return lanes(lanes), generate


def _define_operator(python_operator: Callable[..., object], instruction: str) -> None:
    """Let kernels use an arithmetic operator where either side is a set of lanes."""

    @_lanewise
    def operation(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(builder, instruction)(a, b, flags=["contract"])

    # Numba requires the same parameters, annotations included, here and in the function that this returns.
    @extending.overload(python_operator)
    def implementation_for(a, b):  # type: ignore[no-untyped-def]
        if lanes not in (a, b):
            return None
        return lambda a, b: operation(a, b)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
