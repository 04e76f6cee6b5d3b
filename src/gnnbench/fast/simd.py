"""Small functions on `lanes`, which are inlined into the kernels that call them."""

import numba
from numpy import ndarray

from gnnbench.fast.lanes import LANES, Lanes, greater, load, maximum, rounded, store, times_power_of_two, total

MIN_EXP_ARGUMENT = -87  # below this, exp(x) is too small for a normal float32
LOG2_E = 1.4426950409
# log(2) = LOG_2_COARSE - LOG_2_EXCESS. The first has so few bits that its multiples are exact in float32.
LOG_2_COARSE = 0.693359375
LOG_2_EXCESS = 2.12194440e-4


@numba.njit(forceinline=True)
def exp(x: Lanes) -> Lanes:
    """exp(x) for x <= 0, with a relative error below 3e-7. It is 2**n * exp(r), with a Taylor series for a small r."""
    x = maximum(x, MIN_EXP_ARGUMENT)
    n = rounded(x * LOG2_E)
    r = x - n * LOG_2_COARSE + n * LOG_2_EXCESS
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return times_power_of_two(series, n)


@numba.njit(forceinline=True)
def leaky_relu_slope(x: Lanes, negative_slope: float) -> Lanes:
    """1 where x > 0, and `negative_slope` elsewhere. It is arithmetic because lanes cannot branch."""
    return negative_slope + (1 - negative_slope) * greater(x, 0)


@numba.njit(forceinline=True)
def axpy(size: int, a: float, x: ndarray, x_at: int, y: ndarray, y_at: int) -> None:
    """Add `a` times `size` values of x to those of y, starting at the flat offsets `x_at` and `y_at`."""
    for start in range(0, size, LANES):
        count = size - start
        summed = load(y, y_at + start, count) + a * load(x, x_at + start, count)
        store(y, y_at + start, count, summed)


@numba.njit(forceinline=True)
def dot(size: int, x: ndarray, x_at: int, y: ndarray, y_at: int) -> float:
    """The inner product of `size` values of x and of y, starting at the flat offsets `x_at` and `y_at`."""
    products = load(x, x_at, size) * load(y, y_at, size)
    for start in range(LANES, size, LANES):
        count = size - start
        products = products + load(x, x_at + start, count) * load(y, y_at + start, count)
    return total(products)
