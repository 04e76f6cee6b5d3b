"""The last hidden states of an encoder whose own output is the prediction."""

from collections.abc import Iterator

from torch import Tensor, nn
from torch_geometric.nn import Linear, MessagePassing

from gnnbench.errors import UserError
from gnnbench.graph.view import View
from gnnbench.models.calling import attributes_for
from gnnbench.models.encoder import Encoder
from gnnbench.models.external import External
from gnnbench.models.stack import Stack

NO_HIDDEN_STATES = "This model has no hidden layer with a state for each item, so it has no embeddings."


def last_hidden_states(encoder: Encoder, view: View) -> Tensor:
    """The encoder loses its last layer, and is of no further use."""
    if isinstance(encoder, External):
        states = input_of_last_layer(encoder, view, view.graph.num_nodes)
        return attributes_for(encoder.model, view.block).restored(states)[: len(view.nodes)]
    if getattr(encoder, "head", None) is None:
        if not isinstance(encoder, Stack) or len(encoder.convs) == 1:
            raise UserError(NO_HIDDEN_STATES)
        del encoder.convs[-1]
    encoder.head = nn.Identity()
    return encoder(view)


def input_of_last_layer(encoder: External, view: View, num_rows: int) -> Tensor:
    """What a user's model feeds to the last conv or linear layer that it calls."""
    encoder.shortcuts = None  # the hooks are to see every node
    inputs: list[object] = []

    def record(layer: nn.Module, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        inputs.append(args[0] if args else kwargs.get("x"))

    encoder.unchecked_output(view)  # its first call may try the model several times
    hooks = [layer.register_forward_pre_hook(record, with_kwargs=True) for layer in _layers(encoder.model)]
    encoder.unchecked_output(view)
    for hook in hooks:
        hook.remove()
    states = inputs[-1] if len(inputs) > 1 else None
    if not isinstance(states, Tensor) or states.shape[:-1] != (num_rows,):
        raise UserError(NO_HIDDEN_STATES)
    return states


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """The convs and linear layers that have weights, but not the layers inside them."""
    if not isinstance(module, MessagePassing | nn.Linear | Linear):
        for child in module.children():
            yield from _layers(child)
    elif list(module.parameters()):
        yield module
