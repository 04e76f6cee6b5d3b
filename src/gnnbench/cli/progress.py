"""Progress bars on a terminal, and plain lines in a pipe."""

from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn
from rich.table import Column

from gnnbench.runs.files import read_json
from gnnbench.runs.messages import Epoch, Finished, Message, RunId, VerdictNote


class Display:
    """A listener that shows the messages of `num_runs` runs."""

    def __init__(self, root: Path, num_runs: int) -> None:
        self.root = root
        self.num_runs = num_runs
        self.num_finished = 0
        self.console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.has_bars = self.console.is_terminal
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
            disable=not self.has_bars,
        )
        self.overall_bar = self.bars.add_task("runs", total=num_runs, text="", visible=num_runs > 1)
        self.bar_of_run: dict[RunId, TaskID] = {}
        self.notes_shown: set[str] = set()

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.has_bars:
            self.bars.stop()

    def __call__(self, message: Message) -> None:
        if isinstance(message, VerdictNote):
            return
        if isinstance(message, Epoch):
            self._show_epoch(message)
        elif isinstance(message, Finished):
            self._show_finished(message)
        elif message.text not in self.notes_shown:  # every worker says the same about the data
            self.notes_shown.add(message.text)
            self.console.print(message.text)

    def _show_epoch(self, message: Epoch) -> None:
        run = message.run
        if run not in self.bar_of_run:
            self.bar_of_run[run] = self.bars.add_task(self._name(run), total=message.max_epochs, text="")
        self.bars.update(self.bar_of_run[run], completed=message.epoch, text=message.text, refresh=True)
        if not self.has_bars and self.num_runs == 1 and message.is_milestone:
            self.console.print(f"epoch {message.epoch}/{message.max_epochs}  {message.text}")

    def _show_finished(self, message: Finished) -> None:
        self.num_finished += 1
        if message.run in self.bar_of_run:
            self.bars.remove_task(self.bar_of_run.pop(message.run))
        self.bars.update(self.overall_bar, completed=self.num_finished, refresh=True)
        if self.num_runs > 1 and (message.error or not self.has_bars):
            self.console.print(f"[{self.num_finished}/{self.num_runs}] {self._name(message.run)}: {_outcome(message)}")

    def _name(self, run: RunId) -> str:
        if run.job.path == self.root:
            return f"seed {run.seed}"
        return f"{run.job.path.name} seed {run.seed}"


def _outcome(message: Finished) -> str:
    if message.error:
        return "failed"
    saved = read_json(message.run.folder.path / "run.json")
    metric = saved["metric"]
    score = saved["run"]["val"][metric]
    return f"val {metric} undefined" if score is None else f"val {metric} {score:.4f}"
