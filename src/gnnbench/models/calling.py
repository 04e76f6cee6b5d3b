"""How a model or conv in PyG's style is built and called: it gets the optional arguments that it has names for.

| Where                 | Always                        | If it has a parameter of that name              |
|-----------------------|-------------------------------|-------------------------------------------------|
| A model's constructor | `in_channels`, `out_channels` | `edge_dim`, `num_nodes`, `window` (forecasts)   |
| A conv's constructor  | those two, by position        | `edge_dim`, `layer` (counted from 1)            |
| `forward`             | `x`, `edge_index`             | `edge_weight`, `edge_attr`, `batch`, `x_0`      |

Constructors also get their options from the config. `x_0`, the input of the first layer, is for convs only.
A `forward` that takes nothing but `x` gets no edges. An argument that the data lacks is left out, not passed as None.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache

from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.sparse import Matrix

ModuleFactory = Callable[..., nn.Module]  # a class or function from the config, with its options bound

BLOCK_ARGUMENTS = ("edge_weight", "edge_attr", "batch")


def build_module(factory: ModuleFactory, *args: int, offered: Mapping[str, int | None], **kwargs: int) -> nn.Module:
    """Call `factory(*args, **kwargs)`, adding each of the `offered` arguments that it has a parameter for."""
    try:
        parameters = inspect.signature(factory).parameters
        accepted = {name: value for name, value in offered.items() if name in parameters and value is not None}
        return factory(*args, **kwargs, **accepted)
    except (TypeError, ValueError) as error:
        target = getattr(factory, "func", factory)
        reason = error.__cause__ or error
        raise UserError(f"Cannot build {target.__name__} from the model's config: {reason}") from error


def call_module(module: nn.Module, x: Matrix, block: Block, x_0: Matrix | None = None) -> Tensor:
    """Run the module on the block's edges, with the optional arguments that its `forward` has parameters for."""
    parameters = _names_after_x(type(module).forward)
    if not parameters:
        return module(x)
    optional = {name: getattr(block, name) for name in BLOCK_ARGUMENTS if name in parameters}
    if "x_0" in parameters:
        optional["x_0"] = x_0
    given = {name: value for name, value in optional.items() if value is not None}
    if "edge_index" in parameters:
        return module(x, edge_index=block.edge_index, **given)
    return module(x, block.edge_index, **given)


def takes_x_0(conv: nn.Module) -> bool:
    """Whether the conv also reads the input of the first layer, as GCNII does."""
    return "x_0" in _names_after_x(type(conv).forward)


@cache
def _names_after_x(forward: Callable[..., Tensor]) -> tuple[str, ...]:
    """The names of the parameters of `forward` that come after `self` and `x`."""
    return tuple(inspect.signature(forward).parameters)[2:]
