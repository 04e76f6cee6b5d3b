"""The one number of a prediction that is explained: a probability, or a value in the user's units."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.errors import UserError, did_you_mean
from gnnbench.explain.probe import Probe
from gnnbench.explain.subject import Subject
from gnnbench.links.chances import chances
from gnnbench.predict.trained import decoded

ROUNDING = 1e-6  # of a prediction; the order of the edges alone moves it by less


@dataclass(frozen=True)
class Outcome:
    probe: Probe
    subject: Subject
    name: str  # such as "probability of spam"
    output: int  # its position among the item's outputs
    value: float
    predicted_class: str | None  # the likeliest, which need not be the one explained

    def lost_in(self, data: Dataset) -> float:
        """How much lower it is on changed `data`: the effect of whatever the change has taken away."""
        effect = self.value - float(_predicted(self.probe, self.subject, data)[self.output])
        return 0.0 if abs(effect) <= ROUNDING * abs(self.value) else effect


def choose_outcome(probe: Probe, subject: Subject, target: str | None) -> Outcome:
    """`target` names a class, a target column or a step ahead. By default it is the likeliest, or the first."""
    predicted = _predicted(probe, subject, probe.data)
    labels = probe.data.labels if probe.config.task.labels_on else None
    if labels is not None:
        names = labels.names
    elif probe.config.task.is_temporal:
        names = [str(step + 1) for step in range(len(predicted))]
    else:
        names = ["a link"]
    is_probability = labels.kind != "values" if labels is not None else not probe.config.task.is_temporal

    likeliest = int(predicted.argmax())
    if target is None:
        output = likeliest if is_probability else 0
    elif target in names:
        output = names.index(target)
    else:
        hint = did_you_mean(target, names) or f" It has, for one, '{names[0]}'."
        raise UserError(f"This run predicts no class, target or step '{target}'.{hint}")

    value = float(predicted[output])
    if is_probability:
        name = f"probability of {_class_name(probe, labels, names[output])}"
    else:
        name = f"predicted {names[output]}" if labels is not None else f"forecast for step {names[output]}"
    predicted_class = names[likeliest] if labels is not None and labels.kind == "classes" else None
    return Outcome(probe, subject, name, output, value, predicted_class)


def _class_name(probe: Probe, labels: Labels | None, name: str) -> str:
    """With its column, where that is known, since a class may be called just 1 or True."""
    if labels is None or labels.kind != "classes":
        return name
    columns = probe.data.encoding.get("target", {}).get("columns", [])
    return f"{columns[0]} = {name}" if len(columns) == 1 else f"class {name}"


def _predicted(probe: Probe, subject: Subject, data: Dataset) -> ndarray:
    method = probe.method(data)
    if curve := method.task.fitted.values.get("chances"):
        return chances(method.predict(subject.items)[0].astype(np.float64), curve)
    [row] = decoded(method, subject.items)
    if probe.config.task.is_temporal:  # it holds every node's steps ahead
        return np.reshape(row, (data.num_nodes, -1))[subject.nodes[0]]
    return row
