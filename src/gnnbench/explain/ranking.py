"""Rank the user's columns and the edges by how far the validation score falls without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.explain.budget import passes_for
from gnnbench.explain.changes import shuffled, with_series_from
from gnnbench.explain.columns import Column, Group, grouped, user_columns
from gnnbench.explain.falls import Change, Fall, Validation, measure
from gnnbench.explain.probe import Probe
from gnnbench.explain.rewiring import rewired, with_nodes_moved
from gnnbench.explain.search import strongest_members
from gnnbench.explain.sources import UserTables
from gnnbench.pictures.effects import draw_falls
from gnnbench.predict.trained import Columns, Trained

MAX_GROUPS = 60
MAX_REPEATS = 5  # or one for each run, if there are more runs
MAX_SINGLED_OUT = 5

REWIRED = "who links to whom"
MOVED = "who links to whom, and degrees"
PAST = "the past values"


@dataclass(frozen=True)
class Ranking:
    metric: str
    lower_is_better: bool
    score: float  # on the unchanged validation items, as a mean over the `seeds`
    seeds: list[int]
    falls: list[Fall]  # the largest first
    left_out: dict[str, str]  # the columns that the model never got, each with the reason
    notes: list[str]

    @property
    def title(self) -> str:
        runs = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"mean of {len(self.seeds)} runs"
        score = f"{self.score:,.0f}" if abs(self.score) >= 1000 else f"{self.score:.4g}"
        return f"Validation {self.metric}: {score} ({runs})"

    @property
    def measure(self) -> str:
        return f"{'rise' if self.lower_is_better else 'fall'} in {self.metric}"

    def columns(self) -> Columns:
        """The table, with a last row for each column that was left out."""
        gaps = [np.nan] * len(self.left_out)
        return {
            "name": np.array([fall.name for fall in self.falls] + list(self.left_out), object),
            "kind": np.array([fall.kind for fall in self.falls] + ["column"] * len(gaps), object),
            "fall": np.array([fall.mean for fall in self.falls] + gaps),
            "spread": np.array([fall.spread for fall in self.falls] + gaps),
            "margin": np.array([fall.margin for fall in self.falls] + gaps),
            "verdict": np.array(
                [fall.verdict for fall in self.falls] + [f"left out ({why})" for why in self.left_out.values()], object
            ),
        }

    def draw(self, path: Path | str) -> None:
        draw_falls(self.falls, self.title, self.measure, Path(path))


def rank(trained: Trained, passes: int | None = None) -> Ranking:
    """`passes` is about how often the model may be loaded and asked. By default it follows from the sizes."""
    first = Probe(trained, trained.seeds[0])
    passes = passes_for(first, len(first.task.examples["val"].y), passes)
    columns = user_columns(first.data, first.leaks)
    others = _changes_beyond_columns(first)

    # Before columns are grouped, repeats are given up. Where they must be grouped, half of the passes search them.
    fits_singly = len(columns) <= min(passes - len(others) - 1, MAX_GROUPS)
    passes_for_rows = passes if fits_singly else passes // 2
    groups = grouped(columns, min(passes_for_rows - len(others) - 1, MAX_GROUPS))
    affordable_repeats = passes_for_rows // (len(groups) + len(others) + 1)
    repeats = int(np.clip(affordable_repeats, 1, max(MAX_REPEATS, len(trained.seeds))))
    probes = [first, *(Probe(trained, seed) for seed in trained.seeds[1:repeats])]
    runs = [Validation(probe) for probe in probes]
    repeats -= repeats % len(runs)  # so that every run counts the same

    def of_group(group: Group) -> Fall:
        return measure(group.name, group.kind, partial(_shuffled, group), runs, repeats)

    of_groups = [of_group(group) for group in groups]
    passes_left = passes - len(runs) - repeats * (len(groups) + len(others))
    singled_out = _search(groups, of_groups, runs[0], passes_left, repeats)
    falls = [
        *of_groups,
        *(of_group(Group([column])) for column in singled_out),
        *(measure(name, kind, change, runs, repeats) for name, kind, change in others),
    ]
    return Ranking(
        metric=first.task.metric,
        lower_is_better=first.task.lower_is_better,
        score=float(np.mean([run.score for run in runs])),
        seeds=[probe.seed for probe in probes],
        falls=sorted(falls, key=lambda fall: -fall.mean),
        left_out={leak["name"]: leak["reason"] for leak in first.leaks} | UserTables(trained).unread_columns(),
        notes=_notes(groups, singled_out, repeats, len(runs), len(trained.seeds)),
    )


def _changes_beyond_columns(probe: Probe) -> list[tuple[str, str, Change]]:
    """Each with its name and kind."""
    changes: list[tuple[str, str, Change]] = []
    if probe.data.num_edges:
        changes.append((REWIRED, "edges", lambda probe, rng: rewired(probe.data, rng)))
    if probe.data.num_edges and probe.config.task.labels_on != "graph":  # a whole graph would keep its degrees
        changes.append((MOVED, "edges", lambda probe, rng: with_nodes_moved(probe.data, rng)))
    if probe.config.task.is_temporal:
        changes.append((PAST, "series", _with_past_of_other_times))
    return changes


def _shuffled(group: Group, probe: Probe, rng: np.random.Generator) -> Dataset:
    return shuffled(probe.data, group, rng)


def _with_past_of_other_times(probe: Probe, rng: np.random.Generator) -> Dataset:
    """Shift the series in a circle, up to the last validation window. Each node keeps its level."""
    steps = np.arange(probe.task.examples["val"].items.max() + probe.window)
    shift = rng.integers(len(steps) // 4, 3 * len(steps) // 4 + 1)
    return with_series_from(probe.data, steps, np.roll(steps, shift), np.arange(probe.data.num_nodes))


def _search(groups: list[Group], falls: list[Fall], run: Validation, passes: int, repeats: int) -> list[Column]:
    """Columns that matter by themselves, in the groups that help. Some `passes` are kept for measuring them."""
    helpful = [
        (group, fall)
        for group, fall in zip(groups, falls, strict=True)
        if len(group.columns) > 1 and fall.verdict == "helps"
    ]
    if not helpful:
        return []
    most = int(np.clip(passes // (4 * repeats), 1, MAX_SINGLED_OUT))

    def fall_of(columns: Sequence[Column]) -> float:
        return run.falls(partial(_shuffled, Group(columns)), repeat=0)[0]

    floor = min(fall.margin for _, fall in helpful) / 2
    with_falls = [(group.columns, fall.mean) for group, fall in helpful]
    return strongest_members(with_falls, fall_of, passes - most * repeats, floor)[:most]


def _notes(groups: list[Group], singled_out: list[Column], repeats: int, num_runs: int, all_runs: int) -> list[str]:
    notes = []
    num_grouped = sum(len(group.columns) for group in groups if len(group.columns) > 1)
    if num_grouped:
        notes.append(f"{num_grouped:,} columns or features are too many to measure one by one, so they are grouped.")
    if singled_out:
        names = ", ".join(column.name for column in singled_out)
        notes.append(f"Found by halving the groups, and also counted in them: {names}.")
    if repeats == 1:
        notes.append("Each row was measured once, so it has no spread. More passes would repeat it.")
    else:
        notes.append(f"Each row is the mean of {repeats} repeats, and the spread is their standard deviation.")
    if num_runs < all_runs:
        notes.append(f"The passes were enough for {num_runs} of the {all_runs} runs.")
    return notes
