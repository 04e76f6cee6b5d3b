"""What the file reader is asked for, checked before any file is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gnnbench.data.file_settings import IN_MEMORY, FileSettings
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.settings import Needs
from gnnbench.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Request:
    """The user's settings, the task's needs, and the encoding to follow."""

    settings: FileSettings
    needs: Needs
    saved: Encoding  # that of the training files; empty when it is to be fitted
    frames: Mapping[str, Any] = field(default_factory=dict)  # data frames or a NetworkX graph, in place of files

    def __post_init__(self) -> None:
        self._check_frames()
        self._check_settings_fit_task()
        if self.needs.labels_on is not None and not self.saved:
            self._check_target()

    @property
    def has_events(self) -> bool:
        """Whether `dataset.time` says when nodes or edges came to be. In a series it names the steps."""
        return self.settings.time is not None and not self.needs.series and not self.needs.is_format_1

    def _check_frames(self) -> None:
        for key, name in self.settings.given.items():
            if name == IN_MEMORY and key not in self.frames:
                raise UserError(
                    f"dataset.{key} came from Python, and a run folder does not hold it. "
                    f"Pass it again, as in run.predict({key}=...), or name a file with dataset.{key}=FILE."
                )

    def _check_settings_fit_task(self) -> None:
        settings = self.settings
        needs = self.needs
        labels_graphs = needs.labels_on == "graph"
        if settings.has_series != needs.series:
            raise UserError("task=forecast and dataset.series=FILE go together: give both or neither.")
        if labels_graphs and settings.graph_id is None and settings.smiles is None:
            raise UserError("task=graph needs dataset.graph_id=COLUMN, which says what graph each row belongs to.")
        if settings.graph_id is not None and needs.labels_on not in ("graph", "node"):
            raise UserError("dataset.graph_id makes a set of graphs, which is for task=graph or task=node.")
        if settings.graphs is not None and not labels_graphs:
            raise UserError("dataset.graphs holds the labels of whole graphs, so it needs task=graph.")
        if self.has_events and (settings.graph_id is not None or settings.smiles is not None):
            raise UserError("dataset.time is for one graph or a series, and not for a set of graphs.")
        if self.has_events and settings.repeated_edges == "sum":
            raise UserError("dataset.repeated_edges=sum would add later rows to earlier ones (dataset.time).")
        if settings.invalid_smiles is not None and settings.smiles is None:
            raise UserError("dataset.invalid_smiles is for a table of molecules, so it needs dataset.smiles.")
        for key in settings.sheets or {}:
            is_workbook = key in settings.paths and settings.paths[key].suffix.lower() in WORKBOOK_SUFFIXES
            if not is_workbook and not self.saved:
                raise UserError(f"dataset.sheets names a sheet for {key}, but dataset.{key} is no workbook.")
        if settings.split is not None and needs.series:
            raise UserError(f"task={needs.task_name} makes its own split, so it cannot take dataset.split.")

    def _check_target(self) -> None:
        if not self.settings.has_labels:
            raise UserError("Name the column to predict with dataset.target=COLUMN, or use task=link.")
        has_only_edge_table = self.settings.given.keys().isdisjoint(("nodes", "graph", "graphs"))
        if has_only_edge_table and self.settings.tables is None and self.needs.labels_on != "edge":
            key = "graphs" if self.needs.labels_on == "graph" else "nodes"
            raise UserError(f"Give the table that holds the target as dataset.{key}=FILE, or use task=edge.")
