"""Draw pairs of nodes that could be linked, and are not."""

from abc import ABC, abstractmethod

import numpy as np
from numpy import ndarray

from gnnbench.errors import UserError


class OpenPairs(ABC):
    """All possible pairs are numbered, and those that are no links are drawn by their rank among such pairs.

    No draw is ever rejected, so a dense graph takes no longer than a sparse one.
    """

    def __init__(self, numbers_of_links: ndarray, num_possible: int) -> None:
        numbers = np.unique(numbers_of_links)
        self._open_before_link = numbers - np.arange(len(numbers))
        self.count = num_possible - len(numbers)

    def draw(self, count: int, rng: np.random.Generator) -> ndarray:
        """[count, 2], drawn uniformly and independently."""
        if not self.count:
            raise _nearly_complete()
        return self._of_ranks(rng.integers(self.count, size=count), rng)

    def draw_distinct(self, counts: list[int], rng: np.random.Generator) -> list[ndarray]:
        """Several sets with no pair in common. They shrink if there are too few."""
        total = sum(counts)
        if total > self.count:
            counts = [count * self.count // total for count in counts]
            if not all(counts):
                raise _nearly_complete()
        ranks = rng.choice(self.count, sum(counts), replace=False)
        return [self._of_ranks(part, rng) for part in np.split(ranks, np.cumsum(counts)[:-1])]

    def _of_ranks(self, ranks: ndarray, rng: np.random.Generator) -> ndarray:
        ranks = np.sort(ranks)
        return self._of_numbers(ranks + self._open_before_link.searchsorted(ranks, "right"), rng)

    @abstractmethod
    def _of_numbers(self, numbers: ndarray, rng: np.random.Generator) -> ndarray: ...


class PairsWithin(OpenPairs):
    """Unordered pairs of different `nodes`, which are sorted. Each is drawn a random way round."""

    def __init__(self, links: ndarray, nodes: ndarray) -> None:
        self.nodes = nodes
        low, high = np.sort(nodes.searchsorted(links), axis=1).T
        super().__init__(_pairs_below(high) + low, len(nodes) * (len(nodes) - 1) // 2)

    def _of_numbers(self, numbers: ndarray, rng: np.random.Generator) -> ndarray:
        high = (np.sqrt(2 * numbers + 0.25) + 0.5).astype(np.int64)  # the inverse of `_pairs_below`
        was_rounded_up = _pairs_below(high) > numbers
        high[was_rounded_up] -= 1
        low = numbers - _pairs_below(high)
        low_comes_first = rng.random(len(numbers)) < 0.5
        ends = [np.where(low_comes_first, low, high), np.where(low_comes_first, high, low)]
        return self.nodes[np.stack(ends, axis=1)]


class PairsBetween(OpenPairs):
    """Pairs of one of the `sources` and one of the `targets`, which are sorted."""

    def __init__(self, links: ndarray, sources: ndarray, targets: ndarray) -> None:
        self.sources = sources
        self.targets = targets
        numbers = sources.searchsorted(links[:, 0]) * len(targets) + targets.searchsorted(links[:, 1])
        super().__init__(numbers, len(sources) * len(targets))

    def _of_numbers(self, numbers: ndarray, rng: np.random.Generator) -> ndarray:
        source, target = np.divmod(numbers, len(self.targets))
        return np.stack([self.sources[source], self.targets[target]], axis=1)


def _pairs_below(node: ndarray) -> ndarray:
    """How many pairs there are among the nodes before this one."""
    return node * (node - 1) // 2


def _nearly_complete() -> UserError:
    return UserError("task=link needs pairs that are not linked, and this graph is nearly complete.")
