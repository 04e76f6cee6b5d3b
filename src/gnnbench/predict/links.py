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
from gnnbench.tasks.batch import Network

MAX_NODES = {"dot": 100_000, "mlp": 20_000}  # every node is scored against every other
PAIRS_AT_ONCE = 2**19


def score_pairs(trained: Trained, pairs: ndarray, split: bool = True) -> Columns:
    """With `split`, from the graph that training saw, so that a held-out link gets the score that it was judged by."""
    chance = np.mean([predicted(task, network, pairs)[:, 0] for task, network in trained.runs(split)], axis=0)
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


@torch.no_grad()
def new_links(trained: Trained, top: int) -> Columns:
    """From all the known links, held-out ones too."""
    size, encoded = trained.data.num_nodes, []
    for task, network in trained.runs(split=False):
        if size > (limit := MAX_NODES["dot" if isinstance(network.head, PairDot) else "mlp"]):
            raise UserError(
                f"Listing new links is limited to {limit:,} nodes with this head. Give candidates with --pairs."
            )
        encoded.append((network, network.encoder(task.everyone(task.graph))))
    edges = trained.data.edge_index
    linked = sp.csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (size, size)) + sp.eye_array(size, dtype=bool)
    found = []
    for rows in torch.arange(size).split(max(PAIRS_AT_ONCE // size, 16)):
        scores = sum(_against_all(network, states, rows.to(states.device)).cpu() for network, states in encoded)
        scores[linked[rows.numpy()].nonzero()] = -torch.inf  # type: ignore[index]
        best, others = scores.topk(min(top, size))  # type: ignore[union-attr]
        found.append(torch.stack([rows[:, None].expand_as(others), others], dim=2)[best.isfinite()])
    pairs = torch.cat(found).numpy()
    columns = score_pairs(trained, pairs, split=False)
    order = np.lexsort((-columns["probability"], pairs[:, 0]))
    return {name: column[order] for name, column in columns.items()}


def _against_all(network: Network, states: Tensor, rows: Tensor) -> Tensor:
    if isinstance(network.head, PairDot):
        return states[rows] @ states.T
    everyone = torch.arange(len(states), device=states.device)
    return network.head(states, torch.cartesian_prod(rows, everyone)).view(len(rows), -1)
