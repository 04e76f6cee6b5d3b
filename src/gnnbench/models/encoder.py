"""What the rest of gnnbench needs of a model, and an adapter for any model in PyG's style."""

from collections.abc import Iterator

from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.calling import ModuleFactory, build_module, call_module
from gnnbench.models.shortcuts import Shortcuts


class Encoder(nn.Module):
    """A model whose `forward(view)` returns the states [len(view.nodes), out_channels]."""

    fast = False  # set by `accelerate`: the encoder may then skip unneeded rows and ask for sparse features
    shortcuts: Shortcuts | None = None  # set by `add_shortcuts`, if it has layers that are not gnnbench's own

    def takes_samples(self) -> bool:
        """Whether it can train on sampled neighbours and be evaluated layer by layer, as a view may ask."""
        return False

    def extra_loss(self) -> Tensor | None:
        """A term that the trainer adds to the loss of the forward pass just made, such as a KL divergence."""
        return None

    def diagnostics(self) -> dict[str, float]:
        """Further values to log with each epoch, as they were in its last step."""
        return {}

    def inner_parameters(self) -> Iterator[nn.Parameter]:
        """The parameters that get `inner_weight_decay`: those of the convs that do not read the input features."""
        return iter(())


class External(Encoder):
    """Makes an encoder of a model in PyG's style, `forward(x, edge_index, ...)`, which sees the whole graph."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, view: View) -> Tensor:
        shortcuts = self.shortcuts or Shortcuts()
        inputs = shortcuts.inputs(view, self.training)
        with shortcuts.running(inputs, self.training):
            states = call_module(self.model, inputs.x, inputs.blocks[0])
        return inputs.wanted(states)


def make_encoder(factory: ModuleFactory, in_channels: int, out_channels: int, **offered: int | None) -> Encoder:
    """Build the configured model. It gets those `offered` sizes, such as `edge_dim`, that it has parameters for."""
    model = build_module(factory, in_channels=in_channels, out_channels=out_channels, offered=offered)
    return model if isinstance(model, Encoder) else External(model)
