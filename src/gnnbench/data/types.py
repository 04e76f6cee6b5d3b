"""What the numbers in a data set's `node_type` and `edge_type` stand for."""

from dataclasses import dataclass
from typing import NamedTuple

from gnnbench.errors import UserError, did_you_mean

REVERSE_PREFIX = "rev_"  # as PyG names them


class Relation(NamedTuple):
    """A type of edge. Messages pass both ways, so each has a `reverse`; a symmetric one is its own."""

    name: str
    source: int  # a type of node
    target: int
    reverse: int
    is_mirror: bool = False  # it is only the way back of another


@dataclass(frozen=True)
class Types:
    nodes: tuple[str, ...]
    relations: tuple[Relation, ...]
    featureless: tuple[int, ...] = ()  # the types of node that came with no features
    labelled: int | None = None  # the type of node that has the labels, if only one has
    main: int = 0  # the relation that has the labels, or whose links are predicted
    has_own_ids: bool = True  # whether two types may use the same id for different nodes

    @property
    def main_is_one_way(self) -> bool:
        return self.relations[self.main].reverse != self.main

    def full_name(self, number: int) -> str:
        relation = self.relations[number]
        return f"{self.nodes[relation.source]}.{relation.name}.{self.nodes[relation.target]}"

    def find_relation(self, name: str) -> int:
        """By its name alone, or as `user.rates.movie`."""
        full_names = [self.full_name(number) for number in range(len(self.relations))]
        found = [number for number, own in enumerate(self.relations) if name in (own.name, full_names[number])]
        if len(found) != 1:
            hint = did_you_mean(name, [own.name for own in self.relations]) if not found else ""
            raise UserError(f"task.relation={name} must name one of: {', '.join(full_names)}.{hint}")
        return found[0]
