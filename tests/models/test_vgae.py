import pytest
import torch
import torch.nn.functional as F
from kit import config, random_graph
from torch_geometric.nn import VGAE

from gnnbench.jobs import build
from gnnbench.models.stack import Stack
from gnnbench.training.trainer import Trainer


def reseed(*hook_arguments):
    """So that the trainer and the test draw the same noise."""
    torch.manual_seed(1)


def test_a_step_descends_the_reconstruction_loss_plus_pygs_kl_term():
    settings = config("model=vgae", "model.dropout=0", "trainer.epochs=1", "device=cpu")
    task = build.task(settings, random_graph(0, weighted=False), 0)
    network = build.state(settings, task).network.train()
    batch, y, _ = next(task.train_batches(0))
    mean, log_std = Stack.forward(network.encoder, batch.view).chunk(2, dim=1)
    reseed()
    reconstruction = F.binary_cross_entropy_with_logits(network(batch), y)
    divergence = VGAE(torch.nn.Identity()).kl_loss(mean, log_std) / task.graph.num_nodes
    expected = reconstruction + divergence
    assert divergence > 0.01 * reconstruction

    state = build.state(settings, task)
    state.network.encoder.register_forward_pre_hook(reseed)
    Trainer(**settings["trainer"]).fit(task, state, lambda values: None)
    assert state.curves["loss/train"] == pytest.approx([expected.item()], rel=1e-5)
    torch.testing.assert_close(
        [parameter.grad for parameter in state.network.parameters()],
        list(torch.autograd.grad(expected, list(network.parameters()))),
    )
