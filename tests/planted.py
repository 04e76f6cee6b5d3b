"""Small tables in which the cause of the labels is known."""

import csv

import numpy as np

import gnnbench

QUICK = ("trainer.epochs=60", "optimizer.lr=0.02")


def write(path, **columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def ids(nodes):
    return [f"n{node}" for node in nodes]


def random_pairs(rng, num_nodes, count, groups=1):
    """[2, at most count], distinct and with no loops. Node k is in group k % groups, and is linked only within it."""
    first = rng.integers(num_nodes, size=count)
    second = (first + groups * rng.integers(1, num_nodes // groups, size=count)) % num_nodes
    return np.unique(np.sort([first, second], axis=0), axis=1)


def train_on(folder, nodes, pairs, *overrides, edge_columns=None):
    """`nodes` are the columns beside the ids."""
    size = len(next(iter(nodes.values())))
    write(folder / "nodes.csv", id=ids(range(size)), **nodes)
    write(folder / "edges.csv", source=ids(pairs[0]), target=ids(pairs[1]), **(edge_columns or {}))
    files = [f"dataset.{key}={folder / key}.csv" for key in ("nodes", "edges")]
    return gnnbench.train("dataset=files", *files, f"output_dir={folder / 'out'}", *overrides)


def by_name(rows):
    return {row.name: row for row in rows}
