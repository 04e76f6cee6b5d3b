"""The method of `model=auto`: train each member in a folder of its own, and blend them."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy import ndarray
from threadpoolctl import threadpool_limits

from gnnbench.auto.blend import Blend, fit_blend
from gnnbench.auto.effort import members_for
from gnnbench.auto.link_lists import ValidationLists, candidate_ranker
from gnnbench.auto.member import Member, with_own_seed
from gnnbench.auto.parallel import can_fork, run_all
from gnnbench.auto.recipes import KINDS
from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.links.suggesting import Ranker
from gnnbench.machine import cores, free_memory
from gnnbench.methods import devices
from gnnbench.methods.arrays import load_arrays, save_arrays
from gnnbench.methods.method import History, Method, Progress
from gnnbench.models.settings import EnsembleSettings
from gnnbench.quiet import notes_hidden
from gnnbench.runs.files import damaged, read_json, write_json
from gnnbench.runs.records import MemberRecord
from gnnbench.tables.choose import table_for
from gnnbench.tables.links import LinkTable
from gnnbench.tables.table import Scope
from gnnbench.tasks.task import Task
from gnnbench.training import ranks
from gnnbench.training.events import Events

log = logging.getLogger(__name__)

OUTPUTS = "outputs.safetensors"  # for the task's `eval_items`: a member that has this file is finished
TABLE = "table.safetensors"  # what was fitted for the table: for all the members, or by one of them
BYTES_PER_NODE = 4000  # that a member may need beside the data that they all share


class Ensemble(Method):
    """It keeps two blends: of all the members, and of those that can also predict on a graph that they never saw."""

    members: list[Member]
    blends: dict[Scope, Blend]

    def __init__(self, task: Task, config: JobConfig, settings: EnsembleSettings) -> None:
        super().__init__(task, config)
        self.settings = settings
        self.device = devices.device(config.device)
        self._eval_outputs: ndarray | None = None
        self._loaded: dict[str, Method] = {}

    def fit(self, folder: Path, progress: Progress) -> History:
        if ranks.SIZE > 1:
            raise UserError("model=auto spreads its members over the cores itself. Run it without torchrun.")
        start = time.perf_counter()
        self.folder = folder
        with _one_thread():
            self.table = table_for(self.task)
            self.members = members_for(self.task, self.table, self.settings.effort)
            self.table.prepare("all" if any(member.scope == "all" for member in self.members) else "portable")
            self._shared_names = set(self.table.fitted)
            self._lists = ValidationLists(self.table) if isinstance(self.table, LinkTable) else None
            workers = self._workers()
            self._train_members(workers)
            records = self._blend_members()
        return History(time.perf_counter() - start, device=self.device.type, threads=workers, members=records)

    def predict(self, items: ndarray) -> ndarray:
        if self._eval_outputs is not None and items is self.task.eval_items:
            return self._eval_outputs
        with _one_thread():
            return self._blend(self._method(name).predict(items) for name in self._blend.weights)

    def ranker(self) -> Ranker:
        assert isinstance(self.table, LinkTable)
        return candidate_ranker(self, self.table)

    def save(self, folder: Path) -> None:
        save_arrays({name: self.table.fitted[name] for name in self._shared_names}, folder / TABLE)
        blends = {scope: list(blend.weights.items()) for scope, blend in self.blends.items()}
        write_json(folder / "ensemble.json", {"members": list(map(asdict, self.members)), "blends": blends}, indent=1)
        for member in self.members:
            is_used = any(member.name in blend.weights for blend in self.blends.values())
            (self._folder_of(member) / OUTPUTS).unlink()
            for path in [] if is_used else self._folder_of(member).glob("*.safetensors"):
                path.unlink()

    def load(self, folder: Path) -> None:
        self.folder = folder
        stored = read_json(folder / "ensemble.json")
        try:
            self.members = [Member(**member) for member in stored["members"]]
            self.blends = {scope: Blend(dict(weights)) for scope, weights in stored["blends"].items()}
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder / "ensemble.json") from error
        self.table = table_for(self.task, load_arrays(folder / TABLE))
        if self._blend is not self.blends["all"] and self.blends["all"] != self.blends["portable"]:
            log.info("Few of these nodes were in training, so the members that read its labels are left out.")

    def embeddings(self) -> ndarray:
        """Those of the network that weighs most."""
        for name in sorted(self._blend.weights, key=self._blend.weights.__getitem__, reverse=True):
            method = self._method(name)
            if type(method).embeddings is not Method.embeddings:
                log.info("The embeddings are those of the member '%s'.", name)
                return method.embeddings()
        raise UserError("No network is in this blend, so it has no embeddings. Train one, such as model=sage.")

    @property
    def _blend(self) -> Blend:
        return self.blends["all" if self.table.knows_nodes else "portable"]

    def _workers(self) -> int:
        if self.device.type != "cpu" or not can_fork():
            return 1
        wanted = cores() if self.config.threads == "auto" else self.config.threads
        by_memory = free_memory() // (BYTES_PER_NODE * self.task.data.num_nodes)
        return max(min(wanted, len(self.members), by_memory), 1)

    def _train_members(self, workers: int) -> None:
        left = [member for member in self.members if not (self._folder_of(member) / OUTPUTS).exists()]
        if len(left) < len(self.members):
            log.info("Seed %d goes on with %d of its %d members.", self.task.options.seed, len(left), len(self.members))
        if workers > 1 and any(member.kind.endswith("trees") for member in left):
            import lightgbm  # noqa: F401  so that the workers need not each import it

        for number in run_all([partial(self._train, member) for member in left], workers):
            outputs = self._outputs(left[number])[self.task.rows_of("val")]
            score = self.task.score(self.task.metric, outputs, self.task.examples["val"].y)
            log.info("Seed %d, %s: val %s %.4f", self.task.options.seed, left[number].name, self.task.metric, score)

    def _train(self, member: Member) -> None:
        folder = self._folder_of(member)
        folder.mkdir(parents=True, exist_ok=True)
        shared = self._shared_names
        # A network's notes, such as that it reads no edge weights, would be taken for the whole ensemble's.
        with closing(_MemberProgress(folder)) as progress, notes_hidden(logging.INFO):
            method = self._build(member)
            history = method.fit(folder, progress)
        outputs = method.eval_outputs(self.task)
        for_blend = method.predict(self._lists.pairs) if self._lists else outputs[self.task.rows_of("val")]
        method.save(folder)
        save_arrays({name: self.table.fitted[name] for name in self.table.fitted.keys() - shared}, folder / TABLE)
        save_arrays(
            {"outputs": outputs, "for_blend": for_blend, "seconds": np.array([history.seconds])}, folder / OUTPUTS
        )
        (folder / "checkpoint.safetensors").unlink(missing_ok=True)

    def _blend_members(self) -> dict[str, MemberRecord]:
        task = self.task
        val_outputs = {}
        records = {}
        for member in self.members:
            stored = load_arrays(self._folder_of(member) / OUTPUTS)
            val_outputs[member.name] = stored["for_blend"]
            scores = task.scores(stored["outputs"], [task.metric])
            records[member.name] = _record(scores, float(stored["seconds"][0]))

        portable = {member.name: val_outputs[member.name] for member in self.members if member.scope != "all"}
        self.blends = {"all": self._fit_blend(val_outputs), "portable": self._fit_blend(portable)}
        weights = self._blend.weights
        by_name = {member.name: member for member in self.members}
        width = 1 if self._lists else None  # a blend's lists of links do not follow from its members'
        self._eval_outputs = self._blend(self._outputs(by_name[name])[:, :width] for name in weights)
        for name, weight in weights.items():
            records[name]["weight"] = weight / sum(weights.values())
        shares = sorted(((records[name]["weight"], name) for name in weights), reverse=True)
        log.info("Seed %d blends %s.", task.options.seed, ", ".join(f"{name} {share:.0%}" for share, name in shares))
        return records

    def _fit_blend(self, outputs: dict[str, ndarray]) -> Blend:
        if self._lists:
            return self._lists.fit_blend(outputs)
        return fit_blend(outputs, self.task.examples["val"].y, self.task.target, self.task.metric == "mae")

    def _outputs(self, member: Member) -> ndarray:
        return load_arrays(self._folder_of(member) / OUTPUTS)["outputs"]

    def _method(self, name: str) -> Method:
        if name not in self._loaded:
            member = next(member for member in self.members if member.name == name)
            self.table.fitted |= load_arrays(self._folder_of(member) / TABLE)
            self._loaded[name] = self._build(member)
            self._loaded[name].load(self._folder_of(member))
        return self._loaded[name]

    def _build(self, member: Member) -> Method:
        if member.kind not in KINDS:
            raise UserError(f"{self.folder} has a member of the kind '{member.kind}', which this release lacks.")
        task = with_own_seed(self.task, self.members.index(member))
        return KINDS[member.kind](task, self.config.changed(threads=1), self.table, **member.options)

    def _folder_of(self, member: Member) -> Path:
        return self.folder / "members" / re.sub(r"\W+", "_", member.name)


class _MemberProgress:
    """Writes a network's curves for TensorBoard. A member with no epochs leaves no file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.events: Events | None = None

    def log(self, epoch: int, values: dict[str, float]) -> None:
        self.events = self.events or Events(self.folder, settings=None)
        self.events.add(epoch, values)

    def show(self, epoch: int, max_epochs: int, values: dict[str, float]) -> None:
        """The screen shows members only when they have finished."""

    def close(self) -> None:
        if self.events is not None:
            self.events.close()


def _record(scores: dict[str, dict[str, float]], seconds: float) -> MemberRecord:
    train, val, test = map(_for_json, scores.values())
    return MemberRecord(weight=0.0, seconds=seconds, train=train, val=val, test=test)


def _for_json(scores: dict[str, float]) -> dict[str, float | None]:
    return {metric: None if np.isnan(score) else float(score) for metric, score in scores.items()}


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on the threads, and a seed's result must not depend on how many members run at once."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
