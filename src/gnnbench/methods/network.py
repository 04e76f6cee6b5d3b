"""The method of every neural model: build a network for the task, and train it by gradient descent."""

import logging
import random
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy import ndarray

from gnnbench.atomic import replacing
from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.fast.accelerate import accelerate
from gnnbench.fast.shortcuts import add_shortcuts
from gnnbench.links.suggesting import Ranker
from gnnbench.machine import cores, keeping_freed_memory
from gnnbench.methods import devices
from gnnbench.methods.method import History, Method, Progress
from gnnbench.methods.node_tables import check_no_table_of_nodes
from gnnbench.methods.pretrained import start_from
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.choose import adapter_for
from gnnbench.networks.link import LinkAdapter
from gnnbench.networks.network import Network
from gnnbench.networks.objective import Objective
from gnnbench.networks.unread import log_unread
from gnnbench.tasks.task import Task
from gnnbench.training import checkpoint, output_size, preflight, ranks, trainer
from gnnbench.training.optimizer import make_optimizer
from gnnbench.training.own_values import OwnValues
from gnnbench.training.state import State
from gnnbench.transforms.pipeline import augmentation

log = logging.getLogger(__name__)

# Sizes are counted in the values of one layer's states, with four edges costing about as much as a node.
EDGES_PER_NODE = 4
MIN_SIZE_TO_CHECK_MEMORY = 2**20
MIN_WORK_FOR_THREADS = 1e6  # on less, waking a second thread costs what it saves


class NetworkMethod(Method):
    network: Network

    def __init__(self, task: Task, config: JobConfig) -> None:
        super().__init__(task, config)
        self.device = devices.device(config.device)
        augmentations = [augmentation(step) for step in config.augment_steps]
        self.adapter = self._adapter_for(NetworkOptions(config.model, config.loader, augmentations, self.device))

    def fit(self, folder: Path, progress: Progress) -> History:
        self._check_it_can_train()
        torch.set_num_threads(self._threads())
        state = self.initial_state()
        if self.network.encoder.shortcuts:
            log.info("%s", self.network.encoder.shortcuts.summary)
        checkpoint_path = folder / "checkpoint.safetensors"
        if checkpoint_path.exists():
            _resume(state, checkpoint_path, progress)
            log.info("Seed %d goes on from epoch %d.", self.task.options.seed, state.epoch)
        last_saved = time.monotonic()

        def after_epoch(values: trainer.EpochValues) -> None:
            nonlocal last_saved
            if state.epoch == 1:
                log_unread(self.adapter.graph, self.config.names.model, self.config.model.reads_features)
            progress.log(state.epoch, values)
            if time.monotonic() - last_saved >= self.config.checkpoint_seconds:
                checkpoint.save(state, checkpoint_path)
                last_saved = time.monotonic()
            progress.show(state.epoch, self.config.trainer.epochs, values)

        own_values = OwnValues(self.config.log_values) if self.config.log_values.target_name else None
        pruning_thresholds = self.config.pruning.get(self.task.options.seed, {})
        with keeping_freed_memory() if output_size.has_memory_to_spare(self.task) else nullcontext():
            trainer.Trainer(self.config.trainer, self.adapter, state, own_values).fit(after_epoch, pruning_thresholds)
        return History(
            seconds=state.seconds,
            epochs=state.epoch,
            best_epoch=state.best_epoch,
            curves=state.curves,
            pruned=state.pruned,
            device=self.device.type,
            threads=torch.get_num_threads(),
        )

    def predict(self, items: ndarray) -> ndarray:
        is_evaluation = items is self.task.eval_items  # whose batches are already made
        batches = self.adapter.eval_batches() if is_evaluation else self.adapter.batches(items)
        return trainer.predict(self.network, batches).numpy(force=True)

    def save(self, folder: Path) -> None:
        weights = {
            name: value.detach().cpu().clone(memory_format=torch.contiguous_format)
            for name, value in self.network.state_dict().items()
        }
        with replacing(folder / "weights.safetensors") as partial:
            partial.write_bytes(safetensors.torch.save(weights))

    def load(self, folder: Path) -> None:
        self.network = self.build_network()
        try:
            weights = safetensors.torch.load_file(folder / "weights.safetensors")
            check_no_table_of_nodes(self.network, weights, self.task.data)
            self.network.load_state_dict(weights)
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise UserError(f"The weights in {folder} are damaged, or this data has other features: {error}") from error
        self.network.eval()

    @torch.no_grad()
    def embeddings(self) -> ndarray:
        return self.adapter.embeddings(self.network).numpy(force=True)

    def ranker(self) -> Ranker:
        assert isinstance(self.adapter, LinkAdapter)
        return self.adapter.ranker(self.network)

    def build_network(self) -> Network:
        network = self.adapter.build_network()
        if self.config.fast:
            accelerate(network)
            self._add_shortcuts(network)
        return network.to(self.device)

    def initial_state(self) -> State:
        """Seed every generator, and build the network with its optimizer."""
        seed = self.task.options.seed
        random.seed(seed)  # a user's model may draw from any of the three
        np.random.seed(seed)
        torch.manual_seed(seed)
        self.network = self.build_network()
        if self.config.init_from:
            start_from(self.network, self.adapter, self.config)
        objective = Objective(self.config.loss, self.config.extra_loss, self.task, self.device)
        self.adapter.target_loss = objective
        assert self.config.optimizer is not None
        optimizer = make_optimizer(self.config.optimizer, self.network, objective)
        scheduler = self.config.scheduler.factory()(optimizer) if self.config.scheduler else None
        return State(self.network, optimizer, scheduler, objective)

    def _adapter_for(self, options: NetworkOptions) -> Adapter[Task]:
        return adapter_for(self.task, options)

    def _add_shortcuts(self, network: Network) -> None:
        add_shortcuts(network.encoder, self.adapter.graph)

    def _check_it_can_train(self) -> None:
        output_size.check_outputs_fit(self.task, self.device)
        loader = self.config.loader
        is_one_batch = loader.batch_size is None and self.adapter.trains_on_whole_graph
        if loader.fanout:
            preflight.check_looks_only_at_neighbours(self.build_network().encoder, self.adapter.graph)
        elif is_one_batch and self.task.data.x is not None and self._layer_size > MIN_SIZE_TO_CHECK_MEMORY:
            preflight.check_fits(self.build_network().encoder, self.adapter)

    def _threads(self) -> int:
        if self.config.threads != "auto":
            return self.config.threads
        work_per_step = self._layer_size * self.adapter.graphs_per_step * self.config.model.depth
        if work_per_step <= MIN_WORK_FOR_THREADS:
            return 1
        return max(cores() // ranks.SIZE, 1)

    @property
    def _layer_size(self) -> float:
        graph = self.adapter.graph
        return (graph.num_nodes + len(graph.source) / EDGES_PER_NODE) * self.config.model.width


def _resume(state: State, path: Path, progress: Progress) -> None:
    checkpoint.restore(state, path)
    for index in range(state.epoch):
        progress.log(index + 1, {name: curve[index] for name, curve in state.curves.items()})
