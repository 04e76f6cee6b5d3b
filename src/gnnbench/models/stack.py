"""The one layer stack that every conv goes into."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import JumpingKnowledge

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.sparse import first_rows
from gnnbench.graph.view import Reach, View, pieces
from gnnbench.models.convs import BlockConv, convolve, hops, takes_sparse
from gnnbench.models.encoder import Encoder, build, parameters
from gnnbench.models.layers import NORMS, Activation, mlp


class Stack(Encoder):
    """[embedding], then `num_layers` times dropout, conv, [skip], [norm] and activation, then a head.

    With `head="conv"` the last conv gives the output, and has no skip, norm or activation.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        conv: Callable[..., nn.Module],
        hidden_channels: int,
        num_layers: int,
        dropout: float,
        input_dropout: float | None,
        activation: str,
        norm: str | None,
        norm_last: bool,
        skip: bool | str,
        jumping_knowledge: str | None,
        embed: bool,
        head: str,
        output_heads: int,
        edge_dim: int | None = None,
    ) -> None:
        super().__init__()
        ends_in_conv = head == "conv" and not jumping_knowledge
        widths = [hidden_channels if embed else in_channels] + [hidden_channels] * num_layers
        self.input_dropout = nn.Dropout(dropout if input_dropout is None else input_dropout)
        self.dropout, self.norm_last = nn.Dropout(dropout), norm_last
        # The next layer's dropout goes with the activation, unless the head is to read the states without it.
        self.activation = Activation(activation, 0 if jumping_knowledge else dropout)
        self.embed = nn.Linear(in_channels, hidden_channels) if embed else None
        self.convs, self.skips, self.norms = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for depth, width in enumerate(widths[:-1], start=1):
            facts = {"edge_dim": edge_dim, "layer": depth}
            if ends_in_conv and depth == num_layers:
                self.convs.append(_make_conv(conv, width, out_channels, facts, output_heads))
                break
            self.convs.append(_make_conv(conv, width, hidden_channels, facts))
            if skip:
                same = width == hidden_channels and skip != "linear"
                self.skips.append(nn.Identity() if same else nn.Linear(width, hidden_channels))
            if norm:
                self.norms.append(NORMS[norm](hidden_channels))
        self.jump = JumpingKnowledge(jumping_knowledge, hidden_channels, num_layers) if jumping_knowledge else None
        width = hidden_channels * (num_layers if jumping_knowledge == "cat" else 1)
        between = [hidden_channels] if head == "mlp" else []
        self.head = None if ends_in_conv else mlp([width, *between, out_channels], dropout, activation)

    def forward(self, view: View) -> Tensor:
        if view.by_layer:
            return self._by_layer(view)
        inputs = view.inputs(self.reach(view), sparse=self.takes_sparse)
        return inputs.wanted(self.layers(inputs.x, inputs.blocks))

    def layers(self, x: Any, blocks: list[Block]) -> Tensor:
        x = first = self._embedded(x)
        states: list[Tensor] = []
        for depth, block in zip(range(len(self.convs)), cycle(blocks)):
            x = self._layer(depth, x, block, first)
            states = [*states, x] if self.jump else [x]
        return self._output([first_rows(state, len(x)) for state in states])

    def reach(self, view: View) -> Reach:
        if view.sampler:  # which is only allowed for convs that look one hop at most
            return tuple(0 if hops(conv) == 0 else 1 for conv in self.convs)
        # In training, batch norm's statistics make every row depend on every other.
        return None if not self.fast or (self.training and self._has_batch_norm) else self._hops

    def _embedded(self, x: Any) -> Any:
        x = self.input_dropout(x)
        return self.activation.function(self.embed(x)) if self.embed else x

    def _layer(self, depth: int, x: Any, block: Block, first: Any) -> Tensor:
        if self.jump if depth else self.embed:
            x = self.dropout(x)
        out = convolve(self.convs[depth], x, block, x_0=first)
        if self.head is None and depth == len(self.convs) - 1:
            return out
        if self.skips:
            out = out + self.skips[depth](first_rows(x, len(out)))
        if self.norms and self.norm_last:
            return self.activation.dropout(self.norms[depth](self.activation.function(out)))
        return self.activation(self.norms[depth](out) if self.norms else out)

    def _output(self, states: list[Tensor]) -> Tensor:
        x = self.dropout(self.jump(states)) if self.jump else states[-1]
        return x if self.head is None else self.head(x)

    def _by_layer(self, view: View) -> Tensor:
        """The exact output, with each layer's states kept on the host and computed a piece at a time."""
        graph = view.graph

        def embedded(nodes: np.ndarray) -> Any:
            return self._embedded(graph.features(nodes, self.takes_sparse))

        def rows(state: Tensor, nodes: np.ndarray) -> Tensor:
            return state.index_select(0, torch.from_numpy(nodes)).to(graph.device)

        states: list[Tensor] = []
        for depth, conv in enumerate(self.convs):
            parts = []
            for block in pieces(graph):
                first = embedded(block.nodes) if depth == 0 or "x_0" in parameters(type(conv).forward) else None
                parts.append(self._layer(depth, rows(states[-1], block.nodes) if depth else first, block, first).cpu())
            states = [*(states if self.jump else []), torch.cat(parts)]
        groups = np.array_split(view.nodes, 1 + len(view.nodes) // 2**16)
        return torch.cat([self._output([rows(state, nodes) for state in states]) for nodes in groups])

    def takes_samples(self) -> bool:
        return not any(isinstance(conv, BlockConv) and conv.hops is None for conv in self.convs)

    def inner_parameters(self) -> Iterator[nn.Parameter]:
        return self.convs[0 if self.embed else 1 :].parameters()

    @cached_property
    def _hops(self) -> Reach:
        reach: Any = tuple(map(hops, self.convs))
        return None if None in reach else reach

    @cached_property
    def _has_batch_norm(self) -> bool:
        return any(isinstance(module, torch.nn.BatchNorm1d) for module in self.modules())

    @cached_property
    def takes_sparse(self) -> bool:
        added_to_output = self.skips and isinstance(self.skips[0], nn.Identity)
        return self.fast and (bool(self.embed) or (takes_sparse(self.convs[0]) and not added_to_output))


def _make_conv(
    conv: Any, in_channels: int, out_channels: int, facts: dict[str, Any], output_heads: int | None = None
) -> nn.Module:
    """Widths are totals over attention heads. An output layer has its own number of heads, and averages them."""
    options = getattr(conv, "keywords", {})
    if "heads" in options and output_heads:
        facts = facts | {"heads": output_heads, "concat": False}
    elif "heads" in options and options.get("concat", True):
        if out_channels % options["heads"]:
            raise UserError(
                f"model.hidden_channels={out_channels} is the total over the heads, so it must be a multiple "
                f"of model.conv.heads={options['heads']}."
            )
        out_channels //= options["heads"]
    return build(conv, in_channels, out_channels, facts=facts)
