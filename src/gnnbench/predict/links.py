"""Scores for given pairs of nodes, and each node's most likely new links."""

from functools import partial

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.special import expit

from gnnbench.errors import UserError
from gnnbench.jobs.evaluate import outputs_for
from gnnbench.links.chances import chances
from gnnbench.links.known import Known
from gnnbench.links.suggesting import NONE, Ranker, among_all, as_pairs
from gnnbench.methods.method import Method
from gnnbench.predict.request import Request
from gnnbench.predict.trained import Columns, Trained
from gnnbench.sizes import check_memory
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Task
from gnnbench.transforms.ids import NEW, training_nodes

BYTES_PER_LINK = 100  # at the peak of scoring, sorting and writing


def link_table(trained: Trained, request: Request) -> Columns:
    if request.examples:
        return _examples(trained)
    if request.pairs is not None:
        return _given_pairs(trained, trained.node_of_row[_checked_pairs(request.pairs, trained.data.num_nodes)])
    methods = list(trained.methods(hold_out=False))
    known = _known(methods[0])
    nodes = trained.node_of_row if request.nodes is None else trained.node_of_row[request.nodes]
    return _new_links(trained, methods, nodes[known.is_source[nodes]], min(request.top, len(known.targets)))


def _known(method: Method) -> Known:
    assert isinstance(method.task, LinkTask)
    return method.task.known


def _checked_pairs(given: ArrayLike, num_nodes: int) -> ndarray:
    """[P, 2], from the user's [2, P]."""
    pairs = np.asarray(given, np.int64)
    has_right_shape = pairs.ndim == 2 and len(pairs) == 2 and pairs.size > 0
    if not has_right_shape or pairs.min() < 0 or pairs.max() >= num_nodes:
        raise UserError(f"pairs must be [2, P], with at least one pair, of nodes from 0 to {num_nodes - 1}.")
    return np.ascontiguousarray(pairs.T)


def _given_pairs(trained: Trained, given: ndarray) -> Columns:
    """A link that is known is scored on the graph that training saw, so a held-out one gets an honest score."""
    methods = list(trained.methods(hold_out=False))
    known = _known(methods[0])
    pairs = np.where(known.is_source[given[:, :1]], given, given[:, ::-1])
    is_possible = known.is_source[pairs[:, 0]] & known.is_target[pairs[:, 1]]
    on_training_graph = known.taken[pairs[:, 0], pairs[:, 1]] | (trained.config.format == 1)
    probability = np.zeros(len(pairs))
    if (rows := is_possible & ~on_training_graph).any():
        probability[rows] = _mean_chances(methods, pairs[rows])
    if (rows := is_possible & on_training_graph).any():
        probability[rows] = _mean_chances(list(trained.methods()), pairs[rows])
    return _rows(trained, methods[0].task, given, probability)


def _new_links(trained: Trained, methods: list[Method], nodes: ndarray, top: int) -> Columns:
    check_memory(
        f"Listing {top:,} new links for each of {len(nodes):,} nodes",
        len(nodes) * top * len(methods) * BYTES_PER_LINK,
        "Use a smaller --top, fewer --nodes, or give candidates with --pairs.",
    )
    known = _known(methods[0])
    rankers = [method.ranker() for method in methods]
    if len(methods) == 1:
        others, scores = rankers[0].suggest(nodes, top, known.taken)
        probability = _chances(methods[0].task, scores[others != NONE])
    else:
        others = _shortlists(rankers, known, nodes, top)
        mean = np.full(others.shape, -1.0)
        mean[others != NONE] = _mean_chances(methods, as_pairs(nodes, others))
        best = np.argsort(-mean, axis=1, kind="stable")[:, :top]
        others = np.take_along_axis(others, best, axis=1)
        probability = np.take_along_axis(mean, best, axis=1)[others != NONE]
    pairs = as_pairs(nodes, others)
    columns = _rows(trained, methods[0].task, pairs, probability)
    if known.repeats:
        columns["linked_before"] = known.linked[pairs[:, 0], pairs[:, 1]]
    return columns


def _shortlists(rankers: list[Ranker], known: Known, nodes: ndarray, top: int) -> ndarray:
    """For several runs: the best by their summed scores, or if they rank only candidates, the best of each."""
    scorers = [ranker.score_all for ranker in rankers if ranker.score_all is not None]
    if len(scorers) == len(rankers):
        together = among_all(lambda own: np.sum([score(own) for score in scorers], axis=0), known, seconds_per_pair=0)
        return together.suggest(nodes, top, known.taken).others
    others = np.sort(np.hstack([ranker.suggest(nodes, top, known.taken).others for ranker in rankers]), axis=1)
    others[:, 1:][others[:, 1:] == others[:, :-1]] = NONE
    return others


def _examples(trained: Trained) -> Columns:
    """The links and non-links behind the first run's scores."""
    load_on = partial(trained.load, trained.seeds[0])
    task = trained.task(trained.seeds[0])
    outputs = outputs_for(task, load_on(task.before_test()), load_on)
    return _rows(trained, task, task.eval_items, _chances(task, outputs[:, 0])) | {
        "label": np.concatenate([examples.y[:, 0] for examples in task.examples.values()]).astype(np.int8),
        "split": np.repeat(list(task.examples), [len(examples.y) for examples in task.examples.values()]),
    }


def _mean_chances(methods: list[Method], pairs: ndarray) -> ndarray:
    return np.mean([_chances(method.task, method.predict(pairs)[:, 0]) for method in methods], axis=0)


def _chances(task: Task, scores: ndarray) -> ndarray:
    """In double precision, so that they keep the order of the scores. A run of format 1 has no curve."""
    curve = task.fitted.values.get("chances")
    return expit(scores.astype(np.float64)) if curve is None else chances(scores.astype(np.float64), curve)


def _rows(trained: Trained, task: Task, pairs: ndarray, probability: ndarray) -> Columns:
    threshold = task.fitted.values.get("chances", {}).get("base_rate", 0.5)
    prediction = (probability > threshold).astype(np.int8)
    columns = trained.pair_ids(pairs) | {"prediction": prediction, "probability": probability}
    if trained.new and trained.new.nodes is not None:
        is_new_node = training_nodes(trained.data).positions == NEW
        columns["new"] = is_new_node[pairs].any(axis=1)
    return columns
