"""Members that are one of gnnbench's own models, or a network on a table, trained in short epochs."""

from dataclasses import replace
from functools import partial
from typing import Any

from numpy import ndarray

from gnnbench.auto.member import Kind, Member, MemberNetwork, training_config
from gnnbench.auto.samples import in_short_epochs, sampled
from gnnbench.auto.sizing import table_network_member
from gnnbench.auto.table_network import table_network
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.models.settings import ModelSettings, MPNNSettings, StackSettings, STGNNSettings
from gnnbench.networks.choose import adapter_for
from gnnbench.tables.graphs import GraphTable
from gnnbench.tables.nodes import NodeTable
from gnnbench.tables.one_graph import OneGraphTable
from gnnbench.tables.table import MOST_ROWS_FOR_SCALE, Scope, Table
from gnnbench.tasks.features import with_default_features
from gnnbench.tasks.task import Task
from gnnbench.tree import Tree

MOST_ROWS_PER_EPOCH = 50_000  # of a table

SeesNodes = GraphTable | NodeTable | OneGraphTable[Task]

_GIN = {"_target_": "gnnbench.models.convs.gin", "norm": None, "train_eps": False}
_RGCN = {"_target_": "torch_geometric.nn.RGCNConv"}
_SAGE = {"_target_": "torch_geometric.nn.SAGEConv"}

# A run's folder names these by their keys, so an entry never changes.
MODELS: dict[str, tuple[type[ModelSettings], Tree]] = {
    "gin": (StackSettings, {"conv": _GIN, "norm": "batch", "jumping_knowledge": "cat", "head": "linear"}),
    "mpnn": (MPNNSettings, {"aggr": "sum", "global_state": False, "norm": "layer"}),
    "sage": (StackSettings, {"conv": _SAGE, "embed": True, "skip": True, "norm": "layer", "head": "linear"}),
    "rgcn": (StackSettings, {"conv": _RGCN, "embed": True, "input_dropout": 0.3, "head": "linear"}),
    "stgnn": (STGNNSettings, {"conv": _SAGE, "skip": True, "head": "linear"}),
}


def graph_network(
    task: Task,
    config: JobConfig,
    table: SeesNodes,
    model: str,
    width: int,
    depth: int,
    dropout: float,
    items_per_epoch: int,
    **training: Any,
) -> MemberNetwork:
    if model not in MODELS:
        raise UserError(f"This run has a member with the model '{model}', which this release lacks.")
    settings_class, fixed = MODELS[model]
    settings = settings_class.model_validate(
        fixed | {"hidden_channels": width, "num_layers": depth, "dropout": dropout}
    )
    task = task.with_graphs(partial(_with_network_features, table=table))
    task = in_short_epochs(task, items_per_epoch, table.rows_per_item)
    return MemberNetwork(task, training_config(config, **training).changed(model=settings), partial(adapter_for, task))


def network_scope(data: Dataset) -> Scope:
    """The default features of a single graph include the ids of its nodes."""
    lacks_features = data.x is None or bool(data.types and data.types.featureless)
    return "all" if lacks_features and data.batch is None else "portable"


def _with_network_features(data: Dataset, table: SeesNodes) -> Dataset:
    """Dense features are standardised, as those of PyG objects come in any units."""
    x = data.x
    if not isinstance(x, ndarray):
        return with_default_features(data)
    seen = table.seen_nodes
    scale = table.scale("features", lambda: x[seen[:: len(seen) // MOST_ROWS_FOR_SCALE + 1]])
    return with_default_features(replace(data, x=scale(x)))


def short_table_network_member(name: str, task: Task, table: Table[Task], scope: Scope, work: float) -> Member:
    """As `table_network_member`, for a table that may be too long to go through, or to keep in memory."""
    items_per_epoch = min(max(MOST_ROWS_PER_EPOCH // table.rows_per_item, 1), len(task.examples["train"].y))
    member = table_network_member(name, sampled(task, items_per_epoch, 0, 0), table, scope, work)
    return replace(member, kind="short table network", options=member.options | {"items_per_epoch": items_per_epoch})


def _short_table_network(
    task: Task, config: JobConfig, table: Table[Task], items_per_epoch: int, **options: Any
) -> MemberNetwork:
    return table_network(in_short_epochs(task, items_per_epoch, table.rows_per_item), config, table, **options)


KINDS: dict[str, Kind] = {"graph network": graph_network, "short table network": _short_table_network}
