"""A fitted method's outputs for all three splits, and for links the curve that makes chances of them."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from gnnbench.links import ranking
from gnnbench.links.chances import fit_curve
from gnnbench.links.suggesting import NONE, as_pairs
from gnnbench.methods.method import Method
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Task

LIST_LENGTH = 20  # of the suggestions that the curve is fitted to
SECONDS_FOR_CHANCES = 2.5


def outputs_for(task: Task, method: Method, load_on: Callable[[Task], Method]) -> ndarray:
    """`method` is on `task.before_test()`. If that is another task, the method is loaded again for the test items."""
    outputs = method.eval_outputs(method.task)
    if method.task is task:
        return outputs
    return np.concatenate([outputs, load_on(task).eval_outputs(task)[task.rows_of("test")]])


def fit_chances(task: Task, method: Method, outputs: ndarray) -> None:
    """A chance is that of being among as many new links as the test part has."""
    fitting = method.task
    if not isinstance(fitting, LinkTask) or not isinstance(task, LinkTask):
        return
    known = fitting.known
    held_out = known.as_matrix(fitting.links_of("val"))
    ranker = method.ranker()
    # Any nodes, and not only those with a held-out link: `predict` cannot know which will get one.
    count = ranking.affordable_nodes(ranker, SECONDS_FOR_CHANCES)
    nodes = np.sort(np.random.default_rng(0).permutation(known.sources)[:count])
    others, scores = ranker.suggest(nodes, min(LIST_LENGTH, len(known.targets)), known.taken)
    pairs = as_pairs(nodes, others)
    came_true = held_out[pairs[:, 0], pairs[:, 1]]

    num_val = len(task.links_of("val"))
    task.fitted.values["chances"] = fit_curve(
        scores[others != NONE],
        came_true,
        random_scores=outputs[task.rows_of("val")][num_val:, 0],
        base_rate=held_out.nnz / (len(known.sources) * len(known.targets)),
        horizon=len(task.links_of("test")) / num_val,
    )
