"""The layer of GraphGPS (Rampasek et al. 2022): GIN on the edges, beside attention over all of a graph's nodes."""

from torch import Tensor
from torch_geometric.nn import GPSConv

from gnnbench.errors import UserError
from gnnbench.models.convs import gin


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

    def forward(
        self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_attr: Tensor | None = None
    ) -> Tensor:
        for_the_local_conv = {} if edge_attr is None else {"edge_attr": edge_attr}
        return super().forward(x, edge_index, batch, **for_the_local_conv)
