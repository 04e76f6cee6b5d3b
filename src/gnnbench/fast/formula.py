"""Matrices that are made from sparse ones by moving, scaling and adding whole rows, and are not yet worked out.

Such steps treat every column alike, so they commute with a product from the right. `f(X) @ W` is then `f(X @ W)`,
in which only the narrow product goes through the steps.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from gnnbench.graph.sparse import Sparse


class Step:
    """`function(*operands)`, where the function is linear and does the same to every column."""

    def __init__(self, function: Callable[..., Tensor], operands: list["Formula"], num_rows: int) -> None:
        self.function = function
        self.operands = operands
        self.shape: tuple[int, int] = (num_rows, operands[0].shape[1])
        self.depth: int = 1 + max(depth(operand) for operand in operands)
        self.num_nodes: int = max(_num_nodes(operand) for operand in operands)


Formula = Sparse | Step


def depth(formula: Formula) -> int:
    """The length of the longest chain of steps."""
    return formula.depth if isinstance(formula, Step) else 0


def _num_nodes(formula: Formula) -> int:
    return formula.num_nodes if isinstance(formula, Step) else formula.shape[0]


def times(formula: Formula, weight: Tensor) -> Tensor:
    """`formula @ weight`."""
    return _evaluate(formula, lambda matrix: matrix @ weight, {})


def to_dense(formula: Formula, known: dict[Formula, Tensor]) -> Tensor:
    """Work the matrix out. `known` collects what other formulas may share with it."""
    return _evaluate(formula, _filled_in, known)


def _evaluate(formula: Formula, start: Callable[[Sparse], Tensor], known: dict[Formula, Tensor]) -> Tensor:
    if formula in known:
        return known[formula]
    if isinstance(formula, Sparse):
        result = start(formula)
    else:
        result = formula.function(*(_evaluate(operand, start, known) for operand in formula.operands))
    if formula.shape[0] <= _num_nodes(formula):  # a row for each edge is too much to keep
        known[formula] = result
    return result


def _filled_in(matrix: Sparse) -> Tensor:
    num_rows, num_columns = matrix.shape
    column, row = matrix.pattern.edge_index
    entries = torch.zeros(num_rows, num_columns, device=matrix.values.device)
    entries.view(-1).scatter_add_(0, row * num_columns + column, matrix.values)
    return entries
