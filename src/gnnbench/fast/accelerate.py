"""Swap a finished model's leaves for their fast stand-ins."""

from typing import Any

from torch import nn
from torch_geometric.nn import APPNP, GATConv, GATv2Conv, GCN2Conv, GCNConv, GINConv, Linear, SAGEConv, SGConv

from gnnbench.fast.activation import FastActivation
from gnnbench.fast.convs import FastGCN, FastGCNConv, FastGIN, FastSAGE
from gnnbench.fast.dropout import FastDropout
from gnnbench.fast.gat import FastGAT, FastGATv2
from gnnbench.fast.pairs import FastPairDot
from gnnbench.fast.spectral import FastAPPNP, FastCheb, FastGCNII, FastPropagate, FastSGC
from gnnbench.models.convs import GCN
from gnnbench.models.encoder import Encoder
from gnnbench.models.heads import PairDot
from gnnbench.models.layers import Activation
from gnnbench.models.spectral import Cheb, Propagate

STAND_INS: dict[type, Any] = {
    GCN: FastGCN,
    GCNConv: FastGCNConv,
    SAGEConv: FastSAGE,
    GATConv: FastGAT,
    GINConv: FastGIN,
    GATv2Conv: FastGATv2,
    Cheb: FastCheb,
    SGConv: FastSGC,
    APPNP: FastAPPNP,
    GCN2Conv: FastGCNII,
    Propagate: FastPropagate,
    PairDot: FastPairDot,
    Activation: FastActivation,
}


def accelerate(module: Any) -> None:
    """Only a leaf's class changes, so the state dict stays that of the plain model.

    Leaves are matched on exact type and options. The inside of a user's own conv or model stays as written.
    """
    stand_in = STAND_INS.get(type(module))
    if stand_in and getattr(module, "flow", None) != "target_to_source" and stand_in.supports(module):
        module.__class__ = stand_in
    if type(module) is nn.Dropout:
        module.__class__ = FastDropout
    if isinstance(module, Encoder):
        module.fast = True
    if type(module) in (nn.Linear, Linear) and not nn.parameter.is_lazy(module.weight):
        # Sparse features multiply by the transpose, so store that contiguously. The shape stays.
        module.weight.data = module.weight.data.T.contiguous().T
    if type(module).__module__.startswith(("gnnbench.", "torch.nn.modules.container")) and not getattr(
        module, "opaque", False
    ):
        for child in module.children():
            accelerate(child)
