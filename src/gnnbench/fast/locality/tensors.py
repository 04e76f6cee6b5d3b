"""The operations on tensors that keep rows apart, by their name in `torch`, in `F` or as a method."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnbench.fast.locality.edges import gather
from gnnbench.fast.locality.values import Count, Ends, Rows, example_of, is_option, leaves, require, row_wise

ELEMENTWISE = {
    *("add", "sub", "mul", "div", "pow", "neg", "abs", "square", "sqrt", "rsqrt", "reciprocal", "exp", "log", "log1p"),
    *("sin", "cos", "clamp", "clamp_min", "clamp_max", "maximum", "minimum", "lerp", "where", "masked_fill"),
    *("eq", "ne", "lt", "le", "gt", "ge", "isinf", "nan_to_num", "zeros_like", "ones_like", "dropout"),
    *("relu", "relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu", "mish", "softplus", "sigmoid", "tanh"),
    *("float", "to", "clone", "contiguous", "detach"),
}
# These can give infinity or NaN. In a row that goes unused, that would still spoil the gradient.
SINGULAR = {"div", "pow", "sqrt", "rsqrt", "reciprocal", "log", "log1p"}
# Operations along a dimension, with the position of that argument.
ALONG = {
    **dict.fromkeys(("sum", "mean", "amax", "amin", "softmax", "log_softmax"), 1),
    **dict.fromkeys(("cat", "concat", "stack", "squeeze", "unsqueeze", "flatten"), 1),
    **dict.fromkeys(("norm", "normalize", "chunk", "split"), 2),
}
PRODUCTS = {"matmul", "mm", "linear"}
RESHAPES = {"view", "reshape"}
NAMES = {*ELEMENTWISE, *ALONG, *PRODUCTS, *RESHAPES, "t", "index_select"}

FUNCTIONS: dict[object, str] = {
    getattr(space, name): name for space in (torch, F) for name in NAMES if callable(getattr(space, name, None))
}


def method(name: str, *args: Any, **kwargs: Any) -> object:
    """Call a method of `args[0]`, which may be one that works in place."""
    require(name.removesuffix("_") in NAMES)
    require(not name.endswith("_") or name[:-1] in ELEMENTWISE)
    return apply(name.removesuffix("_"), getattr(Tensor, name), args, kwargs)


def apply(name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    if name == "index_select":
        return gather(args[0], args[2], dim=args[1])
    if name in RESHAPES and isinstance(args[0], Rows):
        return _reshape(*args, **kwargs)
    operands = list(leaves([args, list(kwargs.values())]))
    rows = [operand for operand in operands if isinstance(operand, Rows)]
    weights = [operand for operand in operands if isinstance(operand, Tensor)]
    require(not any(isinstance(operand, Count) for operand in operands), "uses the number of nodes or edges")
    require(all(isinstance(each, Rows | Tensor | torch.dtype | torch.device) or is_option(each) for each in operands))
    require("out" not in kwargs)
    if rows:
        _check_rows_stay_apart(name, args, kwargs, rows, weights)
    result = function(*map(example_of, args), **{key: example_of(value) for key, value in kwargs.items()})
    if not rows:
        return result
    if name in ("chunk", "split"):
        return tuple(row_wise(part, rows) for part in result)
    return row_wise(result, rows, learnt=bool(weights))


def _check_rows_stay_apart(
    name: str, args: tuple[Any, ...], kwargs: dict[str, Any], rows: list[Rows], weights: list[Tensor]
) -> None:
    rank = rows[0].example.dim()
    require(all(operand.example.dim() == rank for operand in rows))
    if name in ELEMENTWISE:
        is_shared = all(weight.dim() < rank or (weight.dim() == rank and len(weight) == 1) for weight in weights)
        require(is_shared, "has a weight for each node or edge")
        if name in SINGULAR:
            _check_stays_finite(name, args, rows)
    elif name in PRODUCTS:
        require(rows == [args[0]] and rank > 1 and all(weight.dim() <= 2 for weight in weights))
        require(name != "linear" or all(weight.dim() == 1 for weight in weights[1:]))
    else:
        require(name in ALONG and not weights)
        position = ALONG[name]
        dim = args[position] if len(args) > position else kwargs.get("dim", 1 if name == "normalize" else None)
        if name in ("stack", "unsqueeze"):
            rank += 1
        dims = list(leaves(dim))
        require(dims and all(type(each) is int and each % rank != 0 for each in dims), "works across nodes or edges")


def _check_stays_finite(name: str, args: tuple[Any, ...], rows: list[Rows]) -> None:
    """A function of degrees passes here: the probe shows whether it survives a degree of zero."""
    if name == "pow" and is_option(args[1]) and args[1] in (1, 2, 3, 4):
        return
    at_risk = [operand for operand in rows if name != "div" or operand is not args[0] or operand is args[-1]]
    is_safe = not any(operand.origin.aggregated and operand.origin.learnt for operand in at_risk)
    require(is_safe, "may not be finite for a node whose edges are cut")


def _reshape(x: Rows, *shape: Any) -> Rows:
    first, *others = leaves(shape)
    keeps_rows = first.edges is x.edges if isinstance(first, Count) else is_option(first) and first == -1
    require(keeps_rows and is_option(others))
    example_shape: Any = example_of([first, *others])
    return row_wise(x.example.reshape(example_shape), [x])


def subscript(x: Rows | Tensor, index: Any) -> object:
    """`x[index]`. Rows may be picked only by the ends of edges."""
    if isinstance(index, Ends):
        return gather(x, index)
    parts = index if isinstance(index, tuple) else (index,)
    require(all(part is None or part is ... or type(part) in (int, slice) for part in parts))
    if isinstance(x, Tensor):
        return x[index]
    num_indexed = sum(type(part) in (int, slice) for part in parts)
    require(parts[0] == slice(None) or (parts[0] is ... and num_indexed < x.example.dim()), "picks rows by position")
    return row_wise(x.example[index], [x])


def shape(x: Rows | Tensor) -> tuple[object, ...]:
    return tuple(x.shape) if isinstance(x, Tensor) else (Count(x.edges), *x.example.shape[1:])
