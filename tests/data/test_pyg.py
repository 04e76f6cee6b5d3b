from dataclasses import replace

import numpy as np
import pytest
import torch
from kit import random_graph
from torch_geometric.data import Batch, Data, HeteroData

from gnnbench.data.checks import check
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError

EDGE_INDEX = torch.tensor([[0, 1], [1, 2]])


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        ([0, 2, -1], "classes"),
        ([0.0, 1.0, np.nan], "classes"),
        ([0.5, 2.0, 1.0], "values"),
        ([[0, 1], [1, 1], [0, 0]], "labels"),
    ],
)
def test_the_kind_of_target_follows_from_y(y, kind):
    data = from_pyg(Data(edge_index=EDGE_INDEX, y=torch.tensor(y), num_nodes=3))
    assert (data.labels.level, data.labels.kind, data.directed) == ("node", kind, True)


def test_overlapping_masks_and_an_empty_hetero_data_are_refused():
    masks = {f"{name}_mask": torch.tensor([True, False, False]) for name in ("train", "val", "test")}
    with pytest.raises(UserError, match="overlap"):
        from_pyg(Data(edge_index=EDGE_INDEX, y=torch.arange(3), num_nodes=3, **masks))
    with pytest.raises(UserError, match="has no edges"):
        from_pyg(HeteroData())


@pytest.mark.parametrize(
    ("masks", "splits"),
    [
        ({"train_mask": [True, True, False], "test_mask": [False, False, True]}, [[0, 0, 2]]),
        ({"train_idx": [1], "valid_idx": [0]}, [[1, 0, -1]]),
        ({"test_mask": [True, False, False]}, [[2, 0, 0]]),
        ({"train_masks": [[1, 0, 0], [0, 1, 0]], "test_mask": [0, 0, 1]}, [[0, -1, 2], [-1, 0, 2]]),
    ],
)
def test_masks_are_read_by_any_usual_name(masks, splits):
    masks = {name: torch.tensor(mask) for name, mask in masks.items()}
    assert (
        from_pyg(Data(edge_index=EDGE_INDEX, y=torch.arange(3), num_nodes=3, **masks)).labels.splits.tolist() == splits
    )


def test_an_undirected_edge_is_one_example():
    both = torch.tensor([[0, 1, 1, 2], [1, 2, 0, 1]])
    data = from_pyg(Data(edge_index=both, edge_label=torch.tensor([0, 1, 0, 1]), num_nodes=3))
    assert data.labels.pairs.tolist() == [[0, 1], [1, 2]] and not data.directed
    data = from_pyg(Data(edge_index=both, edge_label=torch.tensor([0, 1, 1, 1]), num_nodes=3))
    assert len(data.labels.y) == 4 and data.directed


def test_a_batch_is_a_set_of_graphs_and_arrays_are_tensors():
    graphs = [Data(torch.ones(3, 1), EDGE_INDEX, y=torch.tensor(k)) for k in range(4)]
    assert from_pyg(Batch.from_data_list(graphs)).num_graphs == 4
    data = from_pyg(Data(np.ones((3, 2)), EDGE_INDEX.numpy(), y=torch.rand(3, requires_grad=True)))
    assert data.x.dtype == np.float32 and data.labels.kind == "values"
    assert from_pyg(Data(torch.eye(3).to_sparse(), EDGE_INDEX)).x.nnz == 3
    with pytest.raises(UserError, match=r"must be \[2, E\]"):
        from_pyg(Data(torch.ones(3, 1), torch.zeros(5, 2, dtype=torch.long)))


def test_bad_arrays_are_refused_by_name():
    data = random_graph(0)
    for field, value, words in [
        ("edge_weight", data.edge_weight - 1, "edge_weight has negative"),
        ("x", data.x * np.nan, "x have NaN"),
        ("x", data.x[1:], "x has 29 rows"),
        ("edge_index", data.edge_index + 9, "outside 0 to 29"),
    ]:
        with pytest.raises(UserError, match=words):
            check(replace(data, **{field: value}))


def test_any_pyg_data_set_trains(train):
    job = train("dataset=pyg", "dataset._target_=torch_geometric.datasets.KarateClub")
    assert sum(job.result()["runs"][0]["sizes"].values()) == 4  # its train_mask


def test_two_processes_prepare_one_set_at_once(real_data, command, tmp_path):
    (tmp_path / "data/minesweeper").mkdir(parents=True)
    (tmp_path / "data/minesweeper/raw").symlink_to(real_data("minesweeper") / "minesweeper/raw")
    processes = [command("dataset=minesweeper", "data_dir=data", "trainer.epochs=1") for _ in range(2)]
    assert all("roc_auc" in process.communicate()[0] and process.returncode == 0 for process in processes)
