"""Results in the caller's kind of frame, with ids and classes as the objects that the caller gave."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from gnnbench.data.files.reading.frames import named_columns, series_table, side_by_side
from gnnbench.data.files.words import IDS, fold
from gnnbench.predict.trained import Columns, Trained

Places = Sequence[tuple[str, object]]  # each the key of a frame, and the name of a column in it


def as_given(columns: Columns, trained: Trained, frames: Mapping[str, Any], earlier: Mapping[str, Any]) -> Any:
    """`frames` were read for these columns. `earlier` are those of training, which may alone hold the target."""
    tables = {key: frame for key, frame in frames.items() if key != "graph"}
    if "graph" in frames:
        columns = _with_graphs_objects(columns, trained, [frames["graph"], earlier.get("graph")])
    if not tables:
        return columns
    backend = nw.from_native(next(iter(tables.values()))).implementation
    places = _places(trained)
    series = {}
    for name, values in columns.items():
        if values.dtype.kind not in "OU":
            series[name] = nw.new_series(name, values, backend=backend)
            continue
        original = None
        for given in (tables, earlier):
            if original is None:
                original = _original_values(values, _columns_at(places.get(name, []), given, backend))
        series[name] = _plain_series(values, backend) if original is None else original
    return side_by_side(series).to_native()


def _places(trained: Trained) -> dict[str, Places]:
    """Return, for each column of a result, the columns of the input that its values come from."""
    encoding = trained.given.encoding
    graph_id = getattr(trained.config.dataset, "graph_id", None)
    of_nodes = [("nodes", encoding.get("id")), *(("edges", name) for name in encoding.get("ends", []))]
    of_graphs = [(key, graph_id) for key in ("graphs", "nodes", "edges")]
    of_graphs += [("graphs", name) for name in (encoding.get("id"), *IDS)]
    of_classes = [(key, name) for key in ("nodes", "edges", "graphs") for name in _class_columns(trained)]
    return {
        "id": of_graphs if trained.config.task.labels_on == "graph" else of_nodes,
        "other_id": of_nodes,
        "graph_id": of_graphs,
        "prediction": of_classes,
        "label": of_classes,
    }


def _class_columns(trained: Trained) -> list[str]:
    target = trained.given.encoding.get("target")
    return target["columns"] if target and target["kind"] == "classes" else []


def _columns_at(places: Places, frames: Mapping[str, Any], backend: nw.Implementation) -> list[nw.Series[Any]]:
    found = []
    for key, wanted in places:
        if key in frames and wanted is not None:
            columns = named_columns(frames[key], key).items()
            found += [series for name, series in columns if fold(name) == fold(str(wanted))]
    return [series for series in found if series.implementation == backend]


def _original_values(texts: np.ndarray, sources: list[nw.Series[Any]]) -> nw.Series[Any] | None:
    """Return the values that read as `texts`, in their own dtype, or None if the sources lack any. "" is null."""
    position: dict[str, int] = {}
    parts: list[nw.DataFrame[Any]] = []
    cells = [text.strip() for text in texts.tolist()]
    wanted = set(cells) - {""}
    for source in sources:
        if source.to_native().dtype != sources[0].to_native().dtype:
            continue
        values = nw.maybe_reset_index(source.drop_nulls())
        spellings = series_table("", {"": values}).text(0).tolist()
        start = sum(map(len, parts))
        position = dict(zip(spellings, range(start, start + len(values)), strict=True)) | position
        parts.append(values.alias("value").to_frame())
        if position and wanted <= position.keys():
            gathered = nw.concat(parts)[[position.get(cell, 0) for cell in cells]]
            return _with_nulls(nw.maybe_reset_index(gathered)["value"], texts == "")
    return None


def _plain_series(values: np.ndarray, backend: Any) -> nw.Series[Any]:
    cells = [None if cell == "" else cell for cell in values.tolist()]
    return nw.new_series("", cells, backend=backend)


def _with_nulls(series: nw.Series[Any], is_null: np.ndarray) -> nw.Series[Any]:
    if not is_null.any():
        return series
    frame = series.to_frame().with_columns(nw.new_series("known", ~is_null, backend=series.implementation))
    return frame.select(nw.when(nw.col("known")).then(nw.col("value")))["value"]


def _with_graphs_objects(columns: Columns, trained: Trained, graphs: list[Any]) -> Columns:
    """The nodes of a NetworkX graph may be any objects, and its classes too."""
    graph = graphs[0]
    nodes = {str(node).strip(): node for node in graph}
    classes: dict[str, object] = {}
    wanted = set(map(fold, _class_columns(trained)))
    for source in filter(None, graphs):
        for *_, attributes in [*source.nodes(data=True), *source.edges(data=True)]:
            classes |= {str(value).strip(): value for name, value in attributes.items() if fold(str(name)) in wanted}
    objects = {"id": nodes, "other_id": nodes, "prediction": classes, "label": classes}
    return {name: _looked_up(values, objects.get(name)) for name, values in columns.items()}


def _looked_up(texts: np.ndarray, objects: Mapping[str, object] | None) -> np.ndarray:
    if not objects:
        return texts
    values = [objects.get(text.strip(), text or None) for text in texts.tolist()]
    are_numbers = len(set(map(type, values))) == 1 and isinstance(values[0], int | float | np.number | np.bool_)
    return np.array(values) if are_numbers else np.fromiter(values, object, len(values))
