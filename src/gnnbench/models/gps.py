"""The layer of GraphGPS (Rampasek et al. 2022): GIN on the edges, beside attention over all of a graph's nodes."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GPSConv

from gnnbench.errors import UserError
from gnnbench.models.convs import gin

SMALL_GRAPH = 32  # nodes; below this, padding costs less than another call


class AttentionBySize(nn.MultiheadAttention):
    """Self-attention on padded graphs. Those of like size go together, so that few padded pairs are scored."""

    def forward(  # type: ignore[override]
        self, query: Tensor, key: Tensor, value: Tensor, key_padding_mask: Tensor, need_weights: bool
    ) -> tuple[Tensor, None]:
        sizes = (~key_padding_mask).sum(dim=1)
        size_class = sizes.clamp(min=SMALL_GRAPH).log2().ceil()
        out = torch.zeros_like(query)
        for chosen in size_class.unique():
            graphs = (size_class == chosen).nonzero()[:, 0]
            length = int(sizes[graphs].max())
            rows = query[graphs, :length]
            padding = key_padding_mask[graphs, :length]
            out[graphs, :length], _ = super().forward(rows, rows, rows, key_padding_mask=padding, need_weights=False)
        return out, None


class GPS(GPSConv):
    def __init__(
        self,
        in_channels: int,
        channels_per_head: int,
        heads: int,
        dropout: float,
        attention_dropout: float,
        edge_dim: int | None = None,
    ) -> None:
        if in_channels != channels_per_head * heads:
            raise UserError("GPS's layers keep their width, so it needs model.embed=true and model.head=linear or mlp.")
        super().__init__(
            in_channels,
            gin(in_channels, in_channels, norm=None, train_eps=False, edge_dim=edge_dim),
            heads=heads,
            dropout=dropout,
            norm_kwargs={"allow_single_element": True},
            attn_kwargs={"dropout": attention_dropout},
        )
        self.attn.__class__ = AttentionBySize

    def forward(
        self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_attr: Tensor | None = None
    ) -> Tensor:
        for_the_local_conv = {} if edge_attr is None else {"edge_attr": edge_attr}
        return super().forward(x, edge_index, batch, **for_the_local_conv)
