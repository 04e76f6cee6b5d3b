"""Which device a run uses."""

import logging

import torch

from gnnbench.errors import UserError

UNUSABLE_GPU = "finds a GPU but cannot start CUDA, most likely because the driver is too old for it"

log = logging.getLogger(__name__)


def usable_gpus() -> int:
    """Torch also counts the GPUs whose driver it cannot work with."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def device(name: str) -> torch.device:
    """The device that the setting `device` stands for.

    A GPU that is named by its number also becomes the current one. Otherwise torch would open GPU 0 as well.
    """
    if name == "cpu":
        return torch.device("cpu")
    gpus = usable_gpus()
    driver_fails = gpus == 0 and torch.cuda.device_count() > 0
    if name == "auto":
        if driver_fails:
            log.info("Using the CPU: torch %s %s.", torch.__version__, UNUSABLE_GPU)
        return torch.device("cuda" if gpus else "cpu")
    chosen = torch.device(name)
    if (chosen.index or 0) >= gpus:
        problem = UNUSABLE_GPU if driver_fails else f"finds {gpus or 'no'} GPU(s)"
        raise UserError(f"device={name}, but torch {torch.__version__} {problem}. Use device=cpu or device=auto.")
    if chosen.index is not None:
        torch.cuda.set_device(chosen.index)
    return chosen
