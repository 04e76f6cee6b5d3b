"""Progress bars on a terminal, and plain lines in a pipe."""

from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn
from rich.table import Column

from gnnbench.runs.folder import read_json
from gnnbench.runs.messages import Epoch, Finished, Note, Unit


class Display:
    def __init__(self, root: Path, total: int) -> None:
        self.root, self.total, self.done = root, total, 0
        self.console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.bars = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=36)),
            BarColumn(20),
            MofNCompleteColumn(),
            TextColumn("{task.fields[text]}", markup=False),
            console=self.console,
            auto_refresh=False,  # its thread would make forking unsafe
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self.console.is_terminal,
        )
        self.overall = self.bars.add_task("runs", total=total, text="", visible=total > 1)
        self.rows: dict[Unit, TaskID] = {}
        self.notes: set[str] = set()

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: Any) -> None:
        if not self.bars.disable:
            self.bars.stop()

    def __call__(self, message: Epoch | Note | Finished) -> None:
        if isinstance(message, Epoch):
            self._epoch(message)
        elif isinstance(message, Finished):
            self._finished(message)
        elif message.text not in self.notes:  # every worker says the same about the data
            self.notes.add(message.text)
            self.console.print(message.text)

    def _epoch(self, message: Epoch) -> None:
        if message.unit not in self.rows:
            self.rows[message.unit] = self.bars.add_task(self._name(message.unit), total=message.epochs, text="")
        self.bars.update(self.rows[message.unit], completed=message.epoch, text=message.text, refresh=True)
        if self.bars.disable and self.total == 1 and message.milestone:
            self.console.print(f"epoch {message.epoch}/{message.epochs}  {message.text}")

    def _finished(self, message: Finished) -> None:
        self.done += 1
        if message.unit in self.rows:
            self.bars.remove_task(self.rows.pop(message.unit))
        self.bars.update(self.overall, completed=self.done, refresh=True)
        if self.total > 1 and (self.bars.disable or message.error):
            self.console.print(f"[{self.done}/{self.total}] {self._name(message.unit)}: {_outcome(message)}")

    def _name(self, unit: Unit) -> str:
        return f"seed {unit.seed}" if unit.job.path == self.root else f"{unit.job.path.name} seed {unit.seed}"


def _outcome(message: Finished) -> str:
    if message.error:
        return "failed"
    record = read_json(message.unit.job.run(message.unit.seed).path / "run.json")
    score = record["run"]["val"][record["metric"]]
    return f"val {record['metric']} {'undefined' if score is None else f'{score:.4f}'}"
