"""Apply the chosen split to a problem's items, and see to it that no label crosses from one part to another."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.errors import UserError
from gnnbench.tasks import splits
from gnnbench.tasks.settings import (
    AutoSettings,
    KFoldSettings,
    PerClassSettings,
    PublicSettings,
    RandomSettings,
    ScaffoldSettings,
    SplitSettings,
)
from gnnbench.tasks.splits import Parts

log = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.2  # of the training items, for each part that the data's own split lacks
MIN_DISTINCT_ITEMS = 20  # fewer cannot fill three parts

Draw = Callable[[ndarray], Parts]  # from the items' strata


@dataclass(frozen=True)
class Items:
    """The M things to be split."""

    noun: str  # for messages, such as "labelled nodes"
    strata: ndarray  # int64 [M]: the class, or 0 where there are no classes; -1 for an item with no label
    given: ndarray | None = None  # int8 [S, M]: the data's own splits
    y: ndarray | None = None
    graphs: ndarray | None = None  # [M]: each item's graph, where whole graphs are to be held out
    copy_keys: Callable[[], ndarray | None] = lambda: None  # [M], equal for copies
    smiles: ndarray | None = None  # [M], where the items are molecules
    data: Dataset | None = None  # for a user's split, as is the next
    pairs: ndarray | None = None  # [2, M]: the ends of edges or links


def divide(items: Items, settings: SplitSettings, seed: int, own_split: Callable[..., Parts] | None = None) -> Parts:
    """The positions of the training, validation and test items."""
    split = own_split or settings.factory()
    is_auto = isinstance(settings, AutoSettings)
    is_given = isinstance(settings, PublicSettings) or (is_auto and items.given is not None)
    is_drawn = isinstance(settings, RandomSettings | PerClassSettings | KFoldSettings) and not is_given
    if is_given:
        parts = _completed(split(items.strata, items.given, seed), items, settings, seed)
    elif isinstance(settings, ScaffoldSettings):  # copies share their scaffold, and so stay together
        strata = _without_placeholders(items) if settings.safeguards else items.strata
        parts = split(strata, items.smiles, seed)
    elif is_drawn and settings.safeguards and not isinstance(settings, PerClassSettings):
        parts = _draw_safely(lambda strata: split(strata, None, seed), _without_placeholders(items), items)
    elif is_drawn and settings.safeguards:
        parts = _copies_together(lambda strata: split(strata, None, seed), _without_placeholders(items), items)
    else:
        parts = _checked(split(items.strata, items.given, seed), items)
    for name, part in zip(SPLITS, parts, strict=True):
        if not len(part):
            remedy = " That is the data's own split; split=random draws another." if is_given else ""
            raise UserError(f"The split leaves no {name} items among {np.sum(items.strata >= 0)} {items.noun}.{remedy}")
    return parts


def _completed(parts: Parts, items: Items, settings: SplitSettings, seed: int) -> Parts:
    """Where the data's own split has no validation or no test items, draw them from its training items."""
    train, val, test = parts
    if len(val) and len(test):
        return parts
    missing = [name for name, part in (("val", val), ("test", test)) if not len(part)]
    shares = {"val": 0.0, "test": 0.0} | {name: getattr(settings, name, HELD_OUT_SHARE) for name in missing}
    log.info(
        "The data's own split has no labelled %s items, so they are drawn from its %d training items.",
        " or ".join(missing),
        len(train),
    )
    if outside := np.count_nonzero(items.strata >= 0) - sum(map(len, parts)):
        log.info("%d labels are outside that split, and count as unknown. split=random would use them.", outside)

    def draw(strata: ndarray) -> Parts:
        return splits.stratified(strata, seed, shares["val"], shares["test"])

    strata = _only(train, items.strata)
    train, drawn_val, drawn_test = _draw_safely(draw, strata, items) if settings.safeguards else draw(strata)
    return train, np.union1d(val, drawn_val), np.union1d(test, drawn_test)


def _without_placeholders(items: Items) -> ndarray:
    """The strata. One label repeated on all the items outside the data's own split stands for "unknown"."""
    if items.given is None or items.y is None:
        return items.strata
    outside = (items.given < 0).all(axis=0) & (items.strata >= 0)
    labels = items.y[outside]
    if len(labels) < 2 or (labels != labels[0]).any():
        return items.strata
    log.info("The %d labels outside the data's own split are all the same, so they count as unknown.", len(labels))
    return np.where(outside, -1, items.strata)


def _draw_safely(draw: Draw, strata: ndarray, items: Items) -> Parts:
    labelled = np.flatnonzero(strata >= 0)
    if items.graphs is None:
        return _copies_together(draw, strata, items)
    graphs, graph_of_item = np.unique(items.graphs[labelled], return_inverse=True)
    if len(graphs) < len(SPLITS):
        log.info("The labels are on %d graph(s), too few to hold whole ones out, so nodes are split.", len(graphs))
        return draw(strata)
    log.info("The labels are on the nodes of %d graphs, so whole graphs are held out.", len(graphs))
    graph_parts = draw(np.zeros(len(graphs), np.int64))
    train, val, test = (labelled[np.isin(graph_of_item, part)] for part in graph_parts)
    return train, val, test


def _copies_together(draw: Draw, strata: ndarray, items: Items) -> Parts:
    """Split the first of each set of copies, and let the others follow it."""
    keys = items.copy_keys()
    if keys is None:
        return draw(strata)
    labelled = np.flatnonzero(strata >= 0)
    _, firsts, group = np.unique(keys[labelled], return_index=True, return_inverse=True)
    if len(firsts) == len(labelled):
        return draw(strata)
    if len(firsts) < MIN_DISTINCT_ITEMS:
        log.warning(
            "Only %d of the %d %s differ. That is too few to keep copies on one side of the split, "
            "so the scores show what the model remembers.",
            len(firsts),
            len(labelled),
            items.noun,
        )
        return draw(strata)
    log.info("%d %s repeat another, and stay on its side of the split.", len(labelled) - len(firsts), items.noun)
    first_copy = labelled[firsts[group]]
    train, val, test = (labelled[np.isin(first_copy, part)] for part in draw(_only(first_copy, strata)))
    return train, val, test


def _only(chosen: ndarray, strata: ndarray) -> ndarray:
    """The strata, with every item but the chosen ones marked as having no label."""
    restricted = np.full_like(strata, -1)
    restricted[chosen] = strata[chosen]
    return restricted


def _checked(parts: Parts, items: Items) -> Parts:
    """A split that a user's function made, as positions. It may give masks, lists or tensors."""
    arrays = [np.asarray(part) for part in parts]
    train, val, test = (np.flatnonzero(part) if part.dtype == bool else part.astype(np.int64) for part in arrays)
    named = dict(zip(SPLITS, (train, val, test), strict=True))
    labelled = np.flatnonzero(items.strata >= 0)
    for name, part in named.items():
        if not np.isin(part, labelled).all():
            raise UserError(f"The split's {name} part names items that are not among the {items.noun}.")
    for first, second in combinations(SPLITS, 2):
        if np.isin(named[first], named[second]).any():
            raise UserError(f"The split's {first} and {second} parts overlap, so the scores would not be honest.")
    return train, val, test
