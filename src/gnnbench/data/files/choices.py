"""What a data set remembers of how it was read, for the steps that come after the reader."""

from dataclasses import replace

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import matching


def with_choices(data: Dataset, encoding: Encoding, request: Request) -> Dataset:
    """Add the encoding, and the features about which the settings say something."""
    settings = request.settings
    features = list(dict.fromkeys((data.x_names or []) + (data.edge_attr_names or [])))
    typed = [name for names in settings.typed_columns.values() for name in names]
    # Only a name in full counts, as a pattern may have caught a copy of the target by accident.
    full_names = [name for name in settings.chosen_columns + typed if "*" not in name]
    requested = _matching(features, full_names)
    if settings.weight is not None:
        requested.append(str(settings.weight))
    plain = None if request.needs.is_format_1 else tuple(_matching(features, settings.typed_columns["numbers"]))
    return replace(
        data, requested_features=tuple(requested), plain_features=plain, encoding=dict(request.saved or encoding)
    )


def _matching(features: list[str], names: list[str]) -> list[str]:
    """In a typed graph, a feature's name follows that of its table."""
    return matching(features, [*names, *(f"*.{name}" for name in names)])
