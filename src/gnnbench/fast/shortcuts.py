"""Decide what of the fast path applies to someone else's conv or model, which itself runs as written."""

from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

import torch
from torch import nn

from gnnbench.fast.dropout import FastDropoutMode
from gnnbench.fast.features import as_tensor
from gnnbench.fast.locality.layers import check_parts, hooks
from gnnbench.fast.locality.proof import prove
from gnnbench.fast.locality.values import Unproven
from gnnbench.fast.stand_in import StandIn
from gnnbench.graph.graph import Graph
from gnnbench.models.convs import HOPS, BlockConv
from gnnbench.models.encoder import Encoder
from gnnbench.models.external import External
from gnnbench.models.shortcuts import Shortcuts
from gnnbench.models.stack import Stack

MIN_DROPPED_VALUES = 2**17  # in a step; with fewer, watching every torch call for dropout costs more than it saves


def add_shortcuts(encoder: Encoder, graph: Graph) -> None:
    """Set `encoder.shortcuts`, unless all its layers are gnnbench's own. It must be accelerated, and on the CPU."""
    if isinstance(encoder, External):
        assert graph.data.x is not None
        encoder.shortcuts = _find([encoder.model], [graph.data.x.shape[1]], graph, reads_features=True)
    elif isinstance(encoder, Stack) and not all(map(_is_built_in, encoder.convs)):
        reads_features = encoder.embed is None and not isinstance(encoder.convs[0], BlockConv)
        encoder.shortcuts = _find(list(encoder.convs), encoder.conv_widths, graph, reads_features)


def _is_built_in(conv: nn.Module) -> bool:
    """Whether `models/convs.py` knows all there is to know about it."""
    if isinstance(conv, BlockConv) and not isinstance(conv, StandIn):
        return True
    if isinstance(conv, StandIn) or type(conv) in HOPS:
        with suppress(Unproven):
            check_parts(conv)
            return not any(hooks(conv, with_global=False))
    return False


def _find(modules: list[nn.Module], widths: list[int], graph: Graph, reads_features: bool) -> Shortcuts:
    name = type(modules[0]).__name__
    takes_sparse = reads_features and not any(_is_compiled(part) for module in modules for part in module.modules())
    wrap = as_tensor if takes_sparse else None
    is_sparse = takes_sparse and graph.has_sparse_features
    subject = f"{name} gets sparse features, and" if is_sparse else name
    try:
        for module in modules:
            if isinstance(module, StandIn):
                check_parts(module)
        proofs = [prove(module, width, graph.data, is_sparse) for module, width in zip(modules, widths, strict=True)]
    except Unproven as reason:
        return Shortcuts(f"{subject} is not pruned: it {reason}.", wrap)

    hops = tuple(proof.hops for proof in proofs)
    prunes_in_training = all(proof.holds_in_training for proof in proofs)
    distance = "1 hop" if sum(hops) == 1 else f"{sum(hops)} hops"
    summary = f"{subject} is pruned to {distance} around the wanted nodes"
    if not prunes_in_training:
        summary += ", except in training, when it reads every node"
    premises = [premise for proof in proofs for premise in proof.premises]
    cheap_dropout = partial(_cheap_dropout, proofs[0].dropped_per_node)
    return Shortcuts(f"{summary}.", wrap, hops, prunes_in_training, premises, cheap_dropout)


def _cheap_dropout(dropped_per_node: int, num_nodes: int) -> AbstractContextManager[object]:
    return FastDropoutMode() if dropped_per_node * num_nodes >= MIN_DROPPED_VALUES else nullcontext()


def _is_compiled(module: nn.Module) -> bool:
    """TorchScript and `torch.compile` gain nothing from a tensor subclass."""
    if isinstance(module, torch.jit.ScriptModule):
        return True
    return module._compiled_call_impl is not None or hasattr(module.forward, "_torchdynamo_orig_callable")
