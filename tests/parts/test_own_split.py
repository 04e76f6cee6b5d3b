import kit
import numpy as np
import pytest

from gnnbench.errors import UserError


def task_with(name, *overrides, seed=0):
    return kit.method(f"split._target_=own_parts.{name}", *overrides, seed=seed).task


def test_a_split_gets_the_graph_by_name():
    task = task_with("by_degree")
    degree = np.bincount(task.data.edge_index[0], minlength=task.data.num_nodes)
    assert degree[task.examples["test"].items].max() <= degree[task.examples["train"].items].min()


def test_three_parameters_of_other_names_go_by_position():
    assert task_with("other_names").examples["test"].items.tolist() == [2, 3]


def test_a_split_that_draws_for_itself_follows_the_seed():
    first, again, other = (task_with("unseeded", "+split.size=7", seed=seed) for seed in (0, 0, 1))
    assert first.split_fingerprint == again.split_fingerprint != other.split_fingerprint
    assert len(first.examples["test"].y) == 7


def test_graphs_and_links_are_split_by_what_they_are():
    graphs = task_with("largest_held_out", "dataset=synthetic_graphs")
    sizes = np.bincount(graphs.data.batch)
    assert sizes[graphs.examples["test"].items].min() >= sizes[graphs.examples["train"].items].max()
    pairs, y = task_with("by_first_end", "task=link").examples["test"]
    assert (pairs[y[:, 0] == 1, 0] % 10 == 0).all()


def test_a_parameter_that_cannot_be_filled_is_named():
    with pytest.raises(UserError, match=r"needs 'outputs'.*num_items"):
        task_with("needs_more")
