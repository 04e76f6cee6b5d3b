"""The options of each model, with their types, ranges and defaults."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from gnnbench.errors import UserError
from gnnbench.settings import Component, Count, NonNegative, Positive, Rate, Share, Whole
from gnnbench.tree import Tree

Norm = Literal["batch", "layer", None]  # of the states
Normalization = Literal["sym", "row", None]  # of the adjacency matrix
Aggregation = Literal["sum", "mean", "max"]
UpdateOrder = Literal["none", "nodes_first", "edges_first", "weave"]

# What is assumed of a model that has no such option.
TYPICAL_WIDTH = 64
TYPICAL_DEPTH = 2

# Options that mean the same in every conv, whoever wrote it.
ANY_CONV_OPTIONS = {"heads": Count, "K": Count, "dropout": Rate, "node_dropout": Rate, "negative_slope": NonNegative}
# Options of gnnbench's convs. Someone else's conv may give a name such as `norm` another meaning.
OWN_CONV_OPTIONS = {
    **dict.fromkeys(("add_self_loops", "bias", "improved", "normalize", "project", "root_weight", "train_eps"), bool),
    "attention_dropout": Rate,
    "hops": Count,
    "degree": Whole,
    "alpha": Share,
    "theta": Positive,
    "norm": Norm,
    "normalization": Normalization,
}


class ConvSettings(Component):
    """Any conv: gnnbench's, PyG's or a user's. Each is built as `conv(in_channels, out_channels, **options)`."""

    @property
    def heads(self) -> int | None:
        """The number of attention heads, or None if the config gives none."""
        return self.other_options.get("heads")

    @property
    def concatenated_heads(self) -> int:
        """How many heads lie side by side in the output. It is 1 if they are averaged, or if there are none."""
        if self.heads and self.other_options.get("concat", True):
            return self.heads
        return 1

    @classmethod
    def familiar_options(cls, target: str) -> Tree:
        return ANY_CONV_OPTIONS | OWN_CONV_OPTIONS if target.startswith("gnnbench.") else ANY_CONV_OPTIONS


class ModelSettings(Component):
    """The base of the classes below, and the settings of someone else's model."""

    is_network: ClassVar[bool] = True  # its target is an encoder; any other model's target is a `Method`
    is_temporal: ClassVar[bool] = False  # it reads windows of a time series
    reads_features: ClassVar[bool] = True

    @property
    def width(self) -> int:
        """The width of the hidden states, for estimates of the work in an epoch."""
        return getattr(self, "hidden_channels", TYPICAL_WIDTH)

    @property
    def depth(self) -> int:
        """The number of layers, for estimates of the work in an epoch."""
        return getattr(self, "num_layers", TYPICAL_DEPTH)

    @classmethod
    def familiar_options(cls, target: str) -> Tree:
        return {"hidden_channels": Count, "num_layers": Count, "heads": Count | list[Count], "dropout": Rate}


class LabelPropagationSettings(ModelSettings):
    target = "gnnbench.methods.label_propagation.LabelPropagation"
    is_network = False
    reads_features = False

    hops: Count = 50
    alpha: Rate = 0.9  # the share of a node's scores that comes from its neighbours


class EnsembleSettings(ModelSettings):
    target = "gnnbench.auto.ensemble.Ensemble"
    is_network = False
    is_temporal = True
    reads_features = False  # each member adds the default features that it needs

    effort: Positive = 1.0  # scales the work: the steps, the trees, and from 2 on the number of members


