"""Every YAML file takes a training step."""

from importlib.resources import files
from pathlib import Path

import pytest
from kit import COMPOSER, config, fit, method

from gnnbench.errors import UserError

CONF = Path(str(files("gnnbench.conf")))
# These are parts of others, or need values; each is run by a test of its own subject.
PARTS = {"config", "model/stack", "transform/all", "augmentation/all", "hydra/launcher/slurm", "dataset/tu"}
PARTS |= {"dataset/pyg", "dataset/files", "dataset/arrays", "dataset/memory", "model/base/stack"}
NAMES = sorted({path.relative_to(CONF).with_suffix("").as_posix() for path in CONF.rglob("*.yaml")} - PARTS)
GENERATED = {
    "node": "synthetic",
    "link": "synthetic",
    "edge": "synthetic_edges",
    "graph": "synthetic_graphs",
    "forecast": "synthetic_series",
}
MODELS = [name.removeprefix("model/") for name in NAMES if name.count("/") == 1 and name.startswith("model/")]
TYPED = ("rgcn", "hgt")
ONLY_TASK = {
    "gae": "link",
    "vgae": "link",
    "lightgcn": "link",
    "ncn": "link",
    "stgnn": "forecast",
    "grand": "node",
    "grand_plus": "node",
    "label_propagation": "node",
}


def check_it_trains(overrides, folder):
    if config(*overrides).model.is_network:
        assert fit(*overrides)[1].curves["loss/train"][0] > 0
        return
    made = method(*overrides)
    made.fit(folder, progress=None)
    scores = made.task.scores(made.predict(made.task.eval_items), ["accuracy"])
    assert scores["train"]["accuracy"] > 1 / made.task.target.channels


def overrides_for(name):
    group, option = name.rsplit("/", 1)
    if group == "recipe":
        first, second = option.rsplit("_", 1)
        is_model = (CONF / f"model/{first}.yaml").exists()
        return [f"model={first}", f"dataset={second}"] if is_model else [f"experiment={first}", f"model={second}"]
    if group.startswith("on_own_data/"):
        return ["preset=own_data", f"task={option}"]
    if group == "model" and option in TYPED:
        return [f"model={option}", "dataset=hgb_imdb"]
    if group == "loss":
        return ["task=forecast", f"loss={option}"]
    if name == "split/time":
        return ["task=forecast", "split=time"]
    if name == "split/public":
        return ["dataset=cora", "split=public"]
    if name == "split/scaffold":
        return ["dataset=esol", "split=scaffold"]
    return [f"task={option}"] if group == "model/for_task" else [f"{group}={option}"]


@pytest.mark.parametrize("name", NAMES)
def test_it_takes_a_step(name, real_data, tmp_path):
    overrides = overrides_for(name)
    if config(*overrides, "dataset=cora").names.experiment and name != "recipe/tutorial_gat":
        overrides.append(f"dataset={COMPOSER.compose(overrides).names.dataset}")
    if not any(override.startswith("dataset=") for override in overrides):
        overrides.append(f"dataset={GENERATED[config(*overrides).names.task]}")
    dataset = config(*overrides).names.dataset
    if dataset.startswith("hgb_"):
        overrides.append(f"data_dir={real_data(f'hgb/{dataset[4:].upper()}.zip')}")
    elif dataset == "lastfm_listens":
        overrides.append(f"data_dir={real_data('user-files/lastfm-listens')}")
    elif folder := config(*overrides).as_tree()["dataset"].get("name"):
        overrides.append(f"data_dir={real_data(folder.lower() if folder in ('Minesweeper', 'ESOL') else folder)}")
    check_it_trains([*overrides, "trainer.epochs=1"], tmp_path)


@pytest.mark.parametrize("task", GENERATED)
@pytest.mark.parametrize("model", MODELS)
def test_each_pair_of_model_and_task_trains_or_is_refused_with_a_reason(model, task, tmp_path):
    overrides = [f"model={model}", f"task={task}", f"dataset={GENERATED[task]}", "trainer.epochs=1"]
    overrides += ["dataset.num_nodes=100"] * (task in ("node", "link")) + ["model.num_layers=2"] * (model == "gcnii")
    only = ONLY_TASK.get(model)
    if model in TYPED and task != "forecast":
        with pytest.raises(UserError, match=r"this data has no (edge_type|types)"):
            check_it_trains(overrides, tmp_path)
    elif model == "auto":
        assert config(*overrides).names.model == "auto"  # tests/auto/ trains it on each task
    elif task == only or (only is None and task != "forecast"):
        check_it_trains(overrides, tmp_path)
    else:
        with pytest.raises(UserError, match=f"model={model} does not fit task={task}: .+"):
            config(*overrides)
