"""Draw pairs of nodes that are not linked."""

import numpy as np
from numpy import ndarray

from gnnbench.errors import UserError


class PairSet:
    """A set of unordered pairs of different nodes, given as sorted, distinct `pair_keys`.

    All possible pairs are numbered, and those outside the set are drawn by their rank among the outsiders.
    No draw is ever rejected, so a dense graph takes no longer than a sparse one.
    """

    def __init__(self, keys: ndarray, num_nodes: int) -> None:
        low, high = np.divmod(keys, num_nodes)
        numbers = np.sort(_pairs_below(high) + low)
        self._others_before_member = numbers - np.arange(len(numbers))
        self.num_others = num_nodes * (num_nodes - 1) // 2 - len(numbers)

    def others(self, count: int, rng: np.random.Generator) -> ndarray:
        """[count, 2]: pairs outside the set, drawn uniformly and independently."""
        ranks = rng.integers(self.num_others, size=count)
        return self._pairs(np.sort(ranks), rng)

    def distinct_others(self, counts: list[int], rng: np.random.Generator) -> list[ndarray]:
        """Several sets of pairs outside this one, with no pair in common. They shrink if there are too few."""
        total = sum(counts)
        if total > self.num_others:
            counts = [count * self.num_others // total for count in counts]
            if not all(counts):
                raise UserError("task=link needs pairs that are not linked, and this graph is nearly complete.")
        ranks = rng.choice(self.num_others, sum(counts), replace=False)
        return [self._pairs(np.sort(part), rng) for part in np.split(ranks, np.cumsum(counts)[:-1])]

    def _pairs(self, ranks: ndarray, rng: np.random.Generator) -> ndarray:
        """The outsiders of these ranks, each a random way round."""
        numbers = ranks + self._others_before_member.searchsorted(ranks, "right")
        high = (np.sqrt(2 * numbers + 0.25) + 0.5).astype(np.int64)  # the inverse of `_pairs_below`
        was_rounded_up = _pairs_below(high) > numbers
        high[was_rounded_up] -= 1
        low = numbers - _pairs_below(high)
        low_comes_first = rng.random(len(ranks)) < 0.5
        return np.stack([np.where(low_comes_first, low, high), np.where(low_comes_first, high, low)], axis=1)


def _pairs_below(node: ndarray) -> ndarray:
    """How many pairs there are among the nodes before this one."""
    return node * (node - 1) // 2
