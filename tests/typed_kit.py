"""Small graphs with types or times, whose links and labels follow planted groups."""

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import HeteroData

import gnnbench

GROUPS = 4


def plays(users=80, items=60, rows=900, seed=0):
    """Both are numbered from 0. A user mostly plays the items of its own group, which is its number modulo GROUPS."""
    rng = np.random.default_rng(seed)
    user = rng.integers(users, size=rows)
    group = np.where(rng.random(rows) < 0.9, user % GROUPS, rng.integers(GROUPS, size=rows))
    item = rng.integers(items // GROUPS, size=rows) * GROUPS + group
    return pd.DataFrame({"user": user, "item": item}).drop_duplicates().reset_index(drop=True)


def friends(nodes=120, rows=900, seed=0):
    table = plays(nodes, nodes, rows, seed).set_axis(["source", "target"], axis=1)
    return table[table.source != table.target].reset_index(drop=True)


def hetero(labels="user"):
    """Only the items' features tell the groups, so a user's class can be learnt only through the edges."""
    table = plays()
    graph = HeteroData()
    graph["user"].num_nodes = 80
    graph["item"].x = torch.eye(GROUPS)[torch.arange(60) % GROUPS] * 2 + 0.5
    graph["user", "plays", "item"].edge_index = torch.tensor(table.to_numpy().T)
    graph["user", "follows", "user"].edge_index = torch.tensor(np.random.default_rng(1).integers(80, size=(2, 100)))
    if labels == "user":
        graph["user"].y = torch.arange(80) % GROUPS
    if labels == "plays":
        graph["user", "plays", "item"].edge_label = torch.tensor((table.item % 2).to_numpy())
    return graph


def trained(folder, *overrides, **data):
    usual = ["threads=1", "device=cpu", f"output_dir={folder}"]
    return gnnbench.train(data.pop("data", None), *usual, *overrides, **data)


def score(run, metric=None, split="test"):
    return run.result["runs"][0][split][metric or run.result["metric"]]
