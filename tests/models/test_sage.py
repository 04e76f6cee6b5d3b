import pytest
import torch
from kit import at_best, fit

from gnnbench.models.sage import ShuffledLSTM


def test_the_lstm_reads_each_nodes_neighbours_and_no_padding():
    torch.manual_seed(0)
    aggregate, x, index = ShuffledLSTM(3, 4).eval(), torch.randn(7, 3), torch.tensor([3, 0, 3, 1, 3, 0, 3])
    out = aggregate(x, index, dim_size=5)
    for node in (0, 1, 3):
        torch.testing.assert_close(out[node], aggregate.lstm(x[index == node])[0][-1])
    assert not out[[2, 4]].any()
    shuffled = [aggregate.train()(x, index, dim_size=5) for _ in range(3)]
    assert all(torch.allclose(other[1], out[1]) for other in shuffled)
    assert not all(torch.allclose(other[3], out[3]) for other in shuffled)


@pytest.mark.parametrize("aggr", ["mean", "max", "pool", "lstm"])
def test_every_aggregator_learns(aggr):
    small = ("dataset.num_nodes=250", "dataset.num_features=20", "dataset.num_words=60", "dataset.degree=4")
    _, state = fit("model=sage", f"model.conv.aggr={aggr}", *small, "transforms=[standardize]", "trainer.epochs=25")
    assert at_best(state, "accuracy/val") > 0.6
