"""The members for labels on nodes, chosen to fit the size of the graph."""

import math
from dataclasses import asdict

import numpy as np
from numpy import ndarray

from gnnbench.auto.label_network import STEPS_PER_EPOCH, Shape, label_network
from gnnbench.auto.member import Kind, Member
from gnnbench.auto.sizing import table_network_member, trees_member
from gnnbench.config.job import JobConfig
from gnnbench.methods.label_propagation import LabelPropagation
from gnnbench.models.settings import LabelPropagationSettings
from gnnbench.tables.known_labels import NUM_FOLDS
from gnnbench.tables.nodes import NodeTable
from gnnbench.tables.table import Scope
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.targets import Classes, Flags

# Work is counted in multiplications of a dense product. One core does about 20 billion a second.
SMALL_WORK = 5e10  # for each network on a small graph
LARGE_WORK = 4e11
SMALL_NODES = 5000
SPARSE_COST = 4  # of a multiplication in a sparse product
MOST_EPOCHS = 100
MIN_EPOCHS = 12  # a network that can afford fewer is left out
PROPAGATION_HOPS = 20
MOST_PROPAGATION_WORK = 1e10
SMOOTHING = 0.02  # added to each probability: one neighbour's label is no certainty

SHAPES = {
    "deep network": Shape(64, 3, "separate", dropout=0.3, input_dropout=0.3, reads_labels=True),
    "smooth network": Shape(64, 2, "smooth", dropout=0.5, input_dropout=0.5, reads_labels=True),
}


def members(task: NodeTask, table: NodeTable, effort: float) -> list[Member]:
    scope: Scope = "all" if table.is_transductive else "portable"
    work = effort * (SMALL_WORK if task.data.num_nodes < SMALL_NODES else LARGE_WORK)
    networks = []
    for name, shape in SHAPES.items():
        epochs = min(int(work / _work_per_epoch(task, shape)), math.ceil(MOST_EPOCHS * effort))
        if epochs >= min(MIN_EPOCHS, MOST_EPOCHS * effort):
            options = asdict(shape) | {"reads_labels": scope == "all", "epochs": epochs}
            networks.append(Member(name, "label network", options, scope))

    others = [trees_member("trees", task, table, scope, work)]
    if scope == "all":
        others.append(trees_member("trees without labels", task, table, "portable", work / 2))
    others.append(table_network_member("table network", task, table, scope, work / 4))
    if scope == "all" and _propagation_work(task) <= MOST_PROPAGATION_WORK * effort:
        others.append(Member("label propagation", "label propagation", {"hops": PROPAGATION_HOPS}, scope))
    chosen = networks + [member for member in others if member is not None]
    if all(member.scope == "all" for member in chosen):
        chosen.append(table_network_member("table network without labels", task, table, "portable", work / 4))
    return chosen


def _work_per_epoch(task: NodeTask, shape: Shape) -> float:
    data = task.data
    num_features = 0 if data.x is None else data.x.size  # of a sparse array, those that are stored
    feature_cost = 1 if isinstance(data.x, np.ndarray) else SPARSE_COST
    products = 4 if shape.mixing == "separate" else 2  # with the passes for norms and dropout
    layer = data.num_nodes * shape.width * products + data.num_edges * SPARSE_COST / 2
    forward = shape.width * (shape.depth * layer + num_features * feature_cost + data.num_nodes * 2 * shape.width)
    return forward * (3 * STEPS_PER_EPOCH + 1)


def _propagation_work(task: NodeTask) -> float:
    return (NUM_FOLDS + 1) * PROPAGATION_HOPS * (task.data.num_edges + task.data.num_nodes) * task.target.channels


class _FoldedPropagation(LabelPropagation):
    """Label propagation in which a training node's output comes from the labels of the other folds."""

    def _propagate(self) -> ndarray:
        nodes = self.nodes
        y = self.y
        outputs = super()._propagate()
        folds = np.random.default_rng(self.task.options.seed).permutation(len(nodes)) % NUM_FOLDS
        for fold in np.unique(folds) if len(nodes) > 1 else []:
            self.nodes = nodes[folds != fold]
            self.y = y[folds != fold]
            outputs[nodes[folds == fold]] = super()._propagate()[nodes[folds == fold]]
        self.nodes = nodes
        self.y = y
        if isinstance(self.task.target, Classes):
            return np.log(np.exp(outputs) + SMOOTHING)
        return (
            outputs.clip(math.log(SMOOTHING), -math.log(SMOOTHING)) if isinstance(self.task.target, Flags) else outputs
        )


def _propagation(task: NodeTask, config: JobConfig, table: NodeTable, hops: int) -> LabelPropagation:
    return _FoldedPropagation(task, config, LabelPropagationSettings(hops=hops, alpha=0.8))


KINDS: dict[str, Kind] = {"label network": label_network, "label propagation": _propagation}
