"""Worker processes that last from run to run, as many as the cores, GPUs and memory allow."""

import multiprocessing
import os
import signal
import sys
import threading
from bdb import BdbQuit
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import psutil
import torch

from gnnbench.jobs.attempt import QueuedRun, attempt, record_failure
from gnnbench.jobs.build import DataCache
from gnnbench.jobs.finish import in_this_process
from gnnbench.machine import claim_process, cores, free_memory, peak_memory
from gnnbench.methods.devices import usable_gpus
from gnnbench.runs.messages import Epoch, Finished, Listener, Message, Note

ANY_GPU = ("auto", "cuda")  # the values of `device` that leave the choice of a GPU to the pool
MEMORY_MARGIN = 1.5  # later runs may have larger models than those measured so far


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    run: QueuedRun | None = None

    def memory(self) -> int:
        """The bytes that it holds now."""
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0


class Pool:
    def __init__(self, workers: int | str, threads: int, device: str) -> None:
        self.gpus = 0 if device == "cpu" else usable_gpus()
        self.automatic = workers == "auto"
        if not self.automatic:
            self.size = int(workers)
        elif self.gpus:
            self.size = self.gpus if device in ANY_GPU else 1
        else:
            self.size = max(cores() // threads, 1)
        # A fork inherits the imports, which take seconds. CUDA, macOS and Windows cannot have it.
        can_fork = sys.platform == "linux" and not self.gpus
        self.context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
        self.workers: dict[int, _Worker] = {}
        self.peak = 0  # the most bytes that any worker has held; unknown until one has finished an epoch or a run

    def run(self, queue: deque[QueuedRun], notify: Listener) -> None:
        """Empty the queue, which `notify` may change meanwhile."""
        try:
            self._run_in_workers(queue, notify)
        except BdbQuit:  # a worker has no terminal for the debugger
            queue.extendleft(worker.run for worker in reversed(self.workers.values()) if worker.run)
            self.close()
            notify(Note("A run reached a breakpoint, so the runs go on in this process, one at a time."))
            in_this_process(queue, notify)

    def _run_in_workers(self, queue: deque[QueuedRun], notify: Listener) -> None:
        while True:
            while queue and (worker := self._free_worker()):
                worker.run = queue.popleft()
                with suppress(OSError):  # it has died, which `_receive` will find
                    worker.pipe.send(worker.run)
            busy = {worker.pipe: (slot, worker.run) for slot, worker in self.workers.items() if worker.run}
            if not busy:
                return
            ready = wait(list(busy))
            for pipe, (slot, run) in busy.items():
                if pipe in ready:
                    notify(self._receive(slot, run))

    def close(self) -> None:
        for slot in list(self.workers):
            self._dismiss(slot)

    def _dismiss(self, slot: int) -> None:
        """Nothing is lost by a kill: every file of a run is written atomically."""
        process = self.workers.pop(slot).process
        process.kill()
        process.join()

    def _receive(self, slot: int, run: QueuedRun) -> Message:
        worker = self.workers[slot]
        try:
            message, peak = worker.pipe.recv()
        except (EOFError, OSError):
            self.workers.pop(slot).process.join()
            code = worker.process.exitcode
            cause = "was killed, most likely for lack of memory" if code == -9 else f"died with exit code {code}"
            return record_failure(run.id, f"Its process {cause}.")
        if isinstance(message, BdbQuit):
            raise message
        if self.peak or isinstance(message, Epoch | Finished):
            self.peak = max(self.peak, peak)
        if isinstance(message, Finished):
            worker.run = None
            # After an error such as a device-side assert, every CUDA call of that process fails.
            if message.error and run.config.device != "cpu" and torch.cuda.device_count():
                self._dismiss(slot)
        return message

    def _free_worker(self) -> _Worker | None:
        for worker in self.workers.values():
            if worker.run is None:
                return worker
        if len(self.workers) == self.size or (self.automatic and not self._memory_for_another()):
            return None
        slot = min(set(range(self.size)) - self.workers.keys())
        ours, theirs = self.context.Pipe()
        process = self.context.Process(target=_serve, args=(theirs, slot % self.gpus if self.gpus else None))
        process.start()
        theirs.close()
        self.workers[slot] = _Worker(process, ours)
        return self.workers[slot]

    def _memory_for_another(self) -> bool:
        """Whether all the workers and one more could be at the peak together, as they may be while loading data."""
        if not self.workers:
            return True
        if not self.peak:
            return False
        growth = sum(max(self.peak - worker.memory(), 0) for worker in self.workers.values())
        return MEMORY_MARGIN * self.peak + growth < free_memory()


def _serve(pipe: Connection, gpu: int | None) -> None:
    """A worker's life. `gpu` is for the runs that name none."""
    claim_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if os.environ.get("PYTHONBREAKPOINT") != "0":
        sys.breakpointhook = _ask_for_a_terminal
    read_data = DataCache()

    def notify(message: Message) -> None:
        pipe.send((message, peak_memory()))

    with suppress(EOFError, ConnectionError):
        while True:
            run = pipe.recv()
            if gpu is not None and run.config.device in ANY_GPU:
                torch.cuda.set_device(gpu)
            try:
                attempt(run, notify, read_data)
            except BdbQuit as stop:
                pipe.send((stop, 0))


def _ask_for_a_terminal(*args: object, **kwargs: object) -> None:
    raise BdbQuit


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
