"""What stands for a tensor while a module's source is read.

Options such as numbers and strings stand for themselves, and so do weights. Whatever depends on the graph is one
of the classes here. Each has an example on a tiny graph, which gives its shape.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

EXAMPLE_NODES = 5


class Unproven(Exception):
    """The proof fails. The message says why, as the rest of a sentence about the code."""


@dataclass
class Origin:
    """What a tensor's values depend on. Tensors that share memory share this, so that a write reaches them all.

    A node's row is right if every node less than `hops` steps before it has all its incoming edges.
    An edge's row counts from the edge's target.
    """

    hops: int = 0
    learnt: bool = False  # it depends on features or weights, and not only on the edges
    aggregated: bool = False  # in a pruned graph, the farthest nodes' rows then hold other values, which go unused

    def include(self, other: "Origin") -> None:
        self.hops = max(self.hops, other.hops)
        self.learnt |= other.learnt
        self.aggregated |= other.aggregated


@dataclass(eq=False)
class Edges:
    """An `edge_index`: the graph's own, perhaps with self-loops added or removed."""

    example: Tensor


@dataclass(eq=False)
class Ends:
    """One row of an `edge_index`."""

    edges: Edges
    is_target: bool

    @property
    def example(self) -> Tensor:
        return self.edges.example[int(self.is_target)]


@dataclass(eq=False)
class Rows:
    """A tensor with a row for each of the `edges`, or for each node if that is None."""

    example: Tensor
    edges: Edges | None
    origin: Origin


@dataclass(eq=False)
class Count:
    """The number of `edges`, or of nodes if that is None. Pruning changes it, so it may only give a size."""

    edges: Edges | None

    @property
    def example(self) -> int:
        return EXAMPLE_NODES if self.edges is None else self.edges.example.shape[1]


def is_option(value: object) -> bool:
    """Whether it is the same on every graph and device, so that code may branch on it."""
    if isinstance(value, tuple | list):
        return all(map(is_option, value))
    return value is None or type(value) in (bool, int, float, str)


def is_node_rows(value: object) -> bool:
    return isinstance(value, Rows) and value.edges is None


def is_node_count(value: object) -> bool:
    return isinstance(value, Count) and value.edges is None


def leaves(value: object) -> Iterator[object]:
    """Everything in some nested tuples and lists."""
    if isinstance(value, tuple | list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def example_of(value: object) -> object:
    if isinstance(value, tuple | list):
        return tuple(map(example_of, value))
    return value.example if isinstance(value, Rows | Edges | Ends | Count) else value


def require(condition: object, otherwise: str = "is not known to treat each node by itself") -> None:
    if not condition:
        raise Unproven(otherwise)


def row_wise(example: Tensor, operands: list[Rows], learnt: bool = False) -> Rows:
    """The result of an operation that makes each row from the same row of the operands."""
    edges = operands[0].edges
    require(all(operand.edges is edges for operand in operands), "mixes rows of nodes and of edges")
    require(isinstance(example, Tensor) and example.shape[:1] == (Count(edges).example,))
    origin = Origin(learnt=learnt)
    for operand in operands:
        origin.include(operand.origin)
    for operand in operands:
        if operand.example.untyped_storage().data_ptr() == example.untyped_storage().data_ptr():
            operand.origin.include(origin)
            return Rows(example, edges, operand.origin)
    return Rows(example, edges, origin)
