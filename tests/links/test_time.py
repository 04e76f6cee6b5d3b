"""A split by time: the parts are periods, and nothing of the last reaches a weight."""

import numpy as np
import pandas as pd
import pytest
from kit import config, method
from typed_kit import GROUPS, friends, score, trained

from gnnbench.errors import UserError
from gnnbench.jobs import build

TIME = "dataset.time=when", "split=time"
TARGETS = {"link": None, "edge": "mood", "node": "group"}
MODELS = {"network": ["model=sage", "trainer.epochs=8", "transforms=[degree]"], "auto": ["model.effort=0.1"]}


def history(future_seed=0):
    """Node k comes on day k, and an edge with its later end. From day 100 on, the data depends on the seed."""
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": range(120), "when": range(120), "size": rng.lognormal(size=120)})
    nodes["town"] = rng.choice(["b", "d"], 120)
    nodes["group"] = [f"g{k % GROUPS}" for k in range(120)]
    edges = friends()
    edges["when"] = edges[["source", "target"]].max(axis=1)
    edges["mood"] = np.where(edges.source % GROUPS == edges.target % GROUPS, "good", "bad")
    edges["amount"] = rng.normal(size=len(edges))

    rng = np.random.default_rng(future_seed)
    is_late, has_late_end = nodes.when >= 100, edges.when >= 100
    nodes.loc[is_late, "size"] = 50 * rng.random(20)
    nodes.loc[is_late, "town"] = rng.choice(["a", "b", f"c{future_seed}"], 20)
    nodes.loc[is_late, "group"] = rng.permutation(nodes.group[is_late])
    edges.loc[has_late_end, "source"] = rng.integers(120, size=has_late_end.sum())
    edges.loc[has_late_end, "amount"] = 9 * rng.random(has_late_end.sum())
    return {"nodes": nodes, "edges": edges}


def stored_weights(run):
    files = [path for path in sorted(run.folder.rglob("*.safetensors")) if path.name != "roster.safetensors"]
    return {str(path.relative_to(run.folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("task", TARGETS)
def test_changing_the_future_changes_no_weight(tmp_path, task, model):
    settings = [*TIME, *MODELS[model], f"task={task}", "split.val_from=85", "split.test_from=100"]
    first, second = (trained(tmp_path, *settings, target=TARGETS[task], **history(seed)) for seed in (1, 2))
    assert stored_weights(first) and stored_weights(first) == stored_weights(second)
    assert first.result["runs"][0]["val"] == second.result["runs"][0]["val"]
    assert first.result["runs"][0]["test"] != second.result["runs"][0]["test"]
    for name, scores in first.result["runs"][0]["baselines"].items():
        assert scores["val"] == second.result["runs"][0]["baselines"][name]["val"]
    assert len(first.predict()) and len(first.explain(passes=12).columns()["name"])


def test_the_validation_period_reaches_no_training_step(tmp_path):
    settings = [*TIME, "model=sage", "trainer.epochs=5", "trainer.select=last", "split.val_from=100"]
    runs = [trained(tmp_path, *settings, "split.test_from=110", target="group", **history(seed)) for seed in (1, 2)]
    assert stored_weights(runs[0]) == stored_weights(runs[1])


@pytest.mark.parametrize("spell", [str, lambda day: str(np.datetime64("2020-01-01") + day), lambda day: f"{day / 8}"])
def test_the_parts_are_periods(tmp_path, spell):
    edges = friends()
    edges = edges[edges.source < edges.target]
    day = np.random.default_rng(0).integers(40, size=len(edges))
    edges.assign(when=list(map(spell, day.tolist()))).to_csv(tmp_path / "edges.csv", index=False)
    settings = ["dataset=files", "task=link", "model=gcn", f"dataset.edges={tmp_path}/edges.csv", "dataset.time=when"]
    data = build.dataset(config(*settings))
    task = method(*settings, data=data).task
    day_of = dict(zip(map(tuple, edges.astype(str).to_numpy()), day, strict=True))
    train, val, test = ([day_of[tuple(data.node_ids[pair])] for pair in task.links_of(part)] for part in task.examples)
    assert max(train) < min(val) and max(val) < min(test) and len(test) == pytest.approx(0.1 * len(edges), rel=0.2)
    assert task.train_data.num_edges == 2 * len(train) and task.data.num_edges == 2 * len(train + val)


def test_where_pairs_repeat_memory_is_a_baseline_and_known_pairs_are_suggested(tmp_path):
    rng = np.random.default_rng(0)
    habits = pd.DataFrame(rng.integers(100, size=(150, 2)), columns=["source", "target"])
    messages = habits.sample(2000, replace=True, random_state=0).assign(when=range(2000))
    run = trained(tmp_path, *TIME, "model.effort=0.2", edges=messages)
    assert run.result["runs"][0]["baselines"]["memory"]["test"]["recall@10"] == 1
    assert score(run) > 0.95 and run.predict(top=1).linked_before.all()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["split=time"], "needs times"),
        (["dataset.time=absent"], "no.* column 'absent'|No table .* 'absent'"),
        (["dataset.time=mood"], "'(good|bad)' is no"),
        ([*TIME, "split.test_from=500"], "must divide the times"),
        ([*TIME, "dataset.repeated_edges=sum"], "later rows"),
    ],
)
def test_what_cannot_be_split_by_time_is_refused(tmp_path, overrides, message):
    edges = history()["edges"].drop_duplicates(["when", "mood"]).query("source < target")
    with pytest.raises(UserError, match=message):
        trained(tmp_path, "model=gcn", "trainer.epochs=1", "dataset.directed=true", *overrides, edges=edges)
