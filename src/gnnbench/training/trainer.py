"""The training loop. It knows no task, model or data set by name."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from gnnbench.errors import UserError
from gnnbench.runs.folder import lower_is_better
from gnnbench.tasks.batch import Batch, Network
from gnnbench.tasks.task import Task
from gnnbench.training import ranks
from gnnbench.training.state import State


@dataclass(frozen=True)
class Trainer:
    epochs: int
    patience: int | None
    select: str  # the epoch to keep: the best validation "metric", the best validation "loss", or the "last"
    clip_norm: float | None

    def fit(
        self, task: Task, state: State, on_epoch: Callable[[dict[str, float]], None], bars: Mapping[int, float] = {}
    ) -> None:
        """Train on from wherever `state` is, and leave the selected epoch's weights in its network.

        The run is pruned at an epoch in `bars` if its validation score has not yet reached that epoch's bar.
        """
        network, sign = ranks.in_step(state.network), -1 if lower_is_better(task.metric) else 1
        while state.epoch < min(self.epochs, state.best_epoch + (self.patience or math.inf)) and not state.pruned:
            start = time.perf_counter()
            values = {"loss/train": self._train(task, state, network)}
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
            state.record(values, self._merit(sign * values[f"{task.metric}/val"], values["loss/val"], state.epoch))
            if state.epoch in bars and state.epoch < self.epochs:
                state.pruned = all(
                    sign * score < sign * bars[state.epoch] for score in state.curves[f"{task.metric}/val"]
                )
            on_epoch(values)
            state.seconds += time.perf_counter() - start
        state.network.load_state_dict(state.best_weights)

    def _train(self, task: Task, state: State, network: nn.Module) -> float:
        """One epoch's steps, and their mean loss."""
        network.train()
        ranks.reseed(task.setup.seed, state.epoch)
        losses = []
        for batch, y, weight in task.train_batches(state.epoch, ranks.RANK, ranks.SIZE):
            state.optimizer.zero_grad()
            loss = task.loss(network, batch, y)
            extra_loss = state.network.encoder.extra_loss()
            if extra_loss is not None:
                loss = loss + extra_loss
            loss = loss if weight == 1 else loss * weight
            loss.backward()
            if self.clip_norm:
                torch.nn.utils.clip_grad_norm_(state.network.parameters(), self.clip_norm)
            state.optimizer.step()
            losses.append(loss.detach())
        return ranks.mean(sum(map(float, losses)) / len(losses))

    def _merit(self, score: float, loss: float, epoch: int) -> list[float]:
        """Greater is better. The loss breaks ties, and stands in for a metric that is undefined."""
        if self.select == "last":
            return [epoch]
        return [score if self.select == "metric" and not math.isnan(score) else 0, -loss]


@torch.no_grad()
def outputs(network: Network, batches: Iterable[Batch]) -> Tensor:
    network.eval()
    view, states = None, None

    def output(batch: Batch) -> Tensor:
        nonlocal view, states
        if batch.view is not view or batch.encoder:  # batches of pairs share the states of all the nodes
            view, states = batch.view, network.encoder(batch.view, *batch.encoder)
        return network.head(states, *batch.head)

    return ranks.share_out(output, network, batches)
