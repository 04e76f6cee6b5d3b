"""Replace the layers of a finished network with their fast stand-ins."""

from torch import nn
from torch_geometric.nn import APPNP, GATConv, GATv2Conv, GCN2Conv, GCNConv, GINConv, Linear, RGCNConv, SAGEConv, SGConv

from gnnbench.fast.activation import FastActivation
from gnnbench.fast.convs import FastGCN, FastGCNConv, FastGIN, FastSAGE
from gnnbench.fast.dropout import FastDropout
from gnnbench.fast.gat import FastGAT, FastGATv2
from gnnbench.fast.locality.layers import hooks
from gnnbench.fast.pairs import FastPairDot
from gnnbench.fast.relations import FastRGCN
from gnnbench.fast.spectral import FastAPPNP, FastCheb, FastGCNII, FastPropagate, FastSGC
from gnnbench.fast.stand_in import StandIn
from gnnbench.models.convs import GCN, has_reversed_flow
from gnnbench.models.encoder import Encoder
from gnnbench.models.heads import PairDot
from gnnbench.models.layers import Accelerable, Activation
from gnnbench.models.spectral import Cheb, Propagate

# By exact type, since a subclass may compute something else.
STAND_INS: dict[type, type[StandIn]] = {
    GCN: FastGCN,
    GCNConv: FastGCNConv,
    SAGEConv: FastSAGE,
    GATConv: FastGAT,
    GINConv: FastGIN,
    GATv2Conv: FastGATv2,
    RGCNConv: FastRGCN,
    Cheb: FastCheb,
    SGConv: FastSGC,
    APPNP: FastAPPNP,
    GCN2Conv: FastGCNII,
    Propagate: FastPropagate,
    PairDot: FastPairDot,
    Activation: FastActivation,
    nn.Dropout: FastDropout,
}
CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict)


def accelerate(network: nn.Module) -> None:
    """Speed up, in place, an encoder or a module that holds an encoder and its head.

    Only the classes of layers change, so the state dict stays that of the plain model. The search goes into
    torch's containers and into modules marked `Accelerable`. So the inside of a user's conv or model runs as written.
    """
    parts = [network] if isinstance(network, Encoder) else network.children()
    for part in parts:
        _accelerate(part)


def _accelerate(module: nn.Module) -> None:
    stand_in = STAND_INS.get(type(module))
    if stand_in and stand_in.supports(module) and not has_reversed_flow(module) and not _has_hooks(module):
        module.__class__ = stand_in  # type: ignore[assignment]
    if isinstance(module, Encoder):
        module.fast = True
    if type(module) in (nn.Linear, Linear):
        _store_by_column(module)
    if isinstance(module, Accelerable) or type(module) in CONTAINERS:
        for child in module.children():
            _accelerate(child)


def _has_hooks(module: nn.Module) -> bool:
    """A stand-in would call them with other arguments, or not at all."""
    return any(hooks(module, with_global=False))


def _store_by_column(layer: nn.Linear | Linear) -> None:
    """Make `weight.T` contiguous, since sparse features multiply by it. The shape and the values stay."""
    weight = layer.weight
    if not nn.parameter.is_lazy(weight):
        weight.data = weight.data.T.contiguous().T
