"""Worker processes that last from run to run, as many as the cores, GPUs and memory allow."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

import psutil
import torch

from gnnbench.jobs.attempt import attempt, failure
from gnnbench.jobs.build import reader
from gnnbench.machine import cores, free_memory
from gnnbench.runs.messages import Epoch, Finished, Listener, Unit


@dataclass
class _Worker:
    process: Any
    pipe: Connection
    unit: Unit | None = None
    memory: int = 0  # the most seen, from its first epoch on


class Pool:
    def __init__(self, workers: int | str, threads: int, device: str) -> None:
        self.gpus = 0 if device == "cpu" else torch.cuda.device_count()
        self.automatic = workers == "auto"
        room = (1 if ":" in device else self.gpus) if self.gpus else max(cores() // threads, 1)
        self.size = room if self.automatic else int(workers)
        # A fork inherits the imports, which take seconds. CUDA, macOS and Windows cannot have it.
        self.context: Any = multiprocessing.get_context(
            "fork" if sys.platform == "linux" and not self.gpus else "spawn"
        )
        self.workers: dict[int, _Worker] = {}

    def run(self, queue: deque[Unit], tell: Listener) -> None:
        """Empty the queue, which `tell` may change meanwhile."""
        while True:
            while queue and (worker := self._free_worker()):
                worker.unit = queue.popleft()
                with suppress(OSError):  # it has died, which `_receive` will find
                    worker.pipe.send(worker.unit)
            busy = {worker.pipe: slot for slot, worker in self.workers.items() if worker.unit}
            if not busy:
                return
            for pipe in wait(list(busy)):
                tell(self._receive(busy[pipe]))  # type: ignore[index]

    def close(self) -> None:
        """Nothing is lost by a kill: every file of a run is written atomically."""
        for worker in self.workers.values():
            worker.process.kill()
            worker.process.join()
        self.workers.clear()

    def _receive(self, slot: int) -> Any:
        worker: Any = self.workers[slot]
        try:
            message = worker.pipe.recv()
        except (EOFError, OSError):
            self.workers.pop(slot).process.join()
            code = worker.process.exitcode
            cause = "was killed, most likely for lack of memory" if code == -9 else f"died with exit code {code}"
            return failure(worker.unit, f"Its process {cause}.")
        if isinstance(message, Epoch) and len(self.workers) < self.size:
            with suppress(psutil.Error):
                worker.memory = max(worker.memory, psutil.Process(worker.process.pid).memory_info().rss)
        if isinstance(message, Finished):
            worker.unit = None
        return message

    def _free_worker(self) -> _Worker | None:
        for worker in self.workers.values():
            if worker.unit is None:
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
        """The first worker to finish an epoch shows what one needs. Those still starting will need as much."""
        sizes = [worker.memory for worker in self.workers.values()]
        return not sizes or 0 < 1.5 * max(sizes) * (1 + sizes.count(0)) < free_memory()


def _serve(pipe: Connection, gpu: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if gpu is not None:
        torch.cuda.set_device(gpu)
    read = reader()
    with suppress(EOFError, ConnectionError):
        while True:
            attempt(pipe.recv(), pipe.send, read)


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
