"""Scores for given pairs of nodes, and each node's most likely new links."""

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from numpy.typing import ArrayLike

from gnnbench.errors import UserError
from gnnbench.predict.request import Request
from gnnbench.predict.trained import Columns, Trained, decoded
from gnnbench.sizes import check_memory
from gnnbench.transforms.ids import NEW, training_nodes

PAIRS_AT_ONCE = 2**19
MIN_NODES_AT_ONCE = 16
BYTES_PER_LINK = 100  # at the peak of scoring, sorting and writing


def link_table(trained: Trained, request: Request) -> Columns:
    if request.pairs is not None:
        # On the graph that training saw, so that a held-out link gets the score that it was judged by.
        pairs = trained.node_of_row[_checked_pairs(request.pairs, trained.data.num_nodes)]
        return _scored(trained, pairs, hold_out=True)
    if request.examples:
        return _examples(trained)
    return _new_links(trained, min(request.top, trained.data.num_nodes))


def _checked_pairs(given: ArrayLike, num_nodes: int) -> ndarray:
    """[P, 2], from the user's [2, P]."""
    pairs = np.asarray(given, np.int64)
    has_right_shape = pairs.ndim == 2 and len(pairs) == 2 and pairs.size > 0
    if not has_right_shape or pairs.min() < 0 or pairs.max() >= num_nodes:
        raise UserError(f"pairs must be [2, P], with at least one pair, of nodes from 0 to {num_nodes - 1}.")
    return np.ascontiguousarray(pairs.T)


def _scored(trained: Trained, pairs: ndarray, hold_out: bool) -> Columns:
    probability = np.zeros(len(pairs))
    for method in trained.methods(hold_out):
        probability += decoded(method, pairs)[:, 0]
    probability /= len(trained.seeds)
    return _rows(trained, pairs, probability)


def _rows(trained: Trained, pairs: ndarray, probability: ndarray) -> Columns:
    columns = trained.pair_ids(pairs) | {"prediction": (probability > 0.5).astype(np.int8), "probability": probability}
    if trained.new and trained.new.nodes is not None:
        is_new_node = training_nodes(trained.data).positions == NEW
        columns["new"] = is_new_node[pairs].any(axis=1)
    return columns


def _examples(trained: Trained) -> Columns:
    """The links and non-links behind the first run's scores."""
    method = next(trained.methods())
    task = method.task
    return _rows(trained, task.eval_items, decoded(method, task.eval_items)[:, 0]) | {
        "label": np.concatenate([examples.y[:, 0] for examples in task.examples.values()]).astype(np.int8),
        "split": np.repeat(list(task.examples), [len(examples.y) for examples in task.examples.values()]),
    }


def _new_links(trained: Trained, top: int) -> Columns:
    """From all the known links, held-out ones too."""
    num_nodes = trained.data.num_nodes
    check_memory(
        f"Listing {top:,} new links for each of {num_nodes:,} nodes",
        num_nodes * top * BYTES_PER_LINK,
        "Use a smaller --top, or give candidates with --pairs.",
    )
    pairs = _best_new_pairs(trained, top)
    columns = _scored(trained, pairs, hold_out=False)
    row_of_node = np.argsort(trained.node_of_row)
    order = np.lexsort((-columns["probability"], row_of_node[pairs[:, 0]]))
    return {name: column[order] for name, column in columns.items()}


def _best_new_pairs(trained: Trained, top: int) -> ndarray:
    """[P, 2]: each node with the `top` others that score highest and are not yet linked to it."""
    num_nodes = trained.data.num_nodes
    scorers = [method.link_scorer() for method in trained.methods(hold_out=False)]
    edge_index = trained.data.edge_index
    linked = sp.csr_array((np.ones(edge_index.shape[1], bool), tuple(edge_index)), (num_nodes, num_nodes))
    not_new = linked + sp.eye_array(num_nodes, dtype=bool)

    # Allocated once: small results kept from each block would pin its freed scores in the heap, N x N in all.
    others = np.empty((num_nodes, top), np.int64)
    is_new = np.empty((num_nodes, top), bool)
    step = max(PAIRS_AT_ONCE // num_nodes, MIN_NODES_AT_ONCE)
    for start in range(0, num_nodes, step):
        nodes = np.arange(start, min(start + step, num_nodes))
        scores = np.zeros((len(nodes), num_nodes), np.float32)
        for scorer in scorers:
            scores += scorer(nodes)
        scores[not_new[nodes].nonzero()] = -np.inf
        best = torch.from_numpy(scores).topk(top)  # several times faster than NumPy's partition
        others[nodes] = best.indices.numpy()
        is_new[nodes] = best.values.isfinite().numpy()
    return np.stack([np.arange(num_nodes).repeat(is_new.sum(axis=1)), others[is_new]], axis=1)
