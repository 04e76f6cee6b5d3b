"""Sparse features as a real tensor, for code that was written for dense ones.

A few operations have a shortcut. For any other the tensor turns dense, once, and from then on it only stands for
that dense tensor. So views and writes in place behave as they always do.
"""

import copy
import operator
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gnnbench.fast.dropout import dropout
from gnnbench.fast.formula import Formula, Step, depth, times, to_dense
from gnnbench.graph.sparse import Sparse

MAX_DEPTH = 100  # of a formula, which is evaluated by recursion
# Each product goes through all of a formula's steps again. That pays only for wide features and a narrow product.
MIN_COLUMNS_FOR_STEPS = 256
MIN_NARROWING = 4

METADATA = {
    *(getattr(Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device", "layout", "requires_grad")),
    *(getattr(Tensor, name).__get__ for name in ("is_cpu", "is_cuda", "is_sparse", "is_nested")),
    *(Tensor.size, Tensor.dim, Tensor.numel, Tensor.__len__, Tensor.is_floating_point, torch.is_floating_point),
}


class SparseFeatures(Tensor):
    parts: list[Formula]  # side by side
    dense: Tensor | None
    followed_version: int | None = None  # of `dense`, when `_follow_gradient` last linked the two

    @staticmethod
    def __new__(cls, parts: list[Formula], device: torch.device) -> "SparseFeatures":
        shape = (parts[0].shape[0], sum(part.shape[1] for part in parts))
        features = Tensor._make_wrapper_subclass(cls, shape, dtype=torch.float32, device=device)
        features.parts = parts
        features.dense = None
        return features

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Torch calls this in place of any of its functions and methods that is given such a tensor."""
        kwargs = kwargs or {}
        if function in METADATA and _is_sparse(args[0]):
            return _as_plain_tensors(function, *args, **kwargs)
        if function in SHORTCUTS:
            result = _as_plain_tensors(_shortcut, function, args, kwargs)
            if result is not None:
                return result
        result = _call_on_dense(function, args, kwargs)
        if args and isinstance(args[0], cls):
            _follow_gradient(args[0])
        return result

    @classmethod
    def __torch_dispatch__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        """What compiled code calls, which does not go through `__torch_function__`."""
        if function is torch.ops.aten.copy_.default and args[1] is getattr(args[0], "dense", None):
            return args[0]
        return _call_on_dense(function, args, kwargs or {})


_tensors: WeakKeyDictionary[Sparse, SparseFeatures] = WeakKeyDictionary()


def as_tensor(matrix: Sparse) -> Tensor:
    """The matrix as a tensor. It is the same one each time, so a matrix that lasts turns dense at most once."""
    if matrix not in _tensors:
        # The tensor holds a copy, since holding its key would keep both alive.
        _tensors[matrix] = SparseFeatures([copy.copy(matrix)], matrix.values.device)
    return _tensors[matrix]


def _as_plain_tensors(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call the function with no subclass's `__torch_function__` in the way, as `Tensor`'s own does."""
    return Tensor.__torch_function__(function, (), args, kwargs)


def _shortcut(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if torch.is_autocast_enabled(_device_type(args)):
        return None
    return _try(SHORTCUTS[function], args, kwargs)


def _call_on_dense(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    known: dict[Formula, Tensor] = {}
    return function(*_made_dense(args, known), **{name: _made_dense(value, known) for name, value in kwargs.items()})


def _made_dense(value: Any, known: dict[Formula, Tensor]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_made_dense(item, known) for item in value)
    if not isinstance(value, SparseFeatures):
        return value
    if value.dense is None:
        with torch.inference_mode(False):  # the tensor may outlive this pass
            parts = [to_dense(part, known) for part in value.parts]
            value.dense = parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)
    return value.dense


def _follow_gradient(x: SparseFeatures) -> None:
    """A write in place may give the dense tensor a gradient. An `autograd.Function` looks for it on `x` itself."""
    if x.dense is None or not x.dense.requires_grad or not torch.is_grad_enabled():
        return
    if x.followed_version != x.dense._version:
        _as_plain_tensors(Tensor.copy_, x, x.dense)
        x.followed_version = x.dense._version


def _device_type(args: tuple[Any, ...]) -> str:
    return args[0].device.type if args and isinstance(args[0], Tensor) else "cpu"


def _try(shortcut: Callable[..., Tensor | None], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Tensor | None:
    """A shortcut gives None for arguments that it does not cover, and has no parameters for rare options."""
    try:
        return shortcut(*args, **kwargs)
    except TypeError:
        return None


def _is_sparse(x: object) -> bool:
    return isinstance(x, SparseFeatures) and x.dense is None


def _formula(x: object) -> Formula | None:
    """The formula of `x`, if a further step can build on it."""
    if not isinstance(x, SparseFeatures) or x.dense is not None or len(x.parts) > 1:
        return None
    (formula,) = x.parts
    return formula if depth(formula) < MAX_DEPTH and formula.shape[1] >= MIN_COLUMNS_FOR_STEPS else None


def _is_plain(value: Any, dtype: torch.dtype) -> bool:
    return type(value) in (Tensor, nn.Parameter) and value.dtype == dtype and value.layout == torch.strided


def _matmul(x: SparseFeatures, weight: Tensor) -> Tensor | None:
    if not (_is_sparse(x) and _is_plain(weight, torch.float32) and weight.dim() == 2 and len(weight) == x.shape[1]):
        return None
    narrows = MIN_NARROWING * weight.shape[1] <= x.shape[1]
    if weight.numel() == 0 or not (narrows or all(isinstance(part, Sparse) for part in x.parts)):
        return None
    if len(x.parts) == 1:
        return times(x.parts[0], weight)
    weights = weight.split([part.shape[1] for part in x.parts])
    return torch.stack(list(map(times, x.parts, weights))).sum(dim=0)


def _linear(x: SparseFeatures, weight: Tensor, bias: Tensor | None = None) -> Tensor | None:
    if not (_is_plain(weight, torch.float32) and (bias is None or _is_plain(bias, torch.float32))):
        return None
    product = _matmul(x, weight.t())
    return product if product is None or bias is None else product + bias


def _dropout(x: SparseFeatures, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor | None:
    if not (_is_sparse(x) and 0 <= p <= 1):
        return None
    if not training or p == 0:
        return x
    matrix, *other_parts = x.parts
    if inplace or other_parts or not isinstance(matrix, Sparse):
        return None
    return SparseFeatures([dropout(matrix, p, training)], x.device)


def _unchanged(x: SparseFeatures, *wanted: object) -> Tensor | None:
    """For conversions to what `x` already is."""
    is_so_already = all(isinstance(each, torch.device | torch.dtype) and each in (x.device, x.dtype) for each in wanted)
    return x if _is_sparse(x) and is_so_already else None


def _index_select(x: SparseFeatures, dim: int, index: Tensor) -> Tensor | None:
    formula = _formula(x)
    if formula is None or dim not in (0, -2) or not _is_plain(index, torch.int64) or index.dim() != 1:
        return None
    index = index.clone()  # The caller may write to it before the step is taken.
    return SparseFeatures([Step(lambda rows: rows.index_select(0, index), [formula], len(index))], x.device)


def _getitem(x: SparseFeatures, index: Tensor) -> Tensor | None:
    counts_from_start = _is_plain(index, torch.int64) and bool((index >= 0).all())
    return _index_select(x, 0, index) if counts_from_start else None


def _scaled(scale: Callable[[Tensor, Any], Tensor], x: SparseFeatures, factor: Any) -> Tensor | None:
    """Multiply or divide by a number, or by one for each row. A factor that learns needs the dense tensor."""
    formula = _formula(x)
    if formula is None:
        return None
    if _is_plain(factor, torch.float32) and factor.shape == x.shape and factor.stride(1) == 0:
        factor = factor[:, :1]
    if _is_plain(factor, torch.float32) and factor.shape in ((), (1,), (len(x), 1)) and not factor.requires_grad:
        factor = factor.clone()
    elif type(factor) not in (int, float):
        return None
    return SparseFeatures([Step(lambda rows: scale(rows, factor), [formula], len(x))], x.device)


def _multiply(left: Any, right: Any) -> Tensor | None:
    return _scaled(operator.mul, left, right) if _is_sparse(left) else _scaled(operator.mul, right, left)


def _combined(combine: Callable[[Tensor, Tensor], Tensor], left: Tensor, right: Tensor) -> Tensor | None:
    first = _formula(left)
    second = _formula(right)
    if first is None or second is None or first.shape != second.shape:
        return None
    return SparseFeatures([Step(combine, [first, second], len(left))], left.device)


def _cat(tensors: list[SparseFeatures], dim: int = 0) -> Tensor | None:
    if dim not in (1, -1) or len(tensors) < 2 or not all(_is_sparse(x) and len(x) == len(tensors[0]) for x in tensors):
        return None
    return SparseFeatures([part for x in tensors for part in x.parts], tensors[0].device)


# PyG sums messages as `messages.new_zeros(size).scatter_add_(0, index.view(-1, 1).expand_as(messages), messages)`.


def _new_zeros(x: SparseFeatures, size: Any, *more: int, **options: Any) -> Tensor | None:
    is_like_x = isinstance(size, tuple | list) and len(size) == 2 and size[1] == x.shape[1]
    if options or not (_is_sparse(x) and is_like_x):
        return _new(Tensor.new_zeros)(x, size, *more, **options)
    ptr = np.zeros(size[0] + 1, np.int32)
    empty = Sparse.from_csr(ptr, np.empty(0, np.int32), np.empty(0, np.float32), size[1], x.device)
    return SparseFeatures([empty], x.device)


def _expand_as(tensor: Tensor, x: SparseFeatures) -> Tensor | None:
    return tensor.expand(x.shape) if type(tensor) is Tensor and _is_sparse(x) else None


def _scatter_add_(out: SparseFeatures, dim: int, index: Tensor, messages: SparseFeatures) -> Tensor | None:
    zeros = _formula(out)
    formula = _formula(messages)
    if formula is None or not isinstance(zeros, Sparse) or len(zeros.values) or zeros.shape[1] != formula.shape[1]:
        return None
    if not (dim in (0, -2) and _is_plain(index, torch.int64) and index.shape == formula.shape and index.stride(1) == 0):
        return None
    target = index[:, 0].clone()
    num_rows = len(out)
    out.parts = [Step(lambda rows: scatter(rows, target, dim_size=num_rows), [formula], num_rows)]
    return out


def _new(make: Callable[..., Tensor]) -> Callable[..., Tensor | None]:
    """For methods that read only the dtype and the device."""
    return lambda x, *args, **kwargs: make(torch.empty(0, device=x.device), *args, **kwargs) if _is_sparse(x) else None


SHORTCUTS: dict[object, Callable[..., Tensor | None]] = {
    F.linear: _linear,
    F.dropout: _dropout,
    torch.cat: _cat,
    Tensor.__getitem__: _getitem,
    Tensor.new_zeros: _new_zeros,
    Tensor.new_ones: _new(Tensor.new_ones),
    Tensor.new_empty: _new(Tensor.new_empty),
    Tensor.expand_as: _expand_as,
    Tensor.scatter_add_: _scatter_add_,
    **dict.fromkeys((torch.matmul, torch.mm, Tensor.matmul, Tensor.mm, Tensor.__matmul__), _matmul),
    **dict.fromkeys((Tensor.float, Tensor.contiguous, Tensor.to), _unchanged),
    **dict.fromkeys((torch.index_select, Tensor.index_select), _index_select),
    **dict.fromkeys((torch.mul, Tensor.mul, Tensor.__mul__, Tensor.__rmul__), _multiply),
    **dict.fromkeys((torch.div, Tensor.div, Tensor.__truediv__), lambda x, by: _scaled(operator.truediv, x, by)),
    **dict.fromkeys((torch.add, Tensor.add, Tensor.__add__), lambda a, b: _combined(operator.add, a, b)),
    **dict.fromkeys((torch.sub, Tensor.sub, Tensor.__sub__), lambda a, b: _combined(operator.sub, a, b)),
}
