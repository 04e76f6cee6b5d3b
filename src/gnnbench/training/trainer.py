"""The training loop. It knows no task, model or data set by name."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.lr_scheduler import ReduceLROnPlateau

from gnnbench.errors import UserError
from gnnbench.runs.folder import lower_is_better
from gnnbench.tasks.task import Batch, Network, Task
from gnnbench.training.state import State


@dataclass(frozen=True)
class Trainer:
    epochs: int
    patience: int | None
    select: str  # the epoch to keep: the best validation "metric", the best validation "loss", or the "last"
    clip_norm: float | None

    def fit(self, task: Task, state: State, on_epoch: Callable[[dict[str, float]], None]) -> None:
        """Train on from wherever `state` is, and leave the selected epoch's weights in its network."""
        while state.epoch < self.epochs and state.epoch - state.best_epoch < (self.patience or math.inf):
            start = time.perf_counter()
            values = {"loss/train": self._train(task, state)}
            scores, values["loss/val"] = task.scores(outputs(state.network, task.eval_batches), [task.metric])
            if not math.isfinite(values["loss/train"] + values["loss/val"]):
                raise UserError(
                    f"Training diverged: the loss is not finite at epoch {state.epoch + 1}. "
                    "Try a lower optimizer.lr, trainer.clip_norm=1, or transforms=[standardize]."
                )
            values |= {f"{task.metric}/{name}": score[task.metric] for name, score in scores.items()}
            values |= state.network.encoder.diagnostics()
            if state.scheduler:
                values["lr"] = state.optimizer.param_groups[0]["lr"]
                plateau = isinstance(state.scheduler, ReduceLROnPlateau)
                state.scheduler.step(*([values["loss/val"]] if plateau else []))  # type: ignore[arg-type]
            state.record(values, self._merit(task.metric, values, state.epoch))
            on_epoch(values)
            state.seconds += time.perf_counter() - start
        state.network.load_state_dict(state.best_weights)

    def _train(self, task: Task, state: State) -> float:
        """One epoch's steps, and their mean loss."""
        state.network.train()
        losses = []
        for batch, y in task.train_batches():
            state.optimizer.zero_grad()
            loss = task.loss(state.network, batch, y)
            loss.backward()
            if self.clip_norm:
                torch.nn.utils.clip_grad_norm_(state.network.parameters(), self.clip_norm)
            state.optimizer.step()
            losses.append(loss.detach())
        return sum(map(float, losses)) / len(losses)

    def _merit(self, metric: str, values: dict[str, float], epoch: int) -> list[float]:
        """Greater is better. The loss breaks ties, and stands in for a metric that is undefined."""
        score = values[f"{metric}/val"] * (-1 if lower_is_better(metric) else 1)
        if self.select == "last":
            return [epoch]
        return [score if self.select == "metric" and not math.isnan(score) else 0, -values["loss/val"]]


@torch.no_grad()
def outputs(network: Network, batches: Iterable[Batch]) -> Tensor:
    network.eval()
    return torch.cat([network(batch) for batch in batches])
