"""Large dense products through oneDNN. Torch's default, MKL, leaves half of an AMD processor's vector width unused."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

MIN_WORK = 2**23  # multiplications; below this, preparing a kernel for a new shape may cost more than it saves

# oneDNN's product is a private operator, which any release of torch may change. Later releases use `F.linear`.
# To admit another, raise this and run tests/fast with it.
LAST_TESTED_TORCH = (2, 14)
TORCH_RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])
AVAILABLE = TORCH_RELEASE <= LAST_TESTED_TORCH and torch.backends.mkldnn.is_available()
PAYS = AVAILABLE and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(x: Any, weight: Tensor, bias: Tensor | None = None, onto: Tensor | None = None) -> Tensor:
    """`F.linear(x, weight, bias) + onto`, for a matrix x, dense or `Sparse`. It may overwrite `onto`."""
    if PAYS and isinstance(x, Tensor) and x.is_cpu and x.shape[0] * weight.numel() >= MIN_WORK:
        return _Linear.apply(x, weight, bias, onto)
    return F.linear(x, weight, bias) if onto is None else onto.add_(F.linear(x, weight, bias))


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, onto: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        product = torch.ops.mkldnn._linear_pointwise
        return (
            product(x, weight, bias, "none", [], "") if onto is None else product.binary(x, onto, weight, bias, "add")
        )

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (for_x, _, for_bias, for_onto) = ctx.saved_tensors, ctx.needs_input_grad
        grad_x = linear(grad, weight.T) if for_x else None
        return grad_x, (x.T @ grad).T, grad.sum(dim=0) if for_bias else None, grad if for_onto else None
