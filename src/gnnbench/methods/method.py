"""What every method offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from numpy import ndarray

from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.links import ranking
from gnnbench.links.suggesting import Ranker, among_candidates
from gnnbench.runs.records import Curves, MemberRecord
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Task

SECONDS_PER_PAIR = 1e-5  # a guess, for any method


class Progress(Protocol):
    """Where a method that has epochs reports them."""

    def log(self, epoch: int, values: dict[str, float]) -> None:
        """Add an epoch to the run's TensorBoard curves."""

    def show(self, epoch: int, max_epochs: int, values: dict[str, float]) -> None:
        """Tell the user how far the run is."""


@dataclass(frozen=True)
class History:
    """How the fitting went. A method with no epochs gives only its time."""

    seconds: float
    epochs: int = 0
    best_epoch: int = 0  # counted from 1
    curves: Curves = field(default_factory=dict)
    pruned: bool = False
    device: str = "cpu"
    threads: int = 1
    members: dict[str, MemberRecord] = field(default_factory=dict)  # of an ensemble


class Method(ABC):
    """One run's way of learning a task. It is either fitted or loaded, and then it can predict."""

    def __init__(self, task: Task, config: JobConfig) -> None:
        self.task = task
        self.config = config

    @abstractmethod
    def fit(self, folder: Path, progress: Progress) -> History:
        """Learn from the task's training examples, and choose on its validation examples.

        A slow method keeps a checkpoint in `folder`, and goes on from it if it finds one.
        """

    @abstractmethod
    def predict(self, items: ndarray) -> ndarray:
        """One row of outputs for each item, as `task.target` scores it: logits, or values in standard units."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `load` needs, with no pickle."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote. The task may be on other data than the method was fitted on."""

    def embeddings(self) -> ndarray:
        """The last hidden state of each node or graph. The method is of no further use afterwards."""
        raise UserError(f"model={self.config.names.model} has no hidden states, so it has no embeddings.")

    def eval_outputs(self, task: Task) -> ndarray:
        """The outputs for a task's `eval_items`, with all that its metrics read. It has this method's data."""
        outputs = self.predict(task.eval_items)
        if not isinstance(task, LinkTask):
            return outputs
        return task.with_lists(outputs, self.ranker(), ranking.longest_list(task.metrics), ranking.SECONDS)

    def ranker(self) -> Ranker:
        """For links. A method may have a way to rank all the pairs, and not only candidates."""
        assert isinstance(self.task, LinkTask)
        return among_candidates(lambda pairs: self.predict(pairs)[:, 0], self.task.known, SECONDS_PER_PAIR)
