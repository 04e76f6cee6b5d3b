"""`axpy` and `dot` on short runs of float32, for Numba kernels.

LLVM vectorises only loops of 32 values or more, and an attention head often has 8.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

LANES = 8
VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), VECTOR.as_pointer())


@intrinsic
def _axpy_lanes(_: Any, a: Any, x: Any, i: Any, y: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, target = _address(context, builder, x, *args[1:3]), _address(context, builder, y, *args[3:5])
        scale = VECTOR(None)
        for lane in range(LANES):
            scale = builder.insert_element(scale, args[0], ir.IntType(32)(lane))
        product = builder.fmul(scale, builder.load(source, align=4), flags=["fast"])
        builder.store(builder.fadd(builder.load(target, align=4), product, flags=["fast"]), target, align=4)

    return numba.void(numba.float32, x, numba.int64, y, numba.int64), generate


@intrinsic
def _dot_lanes(_: Any, x: Any, i: Any, y: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = _address(context, builder, x, *args[:2]), _address(context, builder, y, *args[2:])
        product = builder.fmul(builder.load(left, align=4), builder.load(right, align=4))
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), VECTOR])
        add = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{LANES}f32", fnty=kind)
        return builder.call(add, [ir.FloatType()(0), product], fastmath=["fast"])

    return numba.float32(x, numba.int64, y, numba.int64), generate


@numba.njit(inline="always")
def axpy(n: int, a: Any, x: np.ndarray, i: int, y: np.ndarray, j: int) -> None:
    """y[j:j + n] += a * x[i:i + n], on flat arrays."""
    k = 0
    while k + LANES <= n:
        _axpy_lanes(a, x, i + k, y, j + k)  # type: ignore[call-arg]
        k += LANES
    while k < n:
        y[np.uint64(j + k)] += a * x[np.uint64(i + k)]
        k += 1


@numba.njit(inline="always")
def dot(n: int, x: np.ndarray, i: int, y: np.ndarray, j: int) -> np.float32:
    """x[i:i + n] @ y[j:j + n], on flat arrays."""
    total, k = np.float32(0), 0
    while k + LANES <= n:
        total += _dot_lanes(x, i + k, y, j + k)  # type: ignore[call-arg]
        k += LANES
    while k < n:
        total += x[np.uint64(i + k)] * y[np.uint64(j + k)]
        k += 1
    return total
