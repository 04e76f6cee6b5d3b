"""The training loop. It knows no task, model or data set by name."""

import math
import time
from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from gnnbench.errors import UserError
from gnnbench.networks.adapter import Adapter
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.task import Task
from gnnbench.training import ranks
from gnnbench.training.own_values import OwnValues
from gnnbench.training.settings import TrainerSettings
from gnnbench.training.state import State

EpochValues = dict[str, float]  # such as {"loss/train": 0.4, "accuracy/val": 0.8}


class Trainer:
    def __init__(
        self, settings: TrainerSettings, adapter: Adapter[Task], state: State, own_values: OwnValues | None = None
    ) -> None:
        self.settings = settings
        self.adapter = adapter
        self.state = state
        self.own_values = own_values
        self.metric = adapter.task.metric
        self.sign = -1 if adapter.task.lower_is_better else 1  # so that a greater signed score is better

    def fit(self, after_epoch: Callable[[EpochValues], None], pruning_thresholds: Mapping[int, float]) -> None:
        """Train on from wherever the state is, and leave the selected epoch's weights in its network.

        `pruning_thresholds` are, by epoch, the validation scores that the run must have reached to go on.
        """
        state = self.state
        network = ranks.synchronised(state.network)
        while not self._is_done():
            start = time.perf_counter()
            values = {"loss/train": self._train_epoch(network)} | self._evaluate()
            self._check_finite(values)
            values |= self._step_scheduler(values["loss/val"])
            state.end_epoch(values, self._selection_key(values))
            state.pruned = self._is_behind(pruning_thresholds)
            after_epoch(values)
            state.seconds += time.perf_counter() - start
        state.network.load_state_dict(state.best_weights)

    def _is_done(self) -> bool:
        state, patience = self.state, self.settings.patience
        is_out_of_patience = patience is not None and state.epoch >= state.best_epoch + patience
        return state.epoch >= self.settings.epochs or is_out_of_patience or state.pruned

    def _train_epoch(self, network: nn.Module) -> float:
        """Take one epoch's steps, and return their mean loss."""
        state = self.state
        network.train()
        for module in state.network.frozen:
            module.eval()
        self.adapter.target_loss.start_epoch(state.network, state.epoch + 1)
        ranks.reseed(self.adapter.task.options.seed, state.epoch)
        losses = []
        for step in self.adapter.train_steps(state.epoch, ranks.RANK, ranks.SIZE):
            state.optimizer.zero_grad()
            loss = self.adapter.loss(network, step)
            extra_loss = state.network.encoder.extra_loss()
            if extra_loss is not None:
                loss = loss + extra_loss
            if step.weight != 1:
                loss = loss * step.weight
            loss.backward()
            ranks.average_gradients(state.objective.parameters())
            if self.settings.clip_norm:
                nn.utils.clip_grad_norm_(state.network.parameters(), self.settings.clip_norm)
            state.optimizer.step()
            losses.append(loss.detach())
        return ranks.mean(sum(map(float, losses)) / len(losses))

    @torch.no_grad()
    def _evaluate(self) -> EpochValues:
        outputs = predict(self.state.network, self.adapter.eval_batches())
        values = {"loss/val": self.adapter.val_loss(outputs)}
        task = self.adapter.task
        scores = task.scores(self.adapter.for_scores(self.state.network, outputs), task.logged_metrics)
        for split in ("train", *task.scored_splits):
            values |= {f"{metric}/{split}": score for metric, score in scores[split].items()}
        values |= self.state.network.encoder.diagnostics()
        if self.own_values:
            taken = {*values, "loss/train", "lr"}
            values |= self.own_values(self.adapter.target_loss, outputs[task.rows_of("val")], self.adapter.val_y, taken)
        return values

    def _check_finite(self, values: EpochValues) -> None:
        if not math.isfinite(values["loss/train"] + values["loss/val"]):
            raise UserError(
                f"Training diverged: the loss is not finite at epoch {self.state.epoch + 1}. "
                "Try a lower optimizer.lr, trainer.clip_norm=1, or transforms=[standardize]."
            )

    def _step_scheduler(self, val_loss: float) -> EpochValues:
        """Returns the learning rate of the epoch that has ended, if it changes."""
        scheduler = self.state.scheduler
        if scheduler is None:
            return {}
        learning_rate = self.state.optimizer.param_groups[0]["lr"]
        if isinstance(scheduler, ReduceLROnPlateau):
            scheduler.step(val_loss)
        else:
            scheduler.step()
        return {"lr": learning_rate}

    def _selection_key(self, values: EpochValues) -> list[float]:
        """The epoch with the greatest key is kept. The loss breaks ties, and stands in for an undefined metric."""
        if self.settings.select == "last":
            return [self.state.epoch]
        score = self.sign * values[f"{self.metric}/val"]
        if self.settings.select == "loss" or math.isnan(score):
            score = 0
        return [score, -values["loss/val"]]

    def _is_behind(self, thresholds: Mapping[int, float]) -> bool:
        epoch = self.state.epoch
        if epoch not in thresholds or epoch >= self.settings.epochs:
            return False
        scores = self.state.curves[f"{self.metric}/val"]
        return all(self.sign * score < self.sign * thresholds[epoch] for score in scores)


@torch.no_grad()
def predict(network: Network, batches: Iterable[Batch]) -> Tensor:
    """The network's outputs for all the batches, in evaluation mode."""
    network.eval()
    last_view = None
    states = torch.empty(0)

    def outputs_for(batch: Batch) -> Tensor:
        nonlocal last_view, states
        # Batches of pairs share one view, and so the states of all the nodes.
        if batch.view is not last_view or batch.windows is not None:
            last_view = batch.view
            states = network.encode(batch)
        return network.read_out(states, batch)

    return ranks.map_batches(outputs_for, network, batches)
