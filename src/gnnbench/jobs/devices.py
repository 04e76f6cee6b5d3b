"""Which device a run uses."""

import torch

from gnnbench.errors import UserError


def device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    chosen, found = torch.device("cuda" if name == "auto" else name), torch.cuda.device_count()
    if (chosen.index or 0) >= found:
        raise UserError(
            f"device={name}, but torch {torch.__version__} finds {found or 'no'} GPU(s). Use device=cpu or device=auto."
        )
    return chosen
