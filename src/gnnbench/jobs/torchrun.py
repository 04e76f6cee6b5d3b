"""Data-parallel training under `torchrun`. Every rank does every run; only rank 0's folder is kept."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from shutil import copytree

import torch

from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.jobs.finish import Failures, finish, in_this_process, runs_left
from gnnbench.machine import torchrun_place
from gnnbench.methods import devices
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.messages import Finished, Listener, Message
from gnnbench.training import ranks


def finish_together(jobs: Sequence[JobFolder], notify: Listener) -> Failures:
    configs = [JobConfig.of(job) for job in jobs]
    if any(config.loader.batch_size is None for config in configs):
        raise UserError("torchrun shares out mini-batches, and this run has none. Add loader=neighbor.")
    on_gpu = _take_own_gpu({config.device for config in configs})
    with ranks.joined("nccl" if on_gpu else "gloo"), tempfile.TemporaryDirectory() as scratch:
        if ranks.RANK > 0:
            jobs = [JobFolder(copytree(job.path, Path(scratch) / str(number))) for number, job in enumerate(jobs)]
        ranks.gathered(None)  # rank 0 must change nothing before the others have their copies

        def stop_at_failure(message: Message) -> None:
            """The others would wait for this rank for ever. When it exits, torchrun ends them."""
            if isinstance(message, Finished) and message.error:
                raise UserError(message.error)
            notify(message)

        return finish(runs_left(jobs), in_this_process, stop_at_failure)


def _take_own_gpu(device_names: set[str]) -> bool:
    """Make this rank's GPU the current one. False if the runs are on the CPU."""
    for name in device_names:
        if name.startswith("cuda:"):
            raise UserError(
                f"torchrun gives each process a GPU of its own, so they cannot all use device={name}. "
                "Use device=cuda, and choose the GPUs with CUDA_VISIBLE_DEVICES."
            )
    kinds = {devices.device(name).type for name in device_names}
    if len(kinds) > 1:
        raise UserError("Under torchrun, the jobs of a sweep must all be on the CPU or all be on GPUs.")
    if kinds == {"cpu"}:
        return False
    place = torchrun_place()
    processes = max(place.local_size, place.local_rank + 1)
    gpus = devices.usable_gpus()
    if processes > gpus:
        raise UserError(
            f"torchrun started {processes} processes on this machine, but torch finds {gpus} GPU(s), "
            f"and each needs its own. Use --nproc-per-node={gpus}, or device=cpu."
        )
    torch.cuda.set_device(place.local_rank)
    return True
