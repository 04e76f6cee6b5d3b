"""The one layer stack that every conv goes into."""

from collections.abc import Iterator
from functools import cached_property
from itertools import cycle

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import JumpingKnowledge

from gnnbench.graph.block import Block
from gnnbench.graph.sparse import Matrix, first_rows
from gnnbench.graph.view import Reach, View, pieces
from gnnbench.models.building import build_conv
from gnnbench.models.calling import takes_x_0
from gnnbench.models.convs import BlockConv, convolve, hops, takes_sparse
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable, Activation, make_norm, mlp
from gnnbench.models.settings import StackSettings

HEAD_ROWS = 2**16  # the most nodes that the head reads at once in an evaluation layer by layer


class Stack(Accelerable, Encoder):
    """Runs [an embedding], then `num_layers` times dropout, conv, [skip], [norm] and activation, then a head.

    The parts in brackets are optional. With `head="conv"` the last conv gives the output, and has no skip, norm
    or activation.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        settings: StackSettings,
        edge_dim: int | None = None,
        num_relations: int | None = None,
        deg: Tensor | None = None,
        metadata: object = None,
    ) -> None:
        super().__init__()
        hidden_channels = settings.hidden_channels
        self.norm_last = settings.norm_last
        self.input_dropout = nn.Dropout(settings.dropout if settings.input_dropout is None else settings.input_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        # The next layer's dropout is fused with the activation, unless jumping knowledge needs the states without it.
        self.activation = Activation(settings.activation, 0 if settings.jumping_knowledge else settings.dropout)
        self.embed = nn.Linear(in_channels, hidden_channels) if settings.embed else None
        self.convs = nn.ModuleList()
        self.conv_widths: list[int] = []  # of each conv's input
        self.skips = nn.ModuleList()
        self.norms = nn.ModuleList()

        make_conv = settings.conv.factory()
        about_data = {"edge_dim": edge_dim, "num_relations": num_relations, "deg": deg, "metadata": metadata}
        width = hidden_channels if settings.embed else in_channels
        channels_per_head = hidden_channels // settings.conv.concatenated_heads
        for layer in range(1, settings.num_hidden_layers + 1):
            self.convs.append(build_conv(make_conv, width, channels_per_head, about_data | {"layer": layer}))
            self.conv_widths.append(width)
            if settings.skip:
                needs_projection = settings.skip == "linear" or width != hidden_channels
                self.skips.append(nn.Linear(width, hidden_channels) if needs_projection else nn.Identity())
            if settings.norm:
                self.norms.append(make_norm(settings.norm, hidden_channels))
            width = hidden_channels
        if settings.ends_in_conv:
            offered = about_data | {"layer": settings.num_layers}
            if settings.conv.heads:
                offered |= {"heads": settings.output_heads, "concat": False}
            self.convs.append(build_conv(make_conv, width, out_channels, offered))
            self.conv_widths.append(width)

        self.jump = None
        if settings.jumping_knowledge:
            self.jump = JumpingKnowledge(settings.jumping_knowledge, hidden_channels, settings.num_layers)
        self.head = None if settings.ends_in_conv else _make_head(settings, out_channels)

    def forward(self, view: View) -> Tensor:
        if view.by_layer:
            return self._forward_by_layer(view)
        inputs = view.inputs(self.reach(view), sparse=self.takes_sparse)
        return inputs.wanted(self.layers(inputs.x, inputs.blocks))

    def layers(self, x: Matrix, blocks: list[Block]) -> Tensor:
        """Run the whole stack on `x`, given a block for each conv, or one block for them all."""
        x_0 = self._embed(x)
        x = x_0
        states: list[Tensor] = []  # those that the head reads
        for index, block in zip(range(len(self.convs)), cycle(blocks)):
            x = self._layer(index, first_rows(x, len(block.nodes)), block, x_0)
            if not self.jump:
                states.clear()
            states.append(x)
        num_out = x.shape[0]
        return self._output([first_rows(state, num_out) for state in states])

    def _embed(self, x: Matrix) -> Matrix:
        x = self.input_dropout(x)
        if self.embed:
            return self.activation.function(self.embed(x))
        return self.shortcuts.features(x) if self.shortcuts else x

    def _layer(self, index: int, x: Matrix, block: Block, x_0: Matrix | None) -> Tensor:
        # Any other input has had its dropout, from `input_dropout` or from the previous layer's activation.
        needs_dropout = self.embed is not None if index == 0 else self.jump is not None
        if needs_dropout:
            x = self.dropout(x)
        out = convolve(self.convs[index], x, block, x_0)
        is_output_layer = self.head is None and index == len(self.convs) - 1
        if is_output_layer:
            return out
        if self.skips:
            out = out + self._skip(index, x, len(out))
        if not self.norms:
            return self.activation(out)
        norm = self.norms[index]
        if self.norm_last:
            return self.activation.dropout(norm(self.activation.function(out)))
        return self.activation(norm(out))

    def _skip(self, index: int, x: Matrix, num_rows: int) -> Tensor:
        if index == 0 and self.shortcuts:  # A slice would turn its sparse features dense.
            return first_rows(self.skips[index](x), num_rows)
        return self.skips[index](first_rows(x, num_rows))

    def _output(self, states: list[Tensor]) -> Tensor:
        x = self.dropout(self.jump(states)) if self.jump else states[-1]
        return x if self.head is None else self.head(x)

    def _forward_by_layer(self, view: View) -> Tensor:
        """The exact output for a large graph. Each layer runs a piece at a time, and its states stay on the host."""
        graph = view.graph

        def embedded(nodes: np.ndarray) -> Matrix:
            return self._embed(graph.features(nodes, self.takes_sparse))

        def rows_on_device(state: Tensor, nodes: np.ndarray) -> Tensor:
            return state.index_select(0, torch.from_numpy(nodes)).to(graph.device)

        states: list[Tensor] = []
        for index, conv in enumerate(self.convs):
            parts = []
            for block in pieces(graph):
                if index == 0:
                    x = embedded(block.nodes)
                    x_0: Matrix | None = x
                else:
                    x = rows_on_device(states[-1], block.nodes)
                    x_0 = embedded(block.nodes) if takes_x_0(conv) else None
                parts.append(self._layer(index, x, block, x_0).cpu())
            if not self.jump:
                states.clear()
            states.append(torch.cat(parts))

        outputs = []
        for nodes in np.array_split(view.nodes, 1 + len(view.nodes) // HEAD_ROWS):
            outputs.append(self._output([rows_on_device(state, nodes) for state in states]))
        return torch.cat(outputs)

    def reach(self, view: View) -> Reach:
        """How many hops each conv needs around its output rows, or None to compute every node of the graph."""
        if view.sampler:  # Sampling is allowed only for convs that need one hop at most.
            return tuple(0 if hops(conv) == 0 else 1 for conv in self.convs)
        uses_batch_statistics = self.training and self._has_batch_norm  # which depend on every row
        if not self.fast or uses_batch_statistics:
            return None
        return self.shortcuts.reach(self.training) if self.shortcuts else self._hops_of_convs

    def takes_samples(self) -> bool:
        if self.shortcuts and self.shortcuts.hops:
            return max(self.shortcuts.hops) <= 1
        return not any(isinstance(conv, BlockConv) and conv.hops is None for conv in self.convs)

    def inner_parameters(self) -> Iterator[nn.Parameter]:
        inner_convs = self.convs if self.embed else self.convs[1:]
        return inner_convs.parameters()

    @cached_property
    def takes_sparse(self) -> bool:
        """Whether the input features may be `Sparse`."""
        if not self.fast:
            return False
        if self.embed or (self.shortcuts and self.shortcuts.as_tensor):
            return True
        adds_features_to_output = len(self.skips) > 0 and isinstance(self.skips[0], nn.Identity)
        return takes_sparse(self.convs[0]) and not adds_features_to_output

    @cached_property
    def _hops_of_convs(self) -> Reach:
        known = tuple(count for count in map(hops, self.convs) if count is not None)
        return known if len(known) == len(self.convs) else None

    @cached_property
    def _has_batch_norm(self) -> bool:
        return any(isinstance(module, nn.BatchNorm1d) for module in self.modules())


def _make_head(settings: StackSettings, out_channels: int) -> nn.Module:
    in_channels = settings.hidden_channels
    if settings.jumping_knowledge == "cat":
        in_channels *= settings.num_layers
    if settings.head == "mlp":
        return mlp([in_channels, settings.hidden_channels, out_channels], settings.dropout, settings.activation)
    return mlp([in_channels, out_channels])
