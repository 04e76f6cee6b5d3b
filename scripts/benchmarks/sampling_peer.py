"""Seconds for a training epoch of two-layer SAGE with PyG's `NeighborLoader` or DGL's `DataLoader`.

python sampling_peer.py pyg|dgl graph.npz
"""

import sys
import time

import numpy as np
import torch
import torch.nn.functional as F


def pyg(x, edge_index, y, train):
    from torch_geometric.data import Data
    from torch_geometric.loader import NeighborLoader
    from torch_geometric.nn import SAGEConv
    from torch_geometric.utils import trim_to_layer

    convs = torch.nn.ModuleList([SAGEConv(x.shape[1], 64), SAGEConv(64, int(y.max()) + 1)])

    def loss(batch):
        h, edges = batch.x, batch.edge_index
        for layer, conv in enumerate(convs):
            h, edges, _ = trim_to_layer(layer, batch.num_sampled_nodes, batch.num_sampled_edges, h, edges)
            h = conv(F.dropout(h.relu() if layer else h, 0.5), edges)
        return F.cross_entropy(h[: batch.batch_size], batch.y[: batch.batch_size])

    return convs, NeighborLoader(Data(x, edge_index, y=y), [15, 10], train, batch_size=1024, shuffle=True), loss


def dgl(x, edge_index, y, train):
    import dgl

    convs = torch.nn.ModuleList(
        [dgl.nn.SAGEConv(x.shape[1], 64, "mean"), dgl.nn.SAGEConv(64, int(y.max()) + 1, "mean")]
    )

    def loss(batch):
        h = x[batch[0]]
        for layer, (conv, block) in enumerate(zip(convs, batch[2], strict=True)):
            h = conv(block, F.dropout(h.relu() if layer else h, 0.5))
        return F.cross_entropy(h, y[batch[1]])

    graph, sampler = dgl.graph(tuple(edge_index), num_nodes=len(x)), dgl.dataloading.NeighborSampler([10, 15])
    return convs, dgl.dataloading.DataLoader(graph, train, sampler, batch_size=1024, shuffle=True), loss


def main():
    arrays = {name: torch.from_numpy(array) for name, array in np.load(sys.argv[2]).items()}
    model, loader, loss = {"pyg": pyg, "dgl": dgl}[sys.argv[1]](**arrays)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    loss(next(iter(loader))).backward()
    start = time.perf_counter()
    for batch in loader:
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
