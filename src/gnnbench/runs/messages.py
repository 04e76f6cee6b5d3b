"""What a run under way tells the process that shows its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gnnbench.runs.folder import JobFolder, RunFolder


@dataclass(frozen=True)
class RunId:
    """One run: a job with one of its seeds."""

    job: JobFolder
    seed: int

    @property
    def folder(self) -> RunFolder:
        return self.job.run(self.seed)


class Epoch(NamedTuple):
    run: RunId
    epoch: int
    max_epochs: int
    values: dict[str, float]
    is_milestone: bool  # about ten epochs of a run are, and only they get a line in a pipe or a log

    @property
    def text(self) -> str:
        parts = [f"loss {self.values['loss/train']:.4f}"]
        for name, value in self.values.items():
            if name.endswith("/val") and name != "loss/val":
                parts.append(f"{name} {value:.4f}")
        return "  ".join(parts)


class Note(NamedTuple):
    text: str


class VerdictNote(Note):
    """A finished job's verdict. The command line prints it last, from the result, and so skips this note."""


class Finished(NamedTuple):
    run: RunId
    error: str | None


Message = Epoch | Note | Finished
Listener = Callable[[Message], None]
