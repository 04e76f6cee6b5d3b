"""Refuse other nodes for a user's model that has learnt a row of weights for each node."""

from collections.abc import Mapping

from torch import Tensor, nn

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.models.external import External
from gnnbench.transforms.ids import training_nodes

KNOWN_PACKAGES = ("gnnbench", "torch", "torch_geometric")  # whose layers keep no weights by node


def check_no_table_of_nodes(network: nn.Module, weights: Mapping[str, Tensor], data: Dataset) -> None:
    """Such a model looks nodes up by position, and a node that comes or goes would shift the others' rows."""
    nodes = training_nodes(data)
    is_one_graph_with_ids = data.node_ids is not None and data.batch is None
    if not is_one_graph_with_ids or nodes.are_unchanged or not any(map(_is_users, network.modules())):
        return
    counts = (nodes.total, nodes.total + data.num_virtual)
    modules = dict(network.named_modules())
    for name, tensor in weights.items():
        owner = modules.get(name.rpartition(".")[0])
        if isinstance(owner, nn.Embedding | nn.EmbeddingBag):
            is_table = len(tensor) >= nodes.total  # it may have rows to spare
        else:
            is_of_layer = owner is not None and not _is_users(owner) and not isinstance(owner, nn.ParameterList)
            is_table = not is_of_layer and any(size in counts for size in tensor.shape)
        if is_table:
            raise UserError(
                f"This model keeps weights for each node by its position ({name}), so it needs the nodes that it was "
                "trained on, no more and no fewer. Train again on the new data, or use transforms=[one_hot_id], "
                "whose columns follow the ids."
            )


def _is_users(module: nn.Module) -> bool:
    return isinstance(module, External) or type(module).__module__.partition(".")[0] not in KNOWN_PACKAGES
