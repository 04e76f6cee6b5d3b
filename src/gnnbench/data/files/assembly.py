"""The opened files put together as a `Dataset`."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.files import graph_sets
from gnnbench.data.files.columns import Block, check_names, encode_columns, fit_columns, join
from gnnbench.data.files.edges import read_weights, weight_column
from gnnbench.data.files.features import encode_long, listed_features
from gnnbench.data.files.labels import read_labels, take
from gnnbench.data.files.merging import merge
from gnnbench.data.files.options import Options
from gnnbench.data.files.series import open_series, read_series
from gnnbench.data.files.sources import NodeRows, Sources, open_sources
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import matching, some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def assemble(options: Options) -> Dataset:
    encoding: dict[str, Any] = {}
    tables = []
    series = labels = batch = graph_ids = None
    if options.task == "forecast":
        tables.append(open_series(options))
        series, encoding["series"] = read_series(tables[0], options)
    sources = open_sources(options, encoding.get("series"))
    tables += [sources.edges, *(rows.table for rows in sources.about_nodes.values())]
    num_nodes, nodes = len(sources.ids), sources.nodes.table if sources.nodes else None
    if series is not None:
        series = np.pad(series, ((0, 0), (0, num_nodes - series.shape[1])), constant_values=np.nan)

    # Labels come first, so that their columns are never taken for features.
    wide = [rows.table for rows in sources.about_nodes.values() if not rows.long]
    if options.task == "node":
        table = nodes or Table.of("the nodes", {"": sources.ids})
        labels, encoding["target"] = read_labels(table, "node", options)
        labels = take(labels, np.pad(np.arange(table.num_rows), (0, num_nodes - table.num_rows), constant_values=-1))
        labels = _with_archived_splits(labels, sources, options)
        _hide_target(wide, encoding["target"]["columns"])
    elif options.task == "edge":
        labels, encoding["target"] = read_labels(sources.edges, "edge", options)
    elif sources.graph_of_node is not None:
        batch, graph_ids = graph_sets.group(sources.graph_of_node, sources.edges, sources.ends)
        labels, encoding["target"], table = graph_sets.graph_labels(nodes, batch, graph_ids, options)
        tables.append(table)
        _hide_target([*wide, sources.edges], encoding["target"]["columns"])
    if not options.saved:
        long = [
            rows.table for rows in sources.about_nodes.values() if rows.long and (options.ignore or options.columns)
        ]
        listed = [name for table in long for name in listed_features(table)]
        archive = sources.about_nodes["graph"].file if "graph" in sources.about_nodes else None
        masks = ["split", *archive.mask_names] if archive and archive.mask_names else []
        check_names(tables, listed + masks, options)

    x, encoding["node_features"] = _node_features(sources, options)
    dataset = _with_edges(sources, labels, encoding, options)
    return replace(
        dataset,
        x=None if x is None else x.x,
        unscaled=None if x is None else x.unscaled,
        x_names=None if x is None else x.names,
        requested_features=_requested(x, dataset, options),
        batch=batch,
        series=series,
        node_ids=sources.ids,
        graph_ids=graph_ids,
        encoding=options.saved or encoding,
    )


def _with_archived_splits(labels: Labels, sources: Sources, options: Options) -> Labels:
    """The masks of an `.npz` are the split, unless the table of nodes has its own."""
    rows = sources.about_nodes.get("graph")
    if rows is None or rows.file is None or rows.file.splits is None or labels.splits is not None:
        return labels
    name = options.paths["graph"].name
    if "split" in options.ignore or matching(rows.file.mask_names, options.ignore):
        log.info("%s: left out (not asked for): %s", name, some(rows.file.mask_names))
        return labels
    log.info("%s: the split is in %s", name, some(rows.file.mask_names))
    splits = np.full((len(rows.file.splits), len(labels.y)), -1, np.int8)
    is_node = rows.nodes >= 0
    splits[:, rows.nodes[is_node]] = rows.file.splits[:, is_node]
    return replace(labels, splits=splits, mask_names=rows.file.mask_names)


def _requested(x: Block | None, graph: Dataset, options: Options) -> tuple[str, ...]:
    """The features that an option names in full. A pattern may have caught a copy of the target by accident."""
    names = [*(x.names if x else []), *(graph.edge_attr_names or [])]
    typed = [name for name in options.columns + options.categories if "*" not in name]
    weight = [] if options.weight is None else [str(options.weight)]
    return (*matching(names, typed), *weight)


def _hide_target(tables: list[Table], names: list[str]) -> None:
    """A copy of the target in another table would give it away."""
    for table in tables:
        if table.has_header:
            table.used.update(table.match(names))


def _node_features(sources: Sources, options: Options) -> tuple[Block | None, dict[str, Any]]:
    saved = options.saved.get("node_features")
    blocks, states = [], {}
    for key in sources.about_nodes if saved is None else saved:
        if key not in sources.about_nodes:
            raise UserError(f"The model was trained with features from dataset.{key}. Give that file too.")
        state = None if saved is None else saved[key]
        block, state = _encode(sources.about_nodes[key], len(sources.ids), state, options)
        if block is not None:
            blocks.append(block)
            states[key] = state
    # A run folder may store the encoding with its keys sorted, so the order cannot come from there.
    return join([block for _, block in sorted(zip(states, blocks, strict=True), reverse=True)]), states


def _encode(
    rows: NodeRows, num_nodes: int, saved: dict[str, Any] | None, options: Options
) -> tuple[Block | None, dict[str, Any]]:
    table, array = rows.table, rows.file.x if rows.file else None
    if rows.long:
        return encode_long(table, rows.nodes, num_nodes, saved, options)
    state = saved or {
        "columns": fit_columns(table, options),
        "array": array.unscaled.tolist() if array else [],
    }
    if (width := len(array.unscaled) if array else 0) != len(state["array"]):
        raise UserError(f"{table.file} has {width} features; the model was trained on {len(state['array'])}.")
    if array and saved:
        unscaled = np.array(saved["array"], bool)
        dense = isinstance(array.x, np.ndarray)
        array = Block(np.where(unscaled, array.x, np.nan_to_num(array.x)) if dense else array.x, unscaled, array.names)
    block = encode_columns(table, state["columns"], options)
    block = join([block, array]) if array else block
    if block and (absent := num_nodes - int((rows.nodes >= 0).sum())):
        log.info("%s: %d nodes have no row, so their features are gaps", table.name, absent)
    return block and block.spread(rows.nodes, num_nodes), state


def _with_edges(sources: Sources, labels: Labels | None, encoding: dict[str, Any], options: Options) -> Dataset:
    """The graph and its labels. Adds how the edges were read to `encoding`."""
    table, weight = sources.edges, None
    encoding["weight"], encoding["ends"] = None, sources.end_names
    if (column := weight_column(table, options)) is not None:
        if options.task != "edge":  # where it may be all that tells an edge's label, so it is a feature too
            table.used.add(column)
        weight = read_weights(table, column)
        if (weight == 1).all():
            weight = None
        else:
            encoding["weight"] = table.names[column]
            log.info("%s: the edge weights are in '%s'", table.name, table.names[column])
    encoding["edge_features"] = options.saved["edge_features"] if options.saved else fit_columns(table, options)
    block = encode_columns(table, encoding["edge_features"], options, dense=True)
    attr = None if block is None else np.asarray(block.x)
    data = [] if attr is None else [attr]
    if labels and labels.level == "edge":
        data += [labels.y] if labels.splits is None else [labels.y, labels.splits.T]

    edges = merge(table, sources.ends, weight, data, options)
    edge_index, listed = edges.listed(options.directed)
    attr = None if attr is None else attr[edges.rows]
    if labels and labels.level == "edge":
        pairs, typed = edge_index[:, : len(edges.rows)], sources.ends[:, edges.rows]
        labels = replace(take(labels, edges.rows), pairs=pairs, pair_attr=attr, typed_pairs=typed)
    return Dataset(
        num_nodes=len(sources.ids),
        edge_index=edge_index,
        edge_weight=None if edges.weight is None else edges.weight[listed],
        edge_attr=None if attr is None else attr[listed],
        edge_unscaled=None if block is None else block.unscaled,
        edge_attr_names=None if block is None else block.names,
        directed=options.directed,
        labels=labels,
    )
