import pytest
import torch
from kit import at_best, encoder, fit, random_graph, view

from gnnbench.models.recurrent import Solver


def unrolled(f, h, *inputs):
    for _ in range(300):
        h = f(h, *inputs)
    return h


def test_the_implicit_gradient_equals_finite_differences():
    torch.manual_seed(0)
    mix, solver = torch.rand(5, 5).double().softmax(dim=1), Solver(1e-13, 1000)
    inputs = (torch.randn(3, 3).double() / 5).requires_grad_(), torch.randn(5, 3).double().requires_grad_()
    assert torch.autograd.gradcheck(
        lambda *x: solver(lambda h, w, b: (mix @ h @ w + b).tanh(), x[1].detach(), *x), inputs
    )


def test_the_models_gradient_equals_long_unrolling():
    data, grads = random_graph(0, edge_dim=2), []
    for solver in (Solver(1e-7, 500), unrolled):
        model = encoder(data, "model=recurrent", "model.dropout=0")
        model.solver = solver
        grads.append(torch.autograd.grad(model(view(data)).square().sum(), list(model.parameters())))
    torch.testing.assert_close(*grads, rtol=1e-3, atol=1e-3)


def test_memory_stays_flat_as_the_iterations_grow():
    data, seen = random_graph(0), []
    data.x[:] /= 100  # far from where tanh saturates, convergence is slow
    for tolerance in (1e-1, 1e-6):
        model, sizes = encoder(data, "model=recurrent", f"model.tolerance={tolerance}"), []
        with torch.autograd.graph.saved_tensors_hooks(lambda x, sizes=sizes: sizes.append(x.numel()) or x, lambda x: x):
            model(view(data)).sum().backward()
        seen.append((model.diagnostics()["iterations/forward"], sum(sizes)))
    assert seen[1][0] > 5 * seen[0][0] and seen[1][1] == seen[0][1]


def test_failure_to_converge_is_reported(cli):
    code, output = cli("dataset=synthetic_chains", "model=recurrent", "model.max_iterations=2", "trainer.epochs=2")
    assert code == 0 and output.count("did not converge") == 1


@pytest.mark.parametrize(
    ("model", "lr", "low", "high"), [("gcn", 0.01, 0, 0.8), ("recurrent", 0.01, 0.95, 1), ("sse", 0.001, 0.95, 1)]
)
def test_nine_hops_are_beyond_a_two_layer_gcn_only(model, lr, low, high):
    options = ("dataset=synthetic_chains", "model.dropout=0", "optimizer.weight_decay=0", f"optimizer.lr={lr}")
    assert low <= at_best(fit(*options, f"model={model}")[1], "accuracy/test") <= high


def test_sse_keeps_its_states_and_updates_a_sample():
    data = random_graph(0, num_nodes=400, num_edges=900)
    model = encoder(data, "model=sse", "model.updates=1", "model.sample=0.25")
    model(view(data))
    first = model.states.clone()
    model(view(data))
    assert first.any(dim=1).float().mean() == pytest.approx(0.25, abs=0.07)
    assert (model.states == first).all(dim=1).float().mean() == pytest.approx(0.75, abs=0.07)
    assert model.states.any(dim=1).sum() > first.any(dim=1).sum()
