"""Large dense products through oneDNN. Torch's default, MKL, leaves half of an AMD processor's vector width unused."""

from typing import Any

import torch
from torch import Tensor

from gnnbench.graph.sparse import Matrix, project

MIN_WORK = 2**23  # multiplications; below this, preparing a kernel for a new shape may cost more than it saves

# oneDNN's product is a private operator, which any release of torch may change. Later releases use `F.linear`.
# To admit another, raise this and run tests/fast with it.
LAST_TESTED_TORCH = (2, 14)
TORCH_RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])
AVAILABLE = TORCH_RELEASE <= LAST_TESTED_TORCH and torch.backends.mkldnn.is_available()
PAYS = AVAILABLE and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(x: Matrix, weight: Tensor, bias: Tensor | None = None, add_to: Tensor | None = None) -> Tensor:
    """Return `F.linear(x, weight, bias) + add_to`. It may overwrite `add_to`."""
    use_onednn = PAYS and isinstance(x, Tensor) and x.is_cpu and x.shape[0] * weight.numel() >= MIN_WORK
    if use_onednn:
        return _OneDNNLinear.apply(x, weight, bias, add_to)
    out = project(x, weight, bias)
    return out if add_to is None else add_to.add_(out)


def add_bias(out: Tensor, bias: Tensor | None) -> Tensor:
    """Add a bias, if there is one, in place. So `out` must be a new tensor that nothing else reads."""
    return out if bias is None else out.add_(bias)


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, add_to: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        product = torch.ops.mkldnn._linear_pointwise
        if add_to is None:
            return product(x, weight, bias, "none", [], "")  # with no activation after it
        return product.binary(x, add_to, weight, bias, "add")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        x_needs_grad, _, bias_needs_grad, add_to_needs_grad = ctx.needs_input_grad
        grad_x = linear(grad, weight.T) if x_needs_grad else None
        grad_weight = (x.T @ grad).T
        grad_bias = grad.sum(dim=0) if bias_needs_grad else None
        grad_add_to = grad if add_to_needs_grad else None
        return grad_x, grad_weight, grad_bias, grad_add_to
