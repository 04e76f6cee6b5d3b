"""Build a user's metric from its settings, in whichever convention it was written."""

import inspect
import re
from typing import Literal

import torch
from numpy import ndarray

from gnnbench.errors import UserError
from gnnbench.own_code import build_callable, open_parameters
from gnnbench.tasks.own_metric import OwnMetric
from gnnbench.tasks.settings import MetricSettings

NAME_OF_LABELS = re.compile(r"y|y1|labels?|targets?|truth|(\w+_)?true(_\w+)?")


def own_metric(name: str, settings: MetricSettings) -> OwnMetric:
    """The names of its first two parameters say which takes the labels, and what the other takes."""
    function = build_callable(settings.code)
    parameters = list(open_parameters(function).values())[:2]
    labels_come_first = bool(parameters and NAME_OF_LABELS.fullmatch(parameters[0].name))
    of_predictions = parameters[1:] if labels_come_first else parameters[:1]
    input_kind = settings.input or _input_named(of_predictions[0].name if of_predictions else "")
    takes_tensors = _takes_tensors(function, settings, parameters)
    is_from_sklearn = str(settings.target_name).startswith("sklearn.")
    if isinstance(function, torch.nn.Module):
        function.eval()

    @torch.no_grad()
    def score(predicted: ndarray, y: ndarray) -> float:
        if is_from_sklearn and y.ndim == 1 and predicted.shape[1:] == (2,):  # it wants the second class's alone
            predicted = predicted[:, 1] if input_kind == "probabilities" else predicted[:, 1] - predicted[:, 0]
        arrays = (y, predicted) if labels_come_first else (predicted, y)
        try:
            return float(function(*(_tensor(array) if takes_tensors else array.copy() for array in arrays)))
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            raise UserError(
                f"The metric {settings.target_name} failed: {type(error).__name__}: {error}\nIt must return one "
                f"number. It was given {'tensors' if takes_tensors else 'NumPy arrays'} of the shapes "
                f"{list(arrays[0].shape)} and {list(arrays[1].shape)}. For others, set +own_metric.{name}.tensors, "
                f"or +own_metric.{name}.input to classes, probabilities or logits."
            ) from error

    return OwnMetric(score, input_kind, settings.per_column, bool(settings.lower_is_better))


def _input_named(parameter: str) -> Literal["classes", "probabilities", "logits"]:
    if "prob" in parameter or "score" in parameter:
        return "probabilities"
    return "logits" if parameter in ("logits", "outputs", "out") else "classes"


def _takes_tensors(function: object, settings: MetricSettings, parameters: list[inspect.Parameter]) -> bool:
    if settings.tensors is not None:
        return settings.tensors
    is_annotated = any("Tensor" in str(parameter.annotation) for parameter in parameters)
    return is_annotated or isinstance(function, torch.nn.Module) or str(settings.target_name).startswith("torch")


def _tensor(array: ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None)
