"""What a graph's structure says about a pair of nodes."""

import numpy as np
from numpy import ndarray

from gnnbench.tables.neighbours import Neighbours

MOST_NEIGHBOURS = 256  # that are looked at for a pair: between two hubs, the counts are estimates
PAIRS_AT_ONCE = 2**13


def pair_structure(neighbours: Neighbours, pairs: ndarray) -> ndarray:
    """Return [P, F]: the common neighbours, Adamic and Adar's score, their shares, and the weights of the edge."""
    links = neighbours.both_ways.tocoo()
    keys = np.sort(links.row.astype(np.int64) * len(neighbours.degree) + links.col)
    blocks = np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1)
    count, adamic_adar = np.hstack([_common_neighbours(neighbours, keys, block) for block in blocks])
    degrees = neighbours.degree[pairs]
    jaccard = count / np.maximum(degrees.sum(axis=1) - count, 1)
    overlap = count / np.maximum(degrees.min(axis=1), 1)
    columns = [np.log1p(count), np.log1p(adamic_adar), jaccard, overlap]
    source, target = pairs.T
    columns.append(np.log1p(neighbours.incoming[target, source]))
    if neighbours.data.directed:
        columns.append(np.log1p(neighbours.incoming[source, target]))
    return np.column_stack(columns).astype(np.float32)


def _common_neighbours(neighbours: Neighbours, keys: ndarray, pairs: ndarray) -> ndarray:
    """Return [2, P]. Each neighbour of the end with fewer is looked for among those of the other end."""
    degree = neighbours.degree.astype(np.int64)
    pairs = np.sort(pairs, axis=1)
    lesser, greater = np.take_along_axis(pairs, np.argsort(degree[pairs], axis=1, kind="stable"), axis=1).T
    sizes = np.minimum(degree[lesser], MOST_NEIGHBOURS)
    stride = degree[lesser] / np.maximum(sizes, 1)

    pair = np.repeat(np.arange(len(pairs)), sizes)
    rank = np.arange(len(pair)) - (sizes.cumsum() - sizes)[pair]
    candidates = keys[neighbours.both_ways.indptr[lesser[pair]] + (rank * stride[pair]).astype(np.int64)] % len(degree)
    wanted = greater[pair] * len(degree) + candidates
    is_common = keys[np.searchsorted(keys, wanted).clip(max=len(keys) - 1)] == wanted

    count = np.bincount(pair, is_common, len(pairs))
    adamic_adar = np.bincount(pair, is_common / np.log(degree[candidates].clip(min=2)), len(pairs))
    return np.stack([count, adamic_adar]) * stride
