"""What is known about the layers of torch and PyG. It goes by exact type, since a subclass may compute anything."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import nn
from torch.nn.modules import module as torch_module
from torch_geometric.nn.conv import gen_conv
from torch_geometric.utils._trim_to_layer import TrimToLayer

from gnnbench.fast.dropout import FastDropout
from gnnbench.fast.locality.values import require
from gnnbench.models.layers import BatchNorm
from gnnbench.models.sage import ShuffledLSTM

ACTIVATIONS = {
    *(nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.ELU, nn.SELU, nn.CELU, nn.GELU, nn.SiLU, nn.Mish, nn.Softplus),
    *(nn.Sigmoid, nn.Tanh, nn.Identity),
}
ACTIVATION_FUNCTIONS = (F.relu, F.leaky_relu, F.elu, F.gelu, F.silu, F.sigmoid, F.tanh)
AGGREGATIONS = {
    *(pyg.SumAggregation, pyg.MeanAggregation, pyg.MaxAggregation, pyg.MinAggregation),
    *(pyg.VarAggregation, pyg.StdAggregation, pyg.SoftmaxAggregation, ShuffledLSTM),
}
# With the options under which each keeps the rows of a matrix apart. Batch norm does so only in evaluation.
ROW_WISE: dict[type, Callable[[Any], bool]] = {
    **dict.fromkeys((*ACTIVATIONS, nn.PReLU, nn.Linear, pyg.Linear, pyg.MLP, pyg.BatchNorm), lambda layer: True),
    **dict.fromkeys((nn.Dropout, FastDropout), lambda layer: not layer.inplace),
    **dict.fromkeys((nn.Softmax, nn.LogSoftmax), lambda layer: layer.dim in (1, -1)),
    nn.LayerNorm: lambda layer: len(layer.normalized_shape) == 1,
    pyg.LayerNorm: lambda layer: layer.mode == "node",
    **dict.fromkeys((nn.BatchNorm1d, BatchNorm), lambda layer: layer.track_running_stats),
}
# Found inside known layers, which use them row by row.
INNER = {nn.Sequential, nn.ModuleList, gen_conv.MLP, pyg.MessageNorm, pyg.JumpingKnowledge, TrimToLayer, *AGGREGATIONS}


class Span(NamedTuple):
    """How far a conv reads."""

    steps: int  # how many times it passes messages
    reads_source_degree: bool = False  # for which it needs the edges into the farthest nodes too

    def after(self, hops: int) -> int:
        """The hops of its output, given those of its input."""
        return self.steps + max(hops, int(self.reads_source_degree))


def _eg_span(conv: pyg.EGConv) -> Span | None:
    if "symnorm" in conv.aggregators:
        return Span(1, reads_source_degree=True)
    return None if conv.add_self_loops else Span(1)  # It adds loops only up to the last node that has an edge.


# ChebConv is absent: it counts the edges that leave a node, and scales by the largest weight in the graph.
ONE_HOP = (
    *(pyg.SAGEConv, pyg.GATConv, pyg.GATv2Conv, pyg.GINConv, pyg.GINEConv, pyg.EdgeConv, pyg.GraphConv, pyg.LEConv),
    *(pyg.ClusterGCNConv, pyg.FeaStConv, pyg.GENConv, pyg.GeneralConv, pyg.MFConv, pyg.ResGatedGraphConv),
    *(pyg.SuperGATConv, pyg.TransformerConv),
)
SPANS: dict[type, Callable[[Any], Span | None]] = {
    **dict.fromkeys(ONE_HOP, lambda conv: Span(1)),
    **dict.fromkeys((pyg.SGConv, pyg.SSGConv), lambda conv: Span(conv.K, reads_source_degree=True)),
    **dict.fromkeys((pyg.TAGConv, pyg.APPNP), lambda conv: Span(conv.K, conv.normalize)),
    pyg.GCNConv: lambda conv: Span(1, conv.normalize),
    pyg.ARMAConv: lambda conv: Span(conv.num_layers, reads_source_degree=True),
    pyg.FiLMConv: lambda conv: Span(1) if conv.num_relations <= 1 else None,
    pyg.EGConv: _eg_span,
}
OPTIONS = {"K", "num_layers", "normalize", "add_self_loops", "cached", "flow"}  # on which a span depends
MODELS = (pyg.GCN, pyg.GraphSAGE, pyg.GAT, pyg.GIN)  # each runs its `convs` in turn

# In training, batch norm takes statistics of all rows, and SuperGAT keeps scores of all edges for its own loss.
WHOLE_GRAPH_IN_TRAINING = (nn.BatchNorm1d, pyg.SuperGATConv)

TORCH_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def spans(module: nn.Module) -> list[Span]:
    """Those of a conv in `SPANS`, or of each conv of a model in `MODELS`."""
    name = type(module).__name__
    if type(module) in MODELS:
        check_parts(module, but="convs")
        return [span for conv in cast(nn.ModuleList, module.convs) for span in spans(conv)]
    require(type(module) in SPANS, f"has a {name}, which is not known to stay near a node")
    check_parts(module)
    require(not getattr(module, "cached", False), f"has a {name} with cached=True")
    span = SPANS[type(module)](module)
    require(span, f"has a {name} whose options let it read the whole graph")
    return [span] if span else []


def check_parts(module: nn.Module, but: str | None = None) -> None:
    """Check that what a known layer was given, such as an activation or an MLP, treats each row by itself."""
    for name, value in vars(module).items():
        is_known = not callable(value) or value in ACTIVATION_FUNCTIONS
        require(is_known, f"has a function `{name}`, which is not known to treat each node by itself")
    if isinstance(module, pyg.MessagePassing):
        check_direction(module)
    for name, part in module.named_children():
        if name != but and type(part) is not ShuffledLSTM:
            is_known = type(part) in INNER or is_row_wise(part)
            require(is_known, f"has a {type(part).__name__}, which is not known to treat each node by itself")
            check_parts(part)


def check_direction(conv: pyg.MessagePassing) -> None:
    require(conv.flow == "source_to_target", "sends messages against the edges")
    require(not conv.explain and conv.decomposed_layers == 1, "is being explained or decomposed")


def is_row_wise(layer: nn.Module) -> bool:
    return type(layer) in ROW_WISE and ROW_WISE[type(layer)](layer)


def hooks(module: nn.Module, with_global: bool = True) -> list[dict[int, object]]:
    """Every table of hooks that would run in a pass through the module. Most are empty."""
    tables = [getattr(torch_module, f"_global{name}") for name in TORCH_HOOKS] if with_global else []
    for part in module.modules():
        tables += [table for name, table in vars(part).items() if name.endswith(TORCH_HOOKS)]
    return tables
