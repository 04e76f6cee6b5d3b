"""What a run under way tells the process that shows its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gnnbench.runs.folder import JobFolder


@dataclass(frozen=True)
class Unit:
    """One run to be done."""

    job: JobFolder
    seed: int
    config: dict[str, Any] = field(compare=False, repr=False)


class Epoch(NamedTuple):
    unit: Unit
    epoch: int
    epochs: int
    values: dict[str, float]
    milestone: bool  # about ten epochs of a run are, and only they get a line in a pipe or a log

    @property
    def text(self) -> str:
        scores = (
            f"{name} {value:.4f}" for name, value in self.values.items() if name.endswith("/val") and name != "loss/val"
        )
        return "  ".join([f"loss {self.values['loss/train']:.4f}", *scores])


class Note(NamedTuple):
    text: str


class Finished(NamedTuple):
    unit: Unit
    error: str | None


Listener = Callable[[Epoch | Note | Finished], None]
