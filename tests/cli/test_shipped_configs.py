"""Every YAML file takes a training step."""

from importlib.resources import files
from pathlib import Path

import pytest
from kit import config, fit

CONF = Path(str(files("gnnbench.conf")))
PARTS = {"config", "model/stack", "dataset/pyg", "dataset/files", "transform/all", "augmentation/all"}  # used by others
NAMES = sorted({path.relative_to(CONF).with_suffix("").as_posix() for path in CONF.rglob("*.yaml")} - PARTS)
GENERATED = {"node": "synthetic", "link": "synthetic"}


def overrides_for(name):
    group, option = name.rsplit("/", 1)
    if group == "recipe":
        first, second = option.split("_", 1)
        is_model = (CONF / f"model/{first}.yaml").exists()
        return [f"model={first}", f"dataset={second}"] if is_model else [f"experiment={first}", f"model={second}"]
    if name == "split/public":
        return ["dataset=cora", "split=public"]
    return [f"task={option}"] if group == "model/for_task" else [f"{group}={option}"]


@pytest.mark.parametrize("name", NAMES)
def test_it_takes_a_step(name, real_data):
    overrides = overrides_for(name)
    if not any(override.startswith("dataset=") for override in overrides):
        overrides.append(f"dataset={GENERATED[config(*overrides)['names']['task']]}")
    if folder := config(*overrides)["dataset"].get("name"):
        overrides.append(f"data_dir={real_data(folder.lower() if folder in ('Minesweeper', 'ESOL') else folder)}")
    _, state = fit(*overrides, "trainer.epochs=1")
    assert state.curves["loss/train"][0] > 0
