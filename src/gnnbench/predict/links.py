"""Scores for given pairs of nodes, and each node's most likely new links."""

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from torch import Tensor

from gnnbench.errors import UserError
from gnnbench.models.heads import PairDot
from gnnbench.predict.labels import Columns, pair_ids, predicted
from gnnbench.predict.trained import Trained
from gnnbench.sizes import check_memory
from gnnbench.tasks.batch import Network

MAX_NODES = {"dot": 100_000, "mlp": 20_000}  # every node is scored against every other
PAIRS_AT_ONCE = 2**19
BYTES_PER_LINK = 100  # at the peak of scoring, sorting and writing


def score_pairs(trained: Trained, pairs: ndarray, split: bool = True) -> Columns:
    """With `split`, from the graph that training saw, so that a held-out link gets the score that it was judged by."""
    chance = np.zeros(len(pairs))
    for task, network in trained.runs(split):
        chance += predicted(task, network, pairs)[:, 0]
    chance /= len(trained.seeds)
    return pair_ids(trained, pairs) | {"prediction": (chance > 0.5).astype(np.int8), "probability": chance}


def link_examples(trained: Trained) -> Columns:
    """The links and non-links behind the first run's scores."""
    task, network = next(trained.runs())
    chance = predicted(task, network, task.eval_items)[:, 0]
    return pair_ids(trained, task.eval_items) | {
        "prediction": (chance > 0.5).astype(np.int8),
        "probability": chance,
        "label": np.concatenate([examples.y[:, 0] for examples in task.examples.values()]).astype(np.int8),
        "split": np.repeat(list(task.examples), [len(examples.y) for examples in task.examples.values()]),
    }


def new_links(trained: Trained, top: int) -> Columns:
    """From all the known links, held-out ones too."""
    size = trained.data.num_nodes
    top = min(top, size)
    check_memory(
        f"Listing {top:,} new links for each of {size:,} nodes",
        size * top * BYTES_PER_LINK,
        "Use a smaller --top, or give candidates with --pairs.",
    )
    pairs = _best_new_pairs(trained, top)
    columns = score_pairs(trained, pairs, split=False)
    order = np.lexsort((-columns["probability"], pairs[:, 0]))
    return {name: column[order] for name, column in columns.items()}


@torch.no_grad()
def _best_new_pairs(trained: Trained, top: int) -> ndarray:
    """[P, 2]: each node with the `top` others that score highest and are not yet linked to it."""
    size, encoded = trained.data.num_nodes, []
    for task, network in trained.runs(split=False):
        if size > (limit := MAX_NODES["dot" if isinstance(network.head, PairDot) else "mlp"]):
            raise UserError(
                f"Listing new links is limited to {limit:,} nodes with this head. Give candidates with --pairs."
            )
        encoded.append((network, network.encoder(task.everyone(task.graph))))
    edges = trained.data.edge_index
    linked = sp.csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (size, size)) + sp.eye_array(size, dtype=bool)
    # Allocated once: small results kept from each block would pin its freed scores in the heap, N x N in all.
    others = torch.empty(size, top, dtype=torch.int64)
    is_new = torch.empty(size, top, dtype=torch.bool)
    for rows in torch.arange(size).split(max(PAIRS_AT_ONCE // size, 16)):
        scores = torch.zeros(len(rows), size)
        for network, states in encoded:
            scores += _against_all(network, states, rows.to(states.device)).cpu()
        scores[linked[rows.numpy()].nonzero()] = -torch.inf
        best, others[rows] = scores.topk(top)
        is_new[rows] = best.isfinite()
    nodes = torch.arange(size).repeat_interleave(is_new.sum(dim=1))
    return torch.stack([nodes, others[is_new]], dim=1).numpy()


def _against_all(network: Network, states: Tensor, rows: Tensor) -> Tensor:
    if isinstance(network.head, PairDot):
        return states[rows] @ states.T
    everyone = torch.arange(len(states), device=states.device)
    return network.head(states, torch.cartesian_prod(rows, everyone)).view(len(rows), -1)
