"""Eight float32 values in a register, as a type for Numba kernels.

LLVM vectorises only loops of 32 values or more, while a layer often has 8 heads of 8 channels.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
FLOATS, INTS, MASK = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(1)))


class LanesType(numba.types.Type):
    pass


_intrinsic: Any = intrinsic  # whose functions are called without their first argument
lanes = LanesType("lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTS(None))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=kind), args)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), FLOATS.as_pointer())


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", INTS(list(range(LANES))), _spread(builder, builder.trunc(count, INTS.element), INTS)
    )


@_intrinsic
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """Up to `count` values from a flat offset into a contiguous array, and zeros after them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, align = _address(context, builder, array, *args[:2]), INTS.element(4)
        return _call(builder, "masked.load.v8f32.p0", FLOATS, address, align, _first(builder, args[2]), FLOATS(None))

    return lanes(array, numba.int64, numba.int64), generate


@_intrinsic
def store(_: Any, array: Any, offset: Any, count: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        with builder.if_else(builder.icmp_signed(">=", args[2], args[2].type(LANES))) as (whole, part):
            with whole:
                builder.store(args[3], address, align=4)
            with part, cgutils.for_range(builder, args[2]) as loop:  # a masked store is slower than this on AMD
                place = builder.gep(builder.bitcast(address, ir.FloatType().as_pointer()), [loop.index])
                builder.store(builder.extract_element(args[3], loop.index), place)

    return numba.void(array, numba.int64, numba.int64, lanes), generate


@_intrinsic
def total(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = _call(builder, "vector.reduce.fadd.v8f32", ir.FloatType(), ir.FloatType()(0), args[0])
        result.fastmath.add("reassoc")
        return result

    return numba.float32(lanes), generate


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An operation on two sets of lanes. A plain number stands for itself in every lane."""

    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *(arg if arg.type == FLOATS else _spread(builder, arg, FLOATS) for arg in args))

        return lanes(*(kind if kind == lanes else numba.float32 for kind in (a, b))), generate

    return operation


def _overload(symbol: Any, instruction: str) -> None:
    operation = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if lanes in (a, b) else None)


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _overload(_symbol, _instruction)

maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))  # NaN in `a` stays
above = _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), FLOATS))  # 1 or 0
_copy = _lanewise(lambda builder, a, b: a)
_round = _lanewise(lambda builder, a, b: _call(builder, "rint.v8f32", FLOATS, a))
_times_power_of_two = _lanewise(
    lambda builder, a, b: builder.fmul(
        a,
        builder.bitcast(
            builder.shl(builder.add(builder.fptosi(b, INTS), INTS([127] * LANES)), INTS([23] * LANES)), FLOATS
        ),
    )
)


@numba.njit(forceinline=True)
def fill(value: Any) -> Any:
    return _copy(value, 0)


@numba.njit(forceinline=True)
def exp(x: Any) -> Any:
    """For x <= 0, to within 3e-7 of itself: a Taylor series on what is left after whole powers of two."""
    x = maximum(x, -87)
    powers = _round(x * 1.4426950409, 0)
    r = x - powers * 0.693359375 + powers * 2.12194440e-4  # log(2) in two parts, the first exact in float32
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return _times_power_of_two(series, powers)


@numba.njit(forceinline=True)
def axpy(n: int, a: Any, x: Any, i: int, y: Any, j: int) -> None:
    """y[j:j + n] += a * x[i:i + n], at flat offsets."""
    for k in range(0, n, LANES):
        store(y, j + k, n - k, load(y, j + k, n - k) + a * load(x, i + k, n - k))


@numba.njit(forceinline=True)
def dot(n: int, x: Any, i: int, y: Any, j: int) -> Any:
    """x[i:i + n] @ y[j:j + n], at flat offsets."""
    products = load(x, i, n) * load(y, j, n)
    for k in range(LANES, n, LANES):
        products = products + load(x, i + k, n - k) * load(y, j + k, n - k)
    return total(products)
