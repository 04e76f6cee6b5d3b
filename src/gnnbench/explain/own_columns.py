"""How an item's own columns moved its prediction: each in turn gets the values that others have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.data.edges import pair_keys
from gnnbench.explain.cells import describe
from gnnbench.explain.changes import units, values_of, with_series_from, with_values_from
from gnnbench.explain.columns import Column, Group, grouped, user_columns
from gnnbench.explain.effect import NEGLIGIBLE, Effect
from gnnbench.explain.outcome import Outcome
from gnnbench.explain.search import strongest_members
from gnnbench.explain.sources import UserTables
from gnnbench.explain.subject import node_name

MAX_GROUPS = 40
MAX_DRAWS = 9
MAX_SINGLED_OUT = 6
FAR_QUANTILE = 0.1  # the search has one draw for each half, and that must not be the item's own value
SHOWN_STEPS = 3  # of a series


@dataclass(frozen=True)
class Cells:
    """Some columns, in the rows that belong to the item."""

    group: Group
    rows: ndarray
    suffix: str = ""  # says which end of a pair


def column_effects(outcome: Outcome, tables: UserTables, passes: int) -> tuple[list[Effect], list[str]]:
    """The effects, and notes on how they were measured."""
    data = outcome.probe.data
    columns = user_columns(data, outcome.probe.leaks)
    most_groups = passes // 2 if outcome.subject.is_pair else passes
    fits_singly = len(columns) <= min(most_groups, MAX_GROUPS)
    groups = grouped(columns, min(most_groups if fits_singly else most_groups // 2, MAX_GROUPS))
    all_cells = [cells for group in groups for cells in _cells_of(outcome, group)]
    has_series = outcome.probe.config.task.is_temporal
    passes_for_rows = passes if fits_singly else passes // 2
    draws = int(np.clip(passes_for_rows // max(len(all_cells) + has_series, 1), 1, MAX_DRAWS))

    def effect_of(cells: Cells) -> Effect:
        changed = (_with_other_values(data, cells, quantile, draw) for draw, quantile in enumerate(_quantiles(draws)))
        effects = list(map(outcome.lost_in, changed))
        value = describe(data, cells.group, cells.rows, tables)
        return _mean_effect(cells.group.name + cells.suffix, cells.group.kind, value, effects)

    effects = [effect_of(cells) for cells in all_cells]
    singled_out = _search(outcome, all_cells, effects, passes - draws * len(all_cells), draws)
    effects += [effect_of(cells) for cells in singled_out]
    if has_series:
        effects.append(_effect_of_past(outcome, draws))
    if fits_singly:
        return effects, []
    note = f"{len(columns):,} columns or features are too many to measure one by one, so some are grouped."
    return effects, [note + (" Those that halving the groups has found also count in them." if singled_out else "")]


def _cells_of(outcome: Outcome, group: Group) -> list[Cells]:
    """A column of the nodes has cells for each end of a pair. One of the edges has none if the item has no edge."""
    data, subject = outcome.probe.data, outcome.subject
    if group.owner == "node" and subject.is_pair:
        ends = np.unique(subject.nodes)
        return [Cells(group, np.array([node]), f" of {node_name(outcome.probe, node)}") for node in ends]
    if group.owner != "edge":
        return [Cells(group, subject.nodes)]
    if outcome.probe.config.task.labels_on == "edge":
        is_own = pair_keys(data.edge_index, data.num_nodes) == pair_keys(subject.nodes, data.num_nodes)
        if data.directed:
            is_own &= data.edge_index[0] == subject.nodes[0]
    else:
        is_own = np.isin(data.edge_index, subject.nodes).any(axis=0)
    return [Cells(group, np.flatnonzero(is_own))] if is_own.any() else []


def _with_other_values(data: Dataset, cells: Cells, quantile: float | None, seed: int) -> Dataset:
    """One unit gets the values at a `quantile`, or for None those most unlike its own. Several get random ones."""
    unit_of_row, row_of_unit = units(data, cells.group)
    own_units, own_unit_of_row = np.unique(unit_of_row[cells.rows], return_inverse=True)
    if len(own_units) == 1:
        values = values_of(data, cells.group)
        # Sorting by this puts numbers in order, and equal categories together.
        keys = values @ np.linspace(1, 2, values.shape[1])
        in_order = row_of_unit[np.argsort(keys[row_of_unit], kind="stable")]
        if quantile is None:
            is_low = keys[cells.rows[0]] < np.nan_to_num(keys).mean()
            quantile = 1 - FAR_QUANTILE if is_low else FAR_QUANTILE
        chosen = in_order[[int(quantile * len(in_order))]]
    else:
        chosen = np.random.default_rng(seed).choice(row_of_unit, len(own_units))
    donors = np.arange(len(unit_of_row))
    donors[cells.rows] = chosen[own_unit_of_row]
    return with_values_from(data, cells.group, donors)


def _quantiles(draws: int) -> ndarray:
    """Evenly spaced, so that few draws will do."""
    return (np.arange(draws) + 0.5) / draws


def _search(outcome: Outcome, all_cells: list[Cells], effects: list[Effect], passes: int, draws: int) -> list[Cells]:
    """Single columns that matter, in the groups. Some `passes` are kept for measuring them."""
    data = outcome.probe.data
    groups = []
    for cells, effect in zip(all_cells, effects, strict=True):
        if len(cells.group.columns) > 1:
            members = [replace(cells, group=Group([column])) for column in _worth_a_look(data, cells)]
            groups.append((members, abs(effect.effect)))
    if not groups:
        return []

    def strength_of(members: Sequence[Cells]) -> float:
        together = replace(members[0], group=Group([member.group.columns[0] for member in members]))
        return abs(outcome.lost_in(_with_other_values(data, together, quantile=None, seed=0)))

    most = int(np.clip(passes // (2 * draws), 1, MAX_SINGLED_OUT))
    floor = NEGLIGIBLE * max(abs(effect.effect) for effect in effects)
    return strongest_members(groups, strength_of, passes - most * draws, floor)[:most]


def _worth_a_look(data: Dataset, cells: Cells) -> Sequence[Column]:
    """Of sparse features, such as words, only those that the item has."""
    if cells.group.array != "x" or not isinstance(data.x, sp.csr_array):
        return cells.group.columns
    present = set(data.x[cells.rows].indices.tolist())
    return [column for column in cells.group.columns if not present.isdisjoint(column.positions)]


def _effect_of_past(outcome: Outcome, draws: int) -> Effect:
    """The node's last window gives way to earlier ones, from evenly spaced times."""
    data, subject = outcome.probe.data, outcome.subject
    assert data.series is not None
    [start] = subject.items
    steps = np.arange(start, len(data.series))
    shifts = np.ceil(_quantiles(draws) * start).astype(int)
    effects = [outcome.lost_in(with_series_from(data, steps, steps - shift, subject.nodes)) for shift in shifts]
    latest = ", ".join(f"{value:.4g}" for value in data.series[-SHOWN_STEPS:, subject.nodes[0]])
    return _mean_effect("its past values", "series", f"..., {latest}", effects)


def _mean_effect(name: str, kind: str, value: str, effects: list[float]) -> Effect:
    spread = np.std(effects, ddof=1) if len(effects) > 1 else np.nan
    return Effect(name, kind, value, float(np.mean(effects)), float(spread))
