import os
import shutil

import kit
import pytest
import torch

from gnnbench.errors import UserError

SMALL = "dataset.num_nodes=300"


def encoder_of(weights):
    return {name: value for name, value in weights.items() if name.startswith("encoder.")}


def test_a_link_encoder_is_fine_tuned_on_nodes_and_then_stands_alone(train, cli):
    source = train("task=link")
    start = kit.method(SMALL, f"init_from={source.path}").initial_state().network.state_dict()
    assert kit.same(encoder_of(start), kit.weights(source))

    job = train("model=gcn", f"init_from={source.path}")
    assert not kit.same(encoder_of(kit.weights(job)), kit.weights(source))
    log = (job.path / "log.txt").read_text()
    assert "model.hidden_channels=64" in log and "encoder.convs.1.lin.weight" in log and "New: head.weight" in log
    (source.path / "notes.csv").write_text("mine")
    os.utime(source.path / "notes.csv", (0, 0))
    code, output = cli("predict", job.path, "--out", source.path / "notes.csv")
    assert code != 0 and "Choose another name" in output
    shutil.rmtree(source.path)
    assert cli("predict", job.path, "--out", "a.csv")[0] == 0


@pytest.mark.parametrize(("before", "after"), [("gin", "gin"), ("gat", "gat"), ("sage", "sage"), ("gae", "gcn")])
def test_a_frozen_encoder_gives_a_linear_probe(train, before, after):
    source = train("task=link", f"model={before}")
    method, state = kit.fitted(SMALL, f"model={after}", f"init_from={source.path}", "freeze=true", "trainer.epochs=4")
    assert kit.same(encoder_of(state.network.state_dict()), kit.weights(source))  # batch norm's statistics too

    with torch.no_grad():
        states = method.adapter.embeddings(state.network)
    items, y = method.task.examples["train"]
    head = method.initial_state().network.head
    first_loss = torch.nn.functional.cross_entropy(head(states[items]), torch.from_numpy(y))
    assert state.curves["loss/train"][0] == pytest.approx(first_loss.item(), rel=1e-4)


def test_on_other_classes_only_the_output_layer_is_new_and_trained(train):
    source = train()
    job = train(
        "dataset=synthetic", "dataset.num_nodes=200", "dataset.num_classes=3", f"init_from={source.path}", "freeze=true"
    )
    for name, weight in kit.weights(job).items():
        assert torch.equal(weight, kit.weights(source)[name]) == name.startswith("encoder.convs.0")


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("task=link", "model.hidden_channels=16", r"Use model\.hidden_channels=64"),
        ("task=link", "model=sage", "Use model=gcn"),
        ("task=link transforms=[degree]", "", r"Use transforms=\[degree\]"),
        ("task=link", "task=link freeze=true", "nothing to train"),
        ("model=label_propagation", "", "needs a network"),
        ("", "task=link", "links that this run tests on"),
        ("task=link seed=3", "task=link", "split.seed=3"),
        ("split=random seed=3", "split=random", "split.seed=3"),
        ("task=link", "split.inductive=true", "nodes that split.inductive hides"),
    ],
)
def test_a_misfit_or_a_leak_is_refused(train, before, after, message):
    source = train(*before.split())
    with pytest.raises(UserError, match=message):
        kit.method(SMALL, f"init_from={source.path}", *after.split()).initial_state()


def test_each_run_starts_from_the_one_with_its_split(train):
    source = train("split=random", "runs=2", "workers=1")
    for overrides, seed in (([], 0), (["split.seed=1"], 1)):
        state = kit.method(SMALL, "split=random", f"init_from={source.path}", *overrides).initial_state()
        assert kit.same(state.network.state_dict(), kit.weights(source, seed))


def test_it_needs_a_run(tmp_path):
    with pytest.raises(UserError, match="There is no run"):
        kit.config(f"init_from={tmp_path}")
    with pytest.raises(UserError, match="needs init_from"):
        kit.config("freeze=true")
