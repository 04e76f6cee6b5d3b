"""The base classes of the fast layers."""

from gnnbench.models.convs import BlockConv

SUMS = ("add", "sum")  # PyG's two names for one aggregation


class StandIn:
    """A faster subclass of a plain layer. It adds no state, so `accelerate` only changes the layer's class."""

    @staticmethod
    def supports(layer: object) -> bool:
        """Whether this class gives the same results as the plain layer, with the options that layer has."""
        return True


class ConvStandIn(StandIn, BlockConv):
    """A stand-in for a conv. Unless a subclass says otherwise, it supports any conv that sums its messages."""

    @staticmethod
    def supports(layer: object) -> bool:
        return sums_messages(layer)


def sums_messages(conv: object) -> bool:
    return getattr(conv, "aggr", None) in SUMS
