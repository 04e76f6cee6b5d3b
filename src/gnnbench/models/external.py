"""A user's whole model in PyG's style, as an encoder."""

import logging
from collections.abc import Mapping
from itertools import combinations

import torch
from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.view import Inputs, View
from gnnbench.models.building import ModuleFactory, build_model
from gnnbench.models.calling import attributes_for, call_module
from gnnbench.models.encoder import Encoder
from gnnbench.models.shortcuts import Shortcuts

log = logging.getLogger(__name__)


class External(Encoder):
    """The model returns its output, or a tuple of that, then any extra loss terms and dicts of values to log."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self._as_given: tuple[str, ...] | None = None  # the features that it takes in their original dtypes
        self._extra_loss: Tensor | None = None
        self._logged: dict[str, Tensor | float] = {}

    def forward(self, view: View) -> Tensor:
        inputs = self._inputs(view)
        out = self._call(inputs)
        block = inputs.blocks[0]
        if len(out) != len(block.nodes):
            raise UserError(
                f"{type(self.model).__name__} returned {len(out):,} rows for {len(block.nodes):,} nodes. "
                "It must give one for each node, or with task=graph one for each graph."
            )
        return inputs.wanted(attributes_for(self.model, block).restored(out))

    def unchecked_output(self, view: View) -> Tensor:
        """The output as the model gives it, which has a row for each graph if the model pools for itself."""
        return self._call(self._inputs(view))

    def takes_samples(self) -> bool:
        """As with PyG's `NeighborLoader`, it trains on a sampled subgraph. It is evaluated on the whole graph."""
        return True

    def extra_loss(self) -> Tensor | None:
        loss, self._extra_loss = self._extra_loss, None
        return loss

    def diagnostics(self) -> dict[str, float]:
        return {name: float(value) for name, value in self._logged.items()}

    def _inputs(self, view: View) -> Inputs:
        return (self.shortcuts or Shortcuts()).inputs(view, self.training)

    def _call(self, inputs: Inputs) -> Tensor:
        if self._as_given is None:
            self._as_given = self._choose_dtypes(inputs)
        with (self.shortcuts or Shortcuts()).running(inputs, self.training):
            returned = call_module(self.model, inputs.x, inputs.blocks[0], as_given=self._as_given)
        out, *others = returned if isinstance(returned, tuple | list) else (returned,)
        if not isinstance(out, Tensor):
            raise UserError(
                f"{type(self.model).__name__} returned a {type(out).__name__}. It must return a tensor, "
                "or a tuple of a tensor and then an extra loss or a dict of values to log."
            )
        if self.training:
            self._keep(others)
        if out.dim() == 1 and len(inputs.blocks[0].graphs) == 1 and len(out) != len(inputs.blocks[0].nodes):
            return out[None]  # the one graph's row, which the model has squeezed
        return out if out.dim() >= 2 else out.reshape(-1, 1)

    def _keep(self, others: list[object]) -> None:
        """A tensor with several values, such as hidden states beside the output, is no loss and is passed over."""
        losses = [other.reshape(()) for other in others if isinstance(other, Tensor) and other.numel() == 1]
        self._extra_loss = torch.stack(losses).sum() if losses else None
        if self._extra_loss is not None:
            self._logged["loss/extra"] = self._extra_loss.detach()
        for other in others:
            if isinstance(other, Mapping):
                self._logged |= {str(name): torch.as_tensor(value).detach() for name, value in other.items()}

    def _choose_dtypes(self, inputs: Inputs) -> tuple[str, ...]:
        """The original dtypes, unless the model fails on them and works on float32, as `Linear` does on integers."""
        data = inputs.blocks[0].graph.data
        converted = [name for name, given in (("x", data.node_attrs), ("edge_attr", data.edge_attrs)) if name in given]
        if not converted:
            return ()
        for count in range(len(converted), -1, -1):
            for as_given in combinations(converted, count):
                if self._works_on(inputs, as_given):
                    if as_floats := [name for name in converted if name not in as_given]:
                        log.info("The model fails on %s as it was given, so it gets float32.", " and ".join(as_floats))
                    return as_given
        return tuple(converted)  # it fails either way, and is about to show the user how

    def _works_on(self, inputs: Inputs, as_given: tuple[str, ...]) -> bool:
        was_training = self.model.training
        device = inputs.blocks[0].graph.device
        try:
            with torch.no_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
                call_module(self.model.eval(), inputs.x, inputs.blocks[0], as_given=as_given)
        except Exception:  # of whatever kind the model's own code raises
            return False
        finally:
            self.model.train(was_training)
        return True


def make_encoder(factory: ModuleFactory, in_channels: int, out_channels: int, **offered: object) -> Encoder:
    """Build the configured model. It gets those `offered` sizes, such as `edge_dim`, that it has parameters for."""
    model = build_model(factory, in_channels, out_channels, offered)
    return model if isinstance(model, Encoder) else External(model)
