"""The heterogeneous graph transformer's layer (Hu et al. 2020), for the stack."""

from torch import Tensor
from torch_geometric.nn import HGTConv

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.by_type import ByType, EdgeKey
from gnnbench.graph.sparse import first_rows
from gnnbench.models.convs import BlockConv


class HGT(BlockConv, HGTConv):
    takes_sparse = False

    def __init__(
        self, in_channels: int, out_channels: int, metadata: tuple[list[str], list[EdgeKey]], num_heads: int
    ) -> None:
        if out_channels % num_heads:
            raise UserError(f"model.hidden_channels={out_channels} must be a multiple of model.conv.num_heads.")
        super().__init__(in_channels, out_channels, metadata, num_heads)

    def forward(self, x: Tensor, block: Block) -> Tensor:
        by_type = block.derived(ByType)
        # The layer projects all of a relation's sources, even if it has no edges. It needs at least one relation.
        edges = {key: ends for key, ends in by_type.edge_index.items() if ends.numel()} or by_type.edge_index
        return first_rows(by_type.joined(super().forward(by_type.split(x), edges)), block.num_out)
