"""What the tasks need of a model, and how any PyG model is made to fit."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.view import View


class Encoder(nn.Module):
    """`forward(view)` gives the states [len(view.nodes), out_channels]."""

    fast = False  # whether it may prune rows and take sparse features
    penalty: Tensor | None = None  # left by a training step, and added to its loss

    def takes_samples(self) -> bool:
        """Whether it honours a view's `sampler` and `by_layer`."""
        return False

    def diagnostics(self) -> dict[str, float]:
        """Further curves to log, as of the last step."""
        return {}

    def inner_parameters(self) -> Iterator[nn.Parameter]:
        """Those of the convs that do not read the input features."""
        return iter(())


class External(Encoder):
    """A model in PyG's style, `forward(x, edge_index, ...)`, which sees the whole graph."""

    opaque = True

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs()
        return inputs.wanted(call(self.model, inputs.x, inputs.blocks[0]))


def make_encoder(factory: Callable[..., nn.Module], in_channels: int, out_channels: int, **facts: Any) -> Encoder:
    model = build(factory, in_channels=in_channels, out_channels=out_channels, facts=facts)
    return model if isinstance(model, Encoder) else External(model)


def build(factory: Callable[..., nn.Module], *args: Any, facts: dict[str, Any], **kwargs: Any) -> nn.Module:
    """Call a factory from the config, adding those `facts` (such as `edge_dim`) that it has a parameter for."""
    name = getattr(factory, "func", factory).__name__
    try:
        wanted = inspect.signature(factory).parameters
        return factory(*args, **kwargs, **{k: v for k, v in facts.items() if k in wanted and v is not None})
    except (TypeError, ValueError) as error:
        raise UserError(f"Cannot build {name} from the model's config: {error.__cause__ or error}") from error


def call(module: nn.Module, x: Tensor, block: Block, **extras: Any) -> Tensor:
    """Run a module in PyG's style, passing by keyword whatever its `forward` has a name for."""
    names = parameters(type(module).forward)
    if not names:
        return module(x)
    given: dict[str, Any] = {
        name: getattr(block, name) for name in ("edge_weight", "edge_attr", "batch") if name in names
    }
    given = {name: value for name, value in (given | extras).items() if name in names and value is not None}
    if "edge_index" in names:
        return module(x, edge_index=block.edge_index, **given)
    return module(x, block.edge_index, **given)


@cache
def parameters(forward: Any) -> tuple[str, ...]:
    """The names after `self` and `x`."""
    return tuple(inspect.signature(forward).parameters)[2:]
