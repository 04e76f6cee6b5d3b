"""A stand-in for R-GCN. It multiplies by a relation's matrix only for the nodes that have edges of that relation."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.nn import RGCNConv

from gnnbench.fast.stand_in import ConvStandIn, sums_messages
from gnnbench.graph.block import Block
from gnnbench.graph.by_type import edge_types
from gnnbench.graph.sparse import Sparse, first_rows


class Groups(NamedTuple):
    """A group is the edges of one relation into one node. The groups are sorted by relation."""

    gather: Sparse  # [groups, num_in]
    scatter: Sparse  # [num_out, groups]
    relations: list[int]  # those that have any
    sizes: list[int]


class FastRGCN(ConvStandIn, RGCNConv):
    takes_sparse = False

    @staticmethod
    def supports(layer: RGCNConv) -> bool:
        return (sums_messages(layer) or layer.aggr == "mean") and layer.num_blocks is None

    def forward(self, x: Tensor, block: Block) -> Tensor:
        groups = block.derived(_groups, self.aggr == "mean")
        weights = self.weight if self.num_bases is None else torch.tensordot(self.comp, self.weight, 1)
        out = x.new_zeros(block.num_out, self.out_channels)
        if groups.relations:
            of_relation = weights.unbind()
            parts = (groups.gather @ x).split(groups.sizes)
            messages = [part @ of_relation[k] for k, part in zip(groups.relations, parts, strict=True)]
            out = groups.scatter @ torch.cat(messages)
        if self.root is not None:
            out = torch.addmm(out, first_rows(x, block.num_out), self.root)
        return out if self.bias is None else out + self.bias


def _groups(block: Block, takes_means: bool) -> Groups:
    target = np.arange(block.num_out).repeat(np.diff(block.ptr))
    keys, group, counts = np.unique(edge_types(block) * block.num_out + target, return_inverse=True, return_counts=True)
    relation_of_group, target_of_group = np.divmod(keys, max(block.num_out, 1))
    shares = 1 / counts[group] if takes_means else np.ones(len(group))
    gather = sp.csr_array((shares, (group, block.source)), (len(keys), len(block.nodes)))
    scatter = sp.csr_array((np.ones(len(keys)), (target_of_group, np.arange(len(keys)))), (block.num_out, len(keys)))
    relations, sizes = np.unique(relation_of_group, return_counts=True)
    device = block.graph.device
    return Groups(Sparse.of(gather, device), Sparse.of(scatter, device), relations.tolist(), sizes.tolist())
