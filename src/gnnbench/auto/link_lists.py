"""For links, what counts is the order among a node's candidates. So that is what the members are weighed on."""

import numpy as np
from numpy import ndarray

from gnnbench.auto.blend import Blend, fit_blend
from gnnbench.links.suggesting import NONE, Ranker, among_candidates, as_pairs, num_candidates
from gnnbench.methods.method import SECONDS_PER_PAIR, Method
from gnnbench.tables.links import LinkTable
from gnnbench.tasks.targets import Classes

MOST_PAIRS = 300_000


class ValidationLists:
    """The candidates of the nodes that have a validation link."""

    def __init__(self, table: LinkTable) -> None:
        known = table.task.known
        held_out = known.as_matrix(table.task.links_of("val"))
        count = num_candidates(known)
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(held_out.indptr)))
        nodes = np.sort(nodes[: MOST_PAIRS // count])
        self.others = table.columns.candidates(nodes, count, known.taken)
        self.pairs = as_pairs(nodes, self.others)
        self.is_link = held_out[self.pairs[:, 0], self.pairs[:, 1]]

    def fit_blend(self, outputs: dict[str, ndarray]) -> Blend:
        """`outputs` are for `pairs`. Each link is taken as a choice among its node's candidates, as if of a class."""
        rows, columns = np.nonzero(self.others != NONE)
        if not self.is_link.any():
            return Blend(dict.fromkeys(outputs, 1 / len(outputs)))
        choices = {}
        for name, own in outputs.items():
            by_node = np.full(self.others.shape, own.min(), np.float32)
            by_node[rows, columns] = own[:, 0]
            choices[name] = by_node[rows[self.is_link]]
        return fit_blend(choices, columns[self.is_link], Classes(self.others.shape[1]), by_absolute_error=False)


def candidate_ranker(method: Method, table: LinkTable) -> Ranker:
    def score(pairs: ndarray) -> ndarray:
        return method.predict(pairs)[:, 0]

    return among_candidates(score, table.task.known, SECONDS_PER_PAIR, table.columns.candidates)