class StackSettings(ModelSettings):
    target = "gnnbench.models.stack.Stack"

    conv: ConvSettings
    hidden_channels: Count = 16  # the total over attention heads
    num_layers: Count = 2
    dropout: Rate = 0.5  # before every layer
    input_dropout: Rate | None = None  # another rate for the first layer
    activation: str = "relu"  # a name from torch.nn
    norm: Norm = None
    norm_last: bool = False  # put the norm after the activation, not before it
    skip: Literal[False, True, "linear"] = False  # add each layer's input to its output
    jumping_knowledge: Literal["cat", "max", "lstm", None] = None  # let the head read every layer
    embed: bool = False  # a linear layer before the first conv
    head: Literal["conv", "linear", "mlp"] = "conv"  # what gives the output
    output_heads: Count = 1  # attention heads of a conv that gives the output; they are averaged

    @property
    def ends_in_conv(self) -> bool:
        """Whether the last conv gives the output, so that the stack has no head."""
        return self.head == "conv" and not self.jumping_knowledge

    @property
    def num_hidden_layers(self) -> int:
        return self.num_layers - 1 if self.ends_in_conv else self.num_layers

    @model_validator(mode="after")
    def _check_heads_divide_width(self) -> Self:
        if self.num_hidden_layers and self.hidden_channels % self.conv.concatenated_heads:
            raise UserError(
                f"model.hidden_channels={self.hidden_channels} is the total over the heads, so it must be a multiple "
                f"of model.conv.heads={self.conv.heads}."
            )
        return self


class PropagatedSettings(StackSettings):
    target = "gnnbench.models.spectral.Propagated"

    hops: Count = 10  # steps of personalised PageRank
    alpha: Share = 0.1  # the teleport probability


class VariationalSettings(StackSettings):
    target = "gnnbench.models.vgae.Variational"


class STGNNSettings(StackSettings):
    target = "gnnbench.models.stgnn.STGNN"
    is_temporal = True

    temporal: Literal["conv", "gru"] = "conv"  # the network that reads each node's window


class GrandPlusSettings(ModelSettings):
    target = "gnnbench.models.grand_plus.GrandPlus"

    hops: Count = 20  # steps of personalised PageRank
    alpha: Rate = 0.2  # the teleport probability
    top_k: Count = 32  # the nodes that training averages over, for each node
    tolerance: NonNegative = 1e-5  # in the search for those, less likely walks are not followed
    node_dropout: Rate = 0.5
    unit_length: bool = False  # scale the averaged features to length one
    norm: Norm = None  # before every layer
    hidden_channels: Count = 64
    num_layers: Count = 2
    input_dropout: Rate = 0.5  # of the averaged features
    dropout: Rate = 0.7  # of the hidden states


class LightGCNSettings(ModelSettings):
    target = "gnnbench.models.lightgcn.LightGCN"
    reads_features = False

    hidden_channels: Count = 64
    num_layers: Whole = 3  # 0 is plain matrix factorisation
    l2: NonNegative = 1e-3  # the penalty on the embeddings


class MPNNSettings(ModelSettings):
    target = "gnnbench.models.mpnn.MPNN"

    order: UpdateOrder = "edges_first"  # of the updates in a layer; with "none", no messages pass
    aggr: Aggregation = "mean"  # of the edges that end at a node
    global_state: bool = True  # keep a state for each whole graph too
    hidden_channels: Count = 32
    num_layers: Count = 2
    dropout: Rate = 0.5
    norm: Norm = None


class NN4GSettings(ModelSettings):
    target = "gnnbench.models.nn4g.NN4G"

    hidden_channels: Count = 32
    num_layers: Count = 3
    dropout: Rate = 0.5
    activation: str = "tanh"  # a name from torch.nn


class RecurrentSettings(ModelSettings):
    target = "gnnbench.models.recurrent.Recurrent"

    hidden_channels: Count = 16
    dropout: Rate = 0.5
    contraction: Rate = 0.9  # the cap on the recurrent matrix's norm: nearer 1 reaches farther, in more iterations
    tolerance: Positive = 1e-4  # the relative change at which the states count as converged
    max_iterations: Count = 300


class SSESettings(ModelSettings):
    target = "gnnbench.models.sse.SSE"

    hidden_channels: Count = 32
    dropout: Rate = 0.5
    normalization: Normalization = None  # None is the paper's plain sum over neighbours
    alpha: Share = 0.5  # how far an update moves a state towards its new value
    updates: Count = 4  # of the states, for each update of the parameters
    sample: Share = 0.5  # the share of the nodes in each of those updates
    eval_updates: Count = 40  # of all the states, from zero
