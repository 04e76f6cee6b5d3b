"""Data-parallel training under `torchrun`. Every rank does every run; only rank 0's folder is kept."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from shutil import copytree
from typing import Any

import torch
import torch.distributed as dist

from gnnbench.errors import UserError
from gnnbench.jobs import devices
from gnnbench.jobs.finish import finish, in_this_process, units_left
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.messages import Finished, Listener
from gnnbench.training.ranks import RANK, gathered


def finish_together(jobs: Sequence[JobFolder], tell: Listener) -> dict[JobFolder, str]:
    config = jobs[0].config()
    if any(job.config()["loader"]["batch_size"] is None for job in jobs):
        raise UserError("torchrun shares out mini-batches, and this run has none. Add loader=neighbor.")
    on_gpu = devices.device(config["device"]).type == "cuda"
    if on_gpu:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl" if on_gpu else "gloo")
    with tempfile.TemporaryDirectory() as scratch:
        if RANK:
            jobs = [JobFolder(copytree(job.path, Path(scratch) / str(number))) for number, job in enumerate(jobs)]
        gathered(None)  # rank 0 must change nothing before the others have their copies

        def stop_at_failure(message: Any) -> None:
            """The others would wait for this rank for ever. When it exits, torchrun ends them."""
            if isinstance(message, Finished) and message.error:
                raise UserError(message.error)
            tell(message)

        errors = finish(units_left(jobs), in_this_process, stop_at_failure)
    dist.destroy_process_group()
    return errors
