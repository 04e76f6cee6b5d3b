"""The members for labels on nodes, chosen to fit the size of the graph."""

import math
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.auto.label_network import STEPS_PER_EPOCH, Shape, label_network
from gnnbench.auto.member import Kind, Member
from gnnbench.auto.networks import network_scope
from gnnbench.auto.sizing import USUAL_TREES, table_network_member, trees_member
from gnnbench.config.job import JobConfig
from gnnbench.methods.label_propagation import LabelPropagation
from gnnbench.models.settings import LabelPropagationSettings
from gnnbench.tables.known_labels import NUM_FOLDS
from gnnbench.tables.nodes import NodeTable
from gnnbench.tables.table import MOST_PLAIN_COLUMNS, Scope
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.targets import Classes, Flags

# Work is counted in multiplications of a dense product. One core does about 40 billion a second.
SMALL_WORK = 6e10  # for a member with a share of 1
USUAL_WORK = 3.5e11
TYPED_EFFORT = 2  # metapaths make wide tables, and the signal is several hops away
SMALL_NODES = 5000
LARGE_NODES = 25_000  # from here on, the work grows with the square root of the nodes
MOST_NODES_FOR_NETWORKS = 300_000  # which take the whole graph at each step
SPARSE_COST = 4  # of a multiplication in a sparse product
SCIPY_COST = 40  # of one in SciPy's
MIN_EPOCHS = 12  # a network that can afford fewer is left out
PROPAGATION_HOPS = 20
SMOOTHING = 0.02  # added to each probability: one neighbour's label is no certainty


class Plan(NamedTuple):
    shape: Shape
    share: float  # of the work
    most_epochs: int
    lr: float = 0.01
    l2: float = 0.0


NETWORKS = {
    "deep network": Plan(
        Shape("deep", width=32, depth=7, dropout=0.1, input_dropout=0.3, reduces=True),
        share=2,
        most_epochs=120,
        lr=0.015,
    ),
    "wide network": Plan(Shape("deep", width=64, depth=2, reads_coordinates=True), share=1, most_epochs=40, l2=1e-3),
    "smooth network": Plan(
        Shape("smooth", width=48, depth=3, reads_coordinates=True), share=0.5, most_epochs=40, l2=3e-4
    ),
}
RELATIONAL_SHAPE = Shape("deep", width=64, depth=3)
MOST_RELATIONAL_STEPS = 100
EXACT_TREES = replace(USUAL_TREES, leaves=7, column_share=0.2, random_cuts=False)


def members(task: NodeTask, table: NodeTable, effort: float) -> list[Member]:
    scope: Scope = "all" if table.is_transductive else "portable"
    num_nodes = task.data.num_nodes
    if task.data.types:
        effort *= TYPED_EFFORT
    work = effort * (SMALL_WORK if num_nodes < SMALL_NODES else USUAL_WORK * max(num_nodes / LARGE_NODES, 1) ** 0.5)
    candidates = [_relational_network(task, work, effort)] if task.data.types else []
    candidates += [_network(name, plan, task, scope, work, effort) for name, plan in NETWORKS.items()]
    candidates.append(trees_member("random trees", task, table, scope, work))
    candidates.append(trees_member("exact trees", task, table, scope, work / 3, EXACT_TREES))
    if scope == "all":
        candidates.append(trees_member("trees without labels", task, table, "portable", work / 3))
    candidates.append(table_network_member("table network", task, table, scope, work / 4))
    if scope == "all" and _propagation_work(task) <= work / 4:
        candidates.append(Member("label propagation", "label propagation", {"hops": PROPAGATION_HOPS}, scope))
    chosen = [member for member in candidates if member is not None]
    if all(member.scope == "all" for member in chosen):
        chosen.append(table_network_member("table network without labels", task, table, "portable", work / 4))
    return chosen


def _network(name: str, plan: Plan, task: NodeTask, scope: Scope, work: float, effort: float) -> Member | None:
    most_epochs = math.ceil(plan.most_epochs * effort)
    epochs = min(int(plan.share * work / _work_per_epoch(task, plan.shape)), most_epochs)
    if epochs < min(MIN_EPOCHS, most_epochs) or task.data.num_nodes > MOST_NODES_FOR_NETWORKS:
        return None
    shape = plan.shape if scope == "all" else replace(plan.shape, reads_labels=False, reads_coordinates=False)
    training = {"epochs": epochs, "patience": max(epochs // 2, MIN_EPOCHS), "lr": plan.lr, "l2": plan.l2}
    return Member(name, "label network", asdict(shape) | training, scope)


def _relational_network(task: NodeTask, work: float, effort: float) -> Member | None:
    shape = RELATIONAL_SHAPE
    work_per_step = _work_per_epoch(task, shape) / STEPS_PER_EPOCH
    steps = min(int(work / work_per_step), math.ceil(MOST_RELATIONAL_STEPS * effort))
    if steps < STEPS_PER_EPOCH * MIN_EPOCHS * min(effort, 1) or task.data.num_nodes > MOST_NODES_FOR_NETWORKS:
        return None
    options = {"model": "rgcn", "width": shape.width, "depth": shape.depth, "dropout": shape.dropout}
    training = {"items_per_epoch": len(task.examples["train"].y), "epochs": steps, "lr": 0.015, "l2": 1e-3}
    return Member("relational network", "graph network", options | training, network_scope(task.data))


def _work_per_epoch(task: NodeTask, shape: Shape) -> float:
    data = task.data
    if data.x is None:
        features = 0
    elif shape.reduces:
        features = data.num_nodes * min(data.x.shape[1], MOST_PLAIN_COLUMNS)
    else:
        features = data.x.size if isinstance(data.x, np.ndarray) else data.x.nnz * SPARSE_COST
    # Beside its products, a pass over the states for a norm or dropout costs as much as a product of width 32.
    per_node = 2 * shape.width + 64 if shape.style == "deep" else 32
    layer = data.num_nodes * per_node + data.num_edges * SPARSE_COST / 2
    ends = data.num_nodes * (96 + task.target.channels)
    return shape.width * (shape.depth * layer + features + ends) * (3 * STEPS_PER_EPOCH + 1)


def _propagation_work(task: NodeTask) -> float:
    entries = task.data.num_edges + task.data.num_nodes
    return (NUM_FOLDS + 1) * PROPAGATION_HOPS * entries * task.target.channels * SCIPY_COST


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
