"""The training labels as inputs. They are dealt into folds, and a node never gets those of its own fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.tables.neighbours import Neighbours
from gnnbench.tasks.targets import Classes, Target

NUM_FOLDS = 5
MOST_LABEL_COLUMNS = 48  # more are projected onto this many
PROPAGATION_STEPS = 10
PROPAGATION_ALPHA = 0.8
PRIOR_WEIGHT = 0.1  # in neighbours: a node with no labelled ones gets the mean of all the labels

Spread = Callable[[ndarray], Iterator[ndarray]]


@dataclass(frozen=True)
class KnownLabels:
    nodes: ndarray  # int64 [K]
    values: ndarray  # float32 [K, C]
    folds: ndarray  # int64 [K]

    def shown(self, num_nodes: int, is_shown: ndarray | slice = slice(None)) -> ndarray:
        """Return [N, C + 1]: zeros, except for the shown nodes, which have their labels and then a one."""
        matrix = np.zeros((num_nodes, self.values.shape[1] + 1), np.float32)
        matrix[self.nodes[is_shown], :-1] = self.values[is_shown]
        matrix[self.nodes[is_shown], -1] = 1
        return matrix


def label_values(target: Target, y: ndarray) -> ndarray:
    """Return float32 [K, C]: one-hot classes, or labels and values as a loss takes them, with gaps at the mean."""
    is_wide = target.channels > MOST_LABEL_COLUMNS
    width = MOST_LABEL_COLUMNS if is_wide else target.channels
    random_codes = np.random.default_rng(0).standard_normal((target.channels, width), np.float32) / width**0.5
    codes = random_codes if is_wide else np.eye(width, dtype=np.float32)
    if isinstance(target, Classes):
        return codes[y]
    values = target.encode(y)
    means = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    return np.where(np.isnan(values), means, values).astype(np.float32) @ codes


def neighbours_labels(known: KnownLabels, neighbours: Neighbours, spread_by: Spread | None = None) -> ndarray:
    """Return [N, F]: the mean label one and two hops away, and over a longer walk, each with the share that is known.

    A labelled node gets these from the other folds. Any other gets the mean over the folds, which is on the same scale.
    `spread_by` gives other ways than those to average what `KnownLabels.shown` gives.
    """
    num_nodes = len(neighbours.degree)
    totals = None
    own_rows = None
    for fold in range(NUM_FOLDS):
        is_hidden = known.folds == fold
        shown = known.shown(num_nodes, ~is_hidden)
        ways = spread_by(shown) if spread_by else _spread(shown, neighbours)
        spread = np.stack(list(ways), axis=1)  # [N, ways, C + 1]
        totals = spread if totals is None else totals + spread
        own_rows = np.empty((len(known.nodes), *spread.shape[1:]), np.float32) if own_rows is None else own_rows
        own_rows[is_hidden] = spread[known.nodes[is_hidden]]
    assert totals is not None and own_rows is not None
    totals /= NUM_FOLDS
    totals[known.nodes] = own_rows

    prior = np.tile(_mean(known.values), (num_nodes, 1))
    for fold in range(NUM_FOLDS):
        prior[known.nodes[known.folds == fold]] = _mean(known.values[known.folds != fold])
    shares = totals[..., -1:]
    prior_share = (PRIOR_WEIGHT / (neighbours.degree + 1))[:, None, None]
    totals[..., :-1] += prior_share * prior[:, None]
    totals[..., :-1] /= shares + prior_share
    return totals.reshape(num_nodes, -1)


def _mean(values: ndarray) -> ndarray:
    return values.sum(axis=0) / max(len(values), 1)


def _spread(shown: ndarray, neighbours: Neighbours) -> Iterator[ndarray]:
    one_hop = neighbours.mean @ shown
    yield one_hop
    yield neighbours.mean @ one_hop
    walk = shown
    for _ in range(PROPAGATION_STEPS):
        walk = PROPAGATION_ALPHA * (neighbours.symmetric @ walk) + (1 - PROPAGATION_ALPHA) * shown
    yield neighbours.symmetric @ walk
    for mean in neighbours.directed_means:
        yield mean @ shown
