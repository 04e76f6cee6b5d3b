"""Draw pairs of nodes that are not linked."""

import numpy as np
from numpy import ndarray

from gnnbench.errors import UserError


class PairSet:
    """Unordered pairs of different nodes, given as sorted, distinct keys.

    The pairs outside the set are numbered, and drawn by number, so a dense graph takes no longer than a sparse one.
    """

    def __init__(self, keys: ndarray, num_nodes: int) -> None:
        low, high = np.divmod(keys, num_nodes)
        numbers = np.sort(high * (high - 1) // 2 + low)
        self._others_below = numbers - np.arange(len(numbers))
        self.num_others = num_nodes * (num_nodes - 1) // 2 - len(numbers)

    def others(self, count: int, rng: np.random.Generator) -> ndarray:
        """[count, 2], drawn uniformly and independently."""
        return self._pairs(np.sort(rng.integers(self.num_others, size=count)), rng)

    def distinct_others(self, counts: list[int], rng: np.random.Generator) -> list[ndarray]:
        """Sets with no pair in common. They shrink in proportion if there are too few pairs."""
        if sum(counts) > self.num_others:
            counts = [count * self.num_others // sum(counts) for count in counts]
            if not all(counts):
                raise UserError("task=link needs pairs that are not linked, and this graph is nearly complete.")
        drawn = rng.choice(self.num_others, sum(counts), replace=False)
        return [self._pairs(np.sort(part), rng) for part in np.split(drawn, np.cumsum(counts)[:-1])]

    def _pairs(self, ranks: ndarray, rng: np.random.Generator) -> ndarray:
        numbers = ranks + self._others_below.searchsorted(ranks, "right")
        high = (np.sqrt(2 * numbers + 0.25) + 0.5).astype(np.int64)
        high -= high * (high - 1) // 2 > numbers  # the root may have been rounded up
        low = numbers - high * (high - 1) // 2
        first = np.where(rng.random(len(ranks)) < 0.5, low, high)
        return np.stack([first, low + high - first], axis=1)
