"""Explain one prediction by the item's own columns and by its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnbench.explain.budget import passes_for
from gnnbench.explain.effect import Effect
from gnnbench.explain.neighbours import neighbour_effects
from gnnbench.explain.outcome import choose_outcome
from gnnbench.explain.own_columns import column_effects
from gnnbench.explain.probe import Probe
from gnnbench.explain.sources import UserTables
from gnnbench.explain.subject import find_subject
from gnnbench.pictures.effects import draw_effects
from gnnbench.predict.trained import Columns, Trained


@dataclass(frozen=True)
class Explanation:
    subject: str  # such as "node 17"
    predicted_class: str | None  # where each item has one class
    outcome: str  # what the effects are on, such as "probability of spam"
    value: float  # of the outcome
    of_columns: list[Effect]  # the strongest first, as is the next
    of_neighbours: list[Effect]
    notes: list[str]

    @property
    def title(self) -> str:
        value = f"{self.value:.5g}"
        subject = self.subject[0].upper() + self.subject[1:]
        if self.predicted_class is None:
            return f"{subject}: the {self.outcome} is {value}"
        return f"{subject} is predicted as {self.predicted_class}: the {self.outcome} is {value}"

    def columns(self) -> Columns:
        effects = self.of_columns + self.of_neighbours
        return {
            "name": np.array([effect.name for effect in effects], object),
            "kind": np.array([effect.kind for effect in effects], object),
            "value": np.array([effect.value for effect in effects], object),
            "effect": np.array([effect.effect for effect in effects]),
            "spread": np.array([effect.spread for effect in effects]),
        }

    def draw(self, path: Path | str) -> None:
        draw_effects(self.of_columns, self.of_neighbours, self.title, self.outcome, Path(path))


def explain_prediction(
    trained: Trained, ids: object | Sequence[object], target: str | None = None, passes: int | None = None
) -> Explanation:
    """For the first of the runs. `ids` is the id of a node or a graph, or a pair of ids for an edge or a link.

    `target` names the class, target column or step ahead to explain. `passes` is as for `rank`.
    """
    probe = Probe(trained, trained.seeds[0])
    listed = ids if isinstance(ids, list | tuple | np.ndarray) else [ids]
    subject = find_subject(probe, [str(one) for one in listed])
    if probe.config.task.holds_out_links:
        probe.use_every_link_unless_linked(subject.nodes)
    passes = passes_for(probe, num_items=1, asked=passes)
    outcome = choose_outcome(probe, subject, None if target is None else str(target))
    of_columns, column_notes = column_effects(outcome, UserTables(trained), passes // 2)
    strongest = max((abs(effect.effect) for effect in of_columns), default=0)
    of_neighbours, neighbour_notes = neighbour_effects(outcome, trained.data.labels, passes // 2, strongest)

    notes = column_notes + neighbour_notes
    if len(trained.seeds) > 1:
        notes.append(f"This is the run with seed {probe.seed}, and `predict` averages {len(trained.seeds)} runs.")
    return Explanation(
        subject=subject.name,
        predicted_class=outcome.predicted_class,
        outcome=outcome.name,
        value=outcome.value,
        of_columns=_strongest_first(of_columns),
        of_neighbours=_strongest_first(of_neighbours),
        notes=notes,
    )


def _strongest_first(effects: list[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: -abs(effect.effect))
