"""Types, links, graphs and forecasts beside the loops that one would write in plain PyG for the same models.

On both sides an epoch is the training steps and an evaluation of all three splits.
"""

import numpy as np
import torch
import torch.nn.functional as F
from benchmarks.timing import DATA, chosen, header, interleaved, median_ms, ours, row
from sklearn.metrics import roc_auc_score
from torch import nn
from torch_geometric.data import Data, HeteroData
from torch_geometric.datasets import HGBDataset, Planetoid, TUDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GAE, GCN, GIN, GCNConv, RGCNConv, global_add_pool
from torch_geometric.transforms import RandomLinkSplit

from gnnbench.data.hgb import hgb
from gnnbench.data.settings import HGBSettings

LOS = f"{DATA}/user-files/los-loop"


def links(device: str) -> float:
    split = RandomLinkSplit(0.05, 0.1, is_undirected=True, split_labels=True)
    parts = split(Planetoid(DATA, "Cora")[0].to(device))
    train, model = parts[0], GAE(GCN(1433, 32, 2, 16, cached=True)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)

    def epoch() -> None:
        optimizer.zero_grad()
        model.recon_loss(model.encode(train.x, train.edge_index), train.pos_edge_label_index).backward()
        optimizer.step()
        with torch.no_grad():
            z = model.encode(train.x, train.edge_index)
            for part in parts:
                scores = model.decode(z, torch.cat([part.pos_edge_label_index, part.neg_edge_label_index], dim=1))
                roc_auc_score(torch.cat([part.pos_edge_label, part.neg_edge_label]).cpu(), scores.cpu())

    return median_ms(epoch, 30)


def in_batches(model: nn.Module, loss: object, graphs: list[Data], train_share: float, device: str) -> float:
    train, everything = DataLoader(graphs[: int(train_share * len(graphs))], 32, shuffle=True), DataLoader(graphs, 128)
    optimizer = torch.optim.Adam(model.to(device).parameters(), 0.003)

    def epoch() -> None:
        model.train()
        for batch in train:
            optimizer.zero_grad()
            loss(model(batch.to(device)), batch.y).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            for batch in everything:
                loss(model(batch.to(device)), batch.y).item()

    return median_ms(epoch, 3)


class GraphClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gin = GIN(37, 32, 3, 32, norm="batch_norm", jk="cat")
        for conv in self.gin.convs:
            conv.nn.norms[0] = nn.Identity()  # model=gin has a norm after each conv, but none inside
        self.head = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 2))

    def forward(self, batch: Data) -> torch.Tensor:
        return self.head(global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch))


def graphs(device: str) -> float:
    return in_batches(GraphClassifier(), F.cross_entropy, list(TUDataset(DATA, "NCI1").shuffle()), 0.8, device)


class Forecaster(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.time = nn.Sequential(nn.Conv1d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(80, 32))
        self.static, self.convs = nn.Parameter(torch.zeros(207, 32)), nn.ModuleList(GCNConv(32, 32) for _ in range(2))
        self.head, self.autoregression = nn.Linear(32, 3), nn.Linear(12, 3, bias=False)

    def forward(self, batch: Data) -> torch.Tensor:
        h = (self.time(batch.x[:, None]) + self.static.repeat(batch.num_graphs, 1)).relu()
        for conv in self.convs:
            h = (conv(h, batch.edge_index, batch.edge_weight) + h).relu()
        return batch.x[:, -1:] + self.head(h) + self.autoregression(batch.x)


def forecasts(device: str) -> float:
    speed = torch.from_numpy(np.loadtxt(f"{LOS}/los_speed.csv", np.float32, delimiter=",", skiprows=1))
    matrix = torch.from_numpy(np.loadtxt(f"{LOS}/los_adj.csv", np.float32, delimiter=","))
    edges = {"edge_index": matrix.nonzero().T, "edge_weight": matrix[matrix > 0]}
    windows = ((speed - speed.mean()) / speed.std()).unfold(0, 15, 1)
    return in_batches(Forecaster(), F.mse_loss, [Data(w[:, :12], y=w[:, 12:], **edges) for w in windows], 0.7, device)


class RelationalClassifier(nn.Module):
    def __init__(self, graph: HeteroData) -> None:
        super().__init__()
        self.embed = nn.ModuleList(
            nn.Linear(store.num_features, 64) if "x" in store else nn.Embedding(store.num_nodes, 64)
            for store in graph.node_stores
        )
        self.convs = nn.ModuleList(RGCNConv(64, 64, len(graph.edge_types)) for _ in range(3))
        self.head = nn.Linear(64, 4)

    def forward(self, inputs: list[torch.Tensor], edges: Data) -> torch.Tensor:
        x = torch.cat([embed(own) for embed, own in zip(self.embed, inputs, strict=True)])
        for conv in self.convs:
            x = conv(F.dropout(x.relu(), 0.5, self.training), edges.edge_index, edges.edge_type)
        return self.head(F.dropout(x[: len(inputs[0])].relu(), 0.5, self.training))


def typed(device: str) -> float:
    """It spares itself the dropout of the features, which `model=rgcn` has."""
    hgb(HGBSettings(name="dblp"), DATA, mirror=None)  # which unpacks the files
    graph = HGBDataset(f"{DATA}/hgb", "dblp")[0].to(device)
    inputs = [store.x if "x" in store else torch.arange(store.num_nodes, device=device) for store in graph.node_stores]
    edges = graph.to_homogeneous(node_attrs=[], edge_attrs=[])
    authors = graph["author"]
    model = RelationalClassifier(graph).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)

    def epoch() -> None:
        optimizer.zero_grad()
        F.cross_entropy(model.train()(inputs, edges)[authors.train_mask], authors.y[authors.train_mask]).backward()
        optimizer.step()
        with torch.no_grad():
            (model.eval()(inputs, edges).argmax(dim=1) == authors.y).float().mean().item()

    return median_ms(epoch, 5)


CASES = {
    "types: rgcn on DBLP": (typed, "model=rgcn dataset=hgb_dblp", 20),
    "links: gae on Cora": (links, "model=gae", 100),
    "graphs: gin on NCI1": (graphs, "model=gin dataset=nci1", 5),
    "forecasts: stgnn on los-loop": (
        forecasts,
        f"model=stgnn dataset=files dataset.series={LOS}/los_speed.csv dataset.edges={LOS}/los_adj.csv",
        3,
    ),
}


def main(only: str, device: str) -> None:
    header("Task", "plain PyG ms", "gnnbench ms", "Ratio")
    for name in chosen(CASES, only):
        by_hand, settings, epochs = CASES[name]
        plain, fast = interleaved(
            (by_hand, device), (ours, f"{settings} device={device}", epochs), rounds=1 if "los" in name else 2
        )
        row(name, plain.ms, fast.ms, plain.ms / fast.ms)
