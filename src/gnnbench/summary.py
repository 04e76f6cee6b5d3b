"""A data set described in a few lines of text, in time linear in its size."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.transforms.adjacency import adjacency, in_degrees, out_degrees

SummaryLine = tuple[str, str]  # a heading and its text

MAX_LISTED = 12  # classes or target columns


def describe(data: Dataset, split_sizes: dict[str, int]) -> list[SummaryLine]:
    """Return the lines of the summary. Degrees, components and homophily leave out self-loops and repeated edges."""
    matrix = adjacency(data)
    lines = _size_lines(data, matrix) + _type_lines(data) + _connectivity_lines(data, matrix) + _feature_lines(data)
    if data.labels is None:
        lines.append(("Labels", "none"))
    else:
        lines += _label_lines(data.labels)
        if data.labels.level == "node" and (data.types is None or data.types.labelled is None):
            lines.append(("Homophily", _homophily(data.labels, matrix)))
    if split_sizes:
        lines.append(("Split", ", ".join(f"{name} {size:,}" for name, size in split_sizes.items())))
    return lines


def _size_lines(data: Dataset, matrix: sp.csr_array) -> list[SummaryLine]:
    nodes = f"{data.num_nodes:,}"
    if data.num_virtual:
        nodes += f" ({data.num_virtual:,} virtual)"
    lines = [("Nodes", nodes), ("Edges", _edge_counts(data, matrix))]
    if data.batch is None:
        return lines
    return [("Graphs", f"{data.num_graphs:,}"), *lines, ("Graph sizes", _spread(np.bincount(data.batch)))]


def _type_lines(data: Dataset) -> list[SummaryLine]:
    if data.types is None or data.node_type is None or data.edge_type is None:
        return []
    types = data.types
    lines = [("Types of node", f"{len(types.nodes)}")]
    for number, name in enumerate(types.nodes):
        facts = [f"{np.count_nonzero(data.node_type == number):,}"]
        if number in types.featureless:
            facts.append("no features")
        if number == types.labelled:
            facts.append("has the labels")
        lines.append((f"  {name}", ", ".join(facts)))
    given = [number for number, relation in enumerate(types.relations) if not relation.is_mirror]
    lines.append(("Relations", f"{len(given)}"))
    for number in given:
        count = np.count_nonzero(data.edge_type == number)
        is_symmetric = types.relations[number].reverse == number
        lines.append((f"  {types.full_name(number)}", f"{count // 2 if is_symmetric else count:,}"))
    return lines


def _edge_counts(data: Dataset, matrix: sp.csr_array) -> str:
    source, target = data.edge_index
    entries_per_edge = 1 if data.directed else 2
    num_edges = matrix.nnz // entries_per_edge
    num_loops = np.count_nonzero(source == target)
    num_repeats = (len(source) - num_loops - matrix.nnz) // entries_per_edge
    extras = []
    if num_loops:
        extras.append(_counted(num_loops, "self-loop"))
    if num_repeats:
        extras.append(_counted(num_repeats, "repeat"))
    text = f"{num_edges:,} {'directed' if data.directed else 'undirected'}"
    if extras:
        text += f", plus {' and '.join(extras)}"
    return text


def _connectivity_lines(data: Dataset, matrix: sp.csr_array) -> list[SummaryLine]:
    incoming = in_degrees(matrix)
    outgoing = out_degrees(matrix)
    if data.directed:
        lines = [("In-degree", _spread(incoming)), ("Out-degree", _spread(outgoing))]
    else:
        lines = [("Degree", _spread(incoming))]
    num_isolated = np.count_nonzero(incoming + outgoing == 0)
    lines.append(("Components", _components(data, matrix)))
    lines.append(("Isolated nodes", _share(num_isolated, data.num_nodes)))
    return lines


def _components(data: Dataset, matrix: sp.csr_array) -> str:
    num_components, component_of = connected_components(matrix, directed=False)
    text = f"{num_components:,}"
    if data.directed:
        text += " (ignoring directions)"
    if data.batch is not None:
        graph_of_component = np.zeros(num_components, np.int64)
        graph_of_component[component_of] = data.batch
        num_disconnected = np.count_nonzero(np.bincount(graph_of_component) > 1)
        text += f"; {_counted(num_disconnected, 'graph')} in several pieces"
    elif num_components > 1:
        largest = np.bincount(component_of).max()
        text += f"; nodes in the largest: {_share(largest, data.num_nodes)}"
    return text


def _feature_lines(data: Dataset) -> list[SummaryLine]:
    node_features = "none"
    if data.x is not None:
        num_rows, width = data.x.shape
        node_features = f"{width:,}"
        if sp.issparse(data.x):
            density = np.count_nonzero(data.x.data) / max(num_rows * width, 1)
            node_features += f", sparse ({density:.2%} not zero)"
    lines = [("Node features", node_features)]
    if data.edge_attr is not None:
        lines.append(("Edge features", f"{data.edge_attr.shape[1]:,}"))
    if data.edge_weight is not None:
        lines.append(("Edge weights", _spread(data.edge_weight)))
    if data.series is not None:
        gaps = _share(np.count_nonzero(np.isnan(data.series)), data.series.size)
        lines.append(("Series", f"{_counted(len(data.series), 'step')}; gaps: {gaps}"))
        lines.append(("Series values", _spread(data.series)))
    return lines


def _label_lines(labels: Labels) -> list[SummaryLine]:
    known = labels.y[labels.known]
    lines = [(f"Labelled {labels.level}s", _share(len(known), len(labels.y)))]
    if labels.kind == "classes":
        return lines + _class_lines(known, labels.names)
    is_yes_or_no = labels.kind == "labels"
    heading = "Yes-or-no labels" if is_yes_or_no else "Targets"
    lines.append((heading, _number_listed(labels.names, "first")))
    for name, column in zip(labels.names[:MAX_LISTED], known.T, strict=False):
        text = _share_of_yes(column) if is_yes_or_no else _spread(column)
        lines.append((f"  {name}", text))
    return lines


def _share_of_yes(column: np.ndarray) -> str:
    num_yes = np.count_nonzero(column == 1)
    num_known = np.count_nonzero(np.isfinite(column))
    return f"yes: {_share(num_yes, num_known)}"


def _class_lines(classes: np.ndarray, names: list[str]) -> list[SummaryLine]:
    sizes = np.bincount(classes, minlength=len(names))
    listed = np.arange(len(names))
    if len(names) > MAX_LISTED:
        listed = np.argsort(-sizes, kind="stable")[:MAX_LISTED]
    lines = [("Classes", _number_listed(names, "largest"))]
    for index in listed:
        lines.append((f"  {names[index]}", _share(sizes[index], len(classes))))
    return lines


def _number_listed(names: list[str], which: str) -> str:
    """Say how many names there are, and `which` of them are listed if not all are."""
    if len(names) > MAX_LISTED:
        return f"{len(names):,}; the {which} {MAX_LISTED} follow"
    return f"{len(names):,}"


def _homophily(labels: Labels, matrix: sp.csr_array) -> str:
    """Say how alike the labels at the two ends of an edge are, over the edges that have both."""
    num_real = len(labels.y)  # virtual nodes come after these
    source, target = matrix[:num_real, :num_real].nonzero()
    if labels.kind == "classes":
        return _class_homophily(labels.y[source], labels.y[target], len(labels.names))
    by_column = [_correlation(column[source], column[target]) for column in labels.y.T[:MAX_LISTED]]
    correlations = [value for value in by_column if value is not None]
    if not correlations:
        return "not defined"
    note = f", mean over {len(correlations)} columns" if len(correlations) > 1 else ""
    return f"{np.mean(correlations):.2f} (correlation between the ends of an edge{note})"


def _class_homophily(source_class: np.ndarray, target_class: np.ndarray, num_classes: int) -> str:
    both_known = (source_class >= 0) & (target_class >= 0)
    if not both_known.any():
        return "not defined: no edge joins two labelled nodes"
    source_class = source_class[both_known]
    target_class = target_class[both_known]
    within_class = np.mean(source_class == target_class)
    source_shares = np.bincount(source_class, minlength=num_classes) / len(source_class)
    target_shares = np.bincount(target_class, minlength=num_classes) / len(target_class)
    by_chance = source_shares @ target_shares
    return f"{within_class:.1%} of edges stay within a class ({by_chance:.1%} by chance)"


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Return Pearson's correlation over the pairs with no gap, or None if either side is constant."""
    both_known = np.isfinite(first) & np.isfinite(second)
    first = first[both_known]
    second = second[both_known]
    if not both_known.any() or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return np.corrcoef(first, second)[0, 1]


def _spread(values: np.ndarray) -> str:
    values = values[np.isfinite(values)]
    if not values.size:
        return "no values"
    statistics = {
        "min": values.min(),
        "median": np.median(values),
        "mean": values.mean(dtype=np.float64),
        "max": values.max(),
    }
    return ", ".join(f"{name} {_rounded(value)}" for name, value in statistics.items())


def _rounded(number: float) -> str:
    is_written_in_full = 1e3 <= abs(number) < 1e15
    return f"{number:,.0f}" if is_written_in_full else f"{number:.4g}"


def _share(count: int | np.integer, total: int | np.integer) -> str:
    return f"{count:,} ({count / total:.1%})" if count else "0"


def _counted(count: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
