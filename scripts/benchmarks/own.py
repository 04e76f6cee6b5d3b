"""A user's conv and PyG's convs in the stack, beside the same command with `fast=false`. It counts CPU time."""

import statistics
import time

from benchmarks.timing import chosen, header, interleaved, ours, row
from torch import Tensor
from torch_geometric.nn import Linear, MessagePassing

PYG_CONVS = {
    **dict.fromkeys(("ARMAConv", "ClusterGCNConv", "FeaStConv", "FiLMConv", "GCNConv", "GENConv", "GeneralConv"), ""),
    **dict.fromkeys(("GraphConv", "LEConv", "MFConv", "ResGatedGraphConv", "SAGEConv", "TAGConv"), ""),
    "ChebConv": "+model.conv.K=2",
    "EGConv": "+model.conv.num_heads=1",
    "SSGConv": "+model.conv.alpha=0.1",
    "SuperGATConv": "+model.conv.heads=2",
    "TransformerConv": "+model.conv.heads=2",
}
OWN_CASES = {
    f"{name} Difference": f"dataset={name.lower()} model.conv._target_={__name__}.Difference model.hidden_channels=32"
    for name in ("Cora", "CiteSeer", "PubMed")
}
PYG_CASES = {
    f"Cora {name}": f"model.conv._target_=torch_geometric.nn.{name} {PYG_CONVS[name]}" for name in sorted(PYG_CONVS)
}


class Difference(MessagePassing):
    """The conv of docs/extending.md."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(aggr="mean")
        self.own = Linear(in_channels, out_channels)
        self.change = Linear(in_channels, out_channels)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.own(x) + self.propagate(edge_index, h=self.change(x))

    def message(self, h_i: Tensor, h_j: Tensor) -> Tensor:
        return h_j - h_i


def main(only: str, device: str) -> None:
    header("Case", "plain ms", "gnnbench ms", "Ratio")
    clock = time.process_time if device == "cpu" else time.perf_counter
    cases = OWN_CASES | PYG_CASES
    pyg_ratios = []
    for name in chosen(cases, only):
        settings = f"model=stack {cases[name]} device={device} threads=1"
        plain, fast = interleaved((ours, f"{settings} fast=false", 5, clock), (ours, settings, 50, clock), rounds=1)
        row(name, plain.ms, fast.ms, plain.ms / fast.ms)
        if name in PYG_CASES:
            pyg_ratios.append(plain.ms / fast.ms)
    if pyg_ratios:
        mean = statistics.geometric_mean(pyg_ratios)
        print(f"\nOver PyG's convs the geometric mean is {mean:.1f}x, and the lowest {min(pyg_ratios):.1f}x.")
