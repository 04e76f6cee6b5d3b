"""What the rest of gnnbench needs of a model."""

from collections.abc import Iterator

from torch import Tensor, nn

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
