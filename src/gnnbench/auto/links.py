"""The members for links. Trees weigh the path scores of each node's candidates, and networks add what paths miss."""

import math
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gnnbench.auto.link_lists import ValidationLists, candidate_ranker
from gnnbench.auto.member import Kind, Member, MemberNetwork, training_config
from gnnbench.auto.samples import sampled
from gnnbench.config.job import JobConfig
from gnnbench.links.suggesting import Ranker
from gnnbench.methods.method import History, Progress
from gnnbench.methods.trees import TreeOptions, Trees
from gnnbench.models.settings import LightGCNSettings, ModelSettings, StackSettings
from gnnbench.networks.link import LinkAdapter
from gnnbench.tables.links import LinkTable
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Examples

# Work is counted in multiplications of a dense product.
NETWORK_WORK = 4e11
SPARSE_COST = 10
MOST_STEPS = 300
MIN_STEPS = 60  # a network that can afford fewer is left out
WIDTH = 64
DEPTH = 3
EXAMPLES_FOR_CURVES = 2000

TREE_ROWS = 600_000
TREES = TreeOptions(
    "portable", rounds=250, learning_rate=0.06, leaves=31, min_rows_in_leaf=100, column_share=0.4, row_share=0.7, l2=30
)
LARGE_GRAPH = 100_000  # nodes; listing the links of all of them must not take too many trees

GCN = {
    "_target_": "gnnbench.models.convs.GCN",
    "normalization": "sym",
    "improved": False,
    "add_self_loops": True,
    "bias": True,
}


def members(task: LinkTask, table: LinkTable, effort: float) -> list[Member]:
    data = task.train_data
    num_nodes = np.count_nonzero(task.train_known.exists)
    trees = replace(TREES, rounds=math.ceil(TREES.rounds * effort), most_rows=math.ceil(TREE_ROWS * effort))
    if num_nodes > LARGE_GRAPH:
        trees = replace(trees, rounds=math.ceil(trees.rounds / 6), learning_rate=0.2, leaves=15)
    chosen = [Member("trees on paths", "link trees", asdict(trees))]

    work_per_step = WIDTH * SPARSE_COST * (2 * DEPTH * data.num_edges + 6 * len(task.train_links) + 60 * num_nodes)
    steps = min(int(effort * NETWORK_WORK / work_per_step), math.ceil(MOST_STEPS * effort))
    if steps < MIN_STEPS * min(effort, 1):
        return chosen
    chosen.append(Member("lightgcn", "link network", {"model": "lightgcn", "epochs": steps, "lr": 0.05}, "all"))
    if data.x is not None:
        chosen.append(Member("feature network", "link network", {"model": "gcn", "epochs": steps // 3 + 1, "lr": 0.01}))
    return chosen


class LinkTrees(Trees):
    table: LinkTable

    def fit(self, folder: Path, progress: Progress) -> History:
        task = self.task
        lists = ValidationLists(self.table)
        exercises = self.table.exercises(self.options.most_rows, task.options.seed)
        validation = Examples(lists.pairs, lists.is_link.astype(np.float32)[:, None])
        self.task = task.with_examples({"train": exercises, "val": validation})
        history = super().fit(folder, progress)
        self.task = task
        return history

    def ranker(self) -> Ranker:
        return candidate_ranker(self, self.table)


def _trees(task: LinkTask, config: JobConfig, table: LinkTable, **options: Any) -> LinkTrees:
    return LinkTrees(task, config, table, TreeOptions(**options))


def _network(task: LinkTask, config: JobConfig, table: LinkTable, model: str, epochs: int, lr: float) -> MemberNetwork:
    settings: ModelSettings = LightGCNSettings(hidden_channels=WIDTH, num_layers=DEPTH)
    if model == "gcn":
        options = {"conv": GCN, "hidden_channels": WIDTH, "num_layers": 1, "input_dropout": 0.3}
        settings = StackSettings.model_validate(options)
    # On this schedule the last epoch is as good as any, so the curves can do without the cost of ranking.
    own = sampled(task, train=EXAMPLES_FOR_CURVES, val=EXAMPLES_FOR_CURVES, test=EXAMPLES_FOR_CURVES)
    own.settings = type(task.settings)(pairwise=True, head="dot")
    own.metric = "roc_auc"
    own.logged_metrics = [own.metric]
    config = training_config(config, epochs, lr).changed(model=settings)
    config = config.changed(trainer=config.trainer.model_copy(update={"select": "last"}))
    return MemberNetwork(own, config, partial(LinkAdapter, own))


KINDS: dict[str, Kind] = {"link trees": _trees, "link network": _network}
