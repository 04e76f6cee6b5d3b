"""A data set in a few rows of text, in time linear in its size."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.transforms.adjacency import adjacency

Row = tuple[str, str]

MAX_LISTED = 12  # classes or target columns


def describe(data: Dataset, split_sizes: dict[str, int]) -> list[Row]:
    """Rows of a label and its text. Degrees, components and homophily leave out self-loops and repeats."""
    matrix = adjacency(data)
    rows = _sizes(data, matrix) + _connectivity(data, matrix) + _features(data)
    rows += [("Labels", "none")] if data.labels is None else _labels(data.labels)
    if data.labels is not None and data.labels.level == "node":
        rows += _homophily(data.labels, matrix)
    if split_sizes:
        rows.append(("Split", ", ".join(f"{name} {size:,}" for name, size in split_sizes.items())))
    return rows


def _sizes(data: Dataset, matrix: sp.csr_array) -> list[Row]:
    ways = 1 if data.directed else 2
    loops = np.count_nonzero(data.edge_index[0] == data.edge_index[1])
    repeats = (data.edge_index.shape[1] - loops - matrix.nnz) // ways
    edges = f"{matrix.nnz // ways:,} {'directed' if data.directed else 'undirected'}"
    extras = [_counted(count, noun) for count, noun in [(loops, "self-loop"), (repeats, "repeat")] if count]
    rows = [
        ("Nodes", f"{data.num_nodes:,}" + (f" ({data.num_virtual:,} virtual)" if data.num_virtual else "")),
        ("Edges", edges + (f", plus {' and '.join(extras)}" if extras else "")),
    ]
    if data.batch is not None:
        rows = [("Graphs", f"{data.num_graphs:,}"), *rows, ("Graph sizes", _spread(np.bincount(data.batch)))]
    return rows


def _connectivity(data: Dataset, matrix: sp.csr_array) -> list[Row]:
    incoming, outgoing = np.bincount(matrix.indices, minlength=data.num_nodes), np.diff(matrix.indptr)
    degrees = {"In-degree": incoming, "Out-degree": outgoing} if data.directed else {"Degree": incoming}
    count, component = connected_components(matrix, directed=False)
    text = f"{count:,}" + (" (ignoring directions)" if data.directed else "")
    if data.batch is not None:
        graph = np.zeros(count, np.int64)
        graph[component] = data.batch
        text += f"; {_counted(np.count_nonzero(np.bincount(graph) > 1), 'graph')} in several pieces"
    elif count > 1:
        text += f"; nodes in the largest: {_share(np.bincount(component).max(), data.num_nodes)}"
    return [
        *((name, _spread(values)) for name, values in degrees.items()),
        ("Components", text),
        ("Isolated nodes", _share(np.count_nonzero(incoming + outgoing == 0), data.num_nodes)),
    ]


def _features(data: Dataset) -> list[Row]:
    rows = [("Node features", "none")]
    if data.x is not None:
        text = f"{data.x.shape[1]:,}"
        if sp.issparse(data.x):
            text += f", sparse ({np.count_nonzero(data.x.data) / max(np.prod(data.x.shape), 1):.2%} not zero)"
        rows = [("Node features", text)]
    if data.edge_attr is not None:
        rows.append(("Edge features", f"{data.edge_attr.shape[1]:,}"))
    if data.edge_weight is not None:
        rows.append(("Edge weights", _spread(data.edge_weight)))
    if data.series is not None:
        gaps = _share(np.count_nonzero(np.isnan(data.series)), data.series.size)
        rows.append(("Series", f"{_counted(len(data.series), 'step')}; gaps: {gaps}"))
        rows.append(("Series values", _spread(data.series)))
    return rows


def _labels(labels: Labels) -> list[Row]:
    known = labels.y[labels.known]
    rows = [(f"Labelled {labels.level}s", _share(len(known), len(labels.y)))]
    listed = np.arange(min(len(labels.names), MAX_LISTED))
    if labels.kind == "classes":
        heading, sizes = "Classes", np.bincount(known, minlength=len(labels.names))
        if len(sizes) > MAX_LISTED:
            listed = np.argsort(-sizes, kind="stable")[:MAX_LISTED]
        texts = [_share(sizes[i], len(known)) for i in listed]
    elif labels.kind == "labels":
        heading = "Yes-or-no labels"
        texts = [f"yes: {_share((known[:, i] == 1).sum(), np.isfinite(known[:, i]).sum())}" for i in listed]
    else:
        heading, texts = "Targets", [_spread(known[:, i]) for i in listed]
    note = ""
    if len(listed) < len(labels.names):
        note = f"; the {'largest' if labels.kind == 'classes' else 'first'} {MAX_LISTED} follow"
    rows.append((heading, f"{len(labels.names):,}{note}"))
    return rows + [(f"  {labels.names[i]}", text) for i, text in zip(listed, texts, strict=True)]


def _homophily(labels: Labels, matrix: sp.csr_array) -> list[Row]:
    """How alike the labels at the two ends of an edge are, over the edges that have both."""
    size = len(labels.y)  # virtual nodes come after these
    source, target = matrix[:size, :size].nonzero()
    if labels.kind != "classes":
        pairs = [_correlation(column[source], column[target]) for column in labels.y.T[:MAX_LISTED]]
        found = [value for value in pairs if value is not None]
        note = f", mean over {len(found)} columns" if len(found) > 1 else ""
        text = f"{np.mean(found):.2f} (correlation between the ends of an edge{note})" if found else None
        return [("Homophily", text or "not defined")]
    ends = np.stack([labels.y[source], labels.y[target]])
    ends = ends[:, (ends >= 0).all(axis=0)]
    if not ends.size:
        return [("Homophily", "not defined: no edge joins two labelled nodes")]
    same = np.mean(ends[0] == ends[1])
    shares = [np.bincount(end, minlength=len(labels.names)) / len(end) for end in ends]
    return [("Homophily", f"{same:.1%} of edges stay within a class ({shares[0] @ shares[1]:.1%} by chance)")]


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    known = np.isfinite(first) & np.isfinite(second)
    first, second = first[known], second[known]
    if not known.any() or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return np.corrcoef(first, second)[0, 1]


def _spread(values: np.ndarray) -> str:
    values = values[np.isfinite(values)]
    if not values.size:
        return "no values"
    figures = (values.min(), np.median(values), values.mean(dtype=np.float64), values.max())
    texts = [f"{figure:,.0f}" if 1e3 <= abs(figure) < 1e15 else f"{figure:.4g}" for figure in figures]
    return "min {}, median {}, mean {}, max {}".format(*texts)


def _share(count: int | np.integer, total: int | np.integer) -> str:
    return f"{count:,} ({count / total:.1%})" if count else "0"


def _counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
