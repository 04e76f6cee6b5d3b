import pytest
import torch
import torch.nn.functional as F
from kit import method, random_graph
from torch_geometric.nn import VGAE

from gnnbench.models.stack import Stack
from gnnbench.training.trainer import Trainer


def reseed(*hook_arguments):
    """So that the trainer and the test draw the same noise."""
    torch.manual_seed(1)


def test_a_step_descends_the_reconstruction_loss_plus_pygs_kl_term():
    made = method("model=vgae", "model.dropout=0", "trainer.epochs=1", data=random_graph(0, weighted=False))
    network = made.initial_state().network.train()
    batch, y, _ = next(made.adapter.train_steps(0))
    mean, log_std = Stack.forward(network.encoder, batch.view).chunk(2, dim=1)
    reseed()
    reconstruction = F.binary_cross_entropy_with_logits(network(batch), y)
    divergence = VGAE(torch.nn.Identity()).kl_loss(mean, log_std) / made.task.data.num_nodes
    expected = reconstruction + divergence
    assert divergence > 0.01 * reconstruction

    state = made.initial_state()
    state.network.encoder.register_forward_pre_hook(reseed)
    Trainer(made.config.trainer, made.adapter, state).fit(lambda values: None, {})
    assert state.curves["loss/train"] == pytest.approx([expected.item()], rel=1e-5)
    torch.testing.assert_close(
        [parameter.grad for parameter in state.network.parameters()],
        list(torch.autograd.grad(expected, list(network.parameters()))),
    )
