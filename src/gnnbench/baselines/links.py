"""The baselines for links: popularity, single scores from paths, and where pairs repeat, the memory of them."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.links import paths, ranking
from gnnbench.links.known import Known, link_rows
from gnnbench.links.suggesting import Ranker, Suggestions, among_candidates
from gnnbench.tasks.link import LinkTask

HUB_POWER = 0.3  # three steps reach the hubs from everywhere, so their score is divided by this power of their degree
SECONDS_PER_WALK = 2e-4
MEMORY_SHARE = 0.03  # of the events: what happened within so many counts most

TWO_STEPS = {"Adamic-Adar": paths.Mix(paths.ADAMIC_ADAR), "resource allocation": paths.Mix(paths.RESOURCE_ALLOCATION)}
THREE_STEPS = {"three-step paths": paths.Mix(paths.THREE_STEPS, degree_power=HUB_POWER)}


def link_baselines(task: LinkTask) -> Iterator[tuple[str, ndarray]]:
    """Yield each one's name, and its outputs for the task's `eval_items`."""
    known = task.known
    items = task.eval_items
    degree = known.paths.degree[items]

    def outputs(scores: ndarray, ranker: Ranker) -> ndarray:
        return task.with_lists(scores[:, None], ranker, ranking.longest_list(task.metrics), ranking.SECONDS)

    yield "popularity", outputs(np.log1p(degree.prod(axis=1)), _by_paths(known, paths.Mix()))
    scores = known.paths.scores(items)
    types = known.data.types
    has_no_common_neighbours = known.is_two_sided and types is not None and len(types.relations) == 2
    for name, mix in (THREE_STEPS if has_no_common_neighbours else TWO_STEPS | THREE_STEPS).items():
        own = scores[:, mix.columns[0]] / degree[:, 1].clip(min=1) ** mix.degree_power
        yield name, outputs(own, _by_paths(known, mix))
    if known.repeats:
        memory = _memory(known)

        def recall(pairs: ndarray) -> ndarray:
            return memory[pairs[:, 0], pairs[:, 1]]

        yield "memory", outputs(recall(items), among_candidates(recall, known, SECONDS_PER_WALK / 100))


def _by_paths(known: Known, mix: paths.Mix) -> Ranker:
    def suggest(nodes: ndarray, top: int, taken: sp.csr_array) -> Suggestions:
        others = known.paths.best(nodes, top, mix, known.is_target, taken)
        return Suggestions(others, np.zeros(others.shape, np.float32))

    return Ranker(suggest, SECONDS_PER_WALK)


def _memory(known: Known) -> sp.csr_array:
    """How often and how lately each pair has been linked."""
    data = known.data
    is_link = link_rows(data)
    times = np.zeros(data.num_edges) if data.edge_time is None else data.edge_time
    weights = paths.recency(times[is_link], MEMORY_SHARE)
    return sp.csr_array((weights, tuple(data.edge_index[:, is_link])), (data.num_nodes,) * 2)
