import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from kit import config
from pydantic import ValidationError

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.settings import ArraySettings, DataSettings, TUSettings
from gnnbench.errors import UserError

DATASETS = sorted(path.stem for path in (Path(__file__).parents[2] / "conf/dataset").glob("*.yaml"))
REQUIRED = {"arrays": ["dataset.folder=a"], "files": ["dataset.edges=a.csv"], "tu": ["dataset.name=DD"]}


@pytest.mark.parametrize("name", [name for name in DATASETS if name != "pyg"])
def test_each_data_set_of_ours_has_settings_that_survive_yaml(name):
    section = config(f"dataset={name}", *REQUIRED.get(name, [])).as_tree()["dataset"]
    settings = DataSettings.model_validate(section)
    assert (type(settings) is not DataSettings) == section["_target_"].startswith("gnnbench.")
    stored = yaml.safe_load(yaml.safe_dump(settings.model_dump()))
    assert stored.items() >= section.items()
    assert DataSettings.model_validate(stored) == settings


def test_settings_need_neither_torch_nor_numpy():
    code = "import sys, gnnbench.data.settings; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_paths_become_absolute(tmp_path):
    files = FileSettings(edges="e.csv", nodes="~/n.csv", target="y").with_absolute_paths(tmp_path)
    assert files.paths == {"edges": tmp_path / "e.csv", "nodes": Path.home() / "n.csv"}
    assert files.target_columns == ["y"]
    assert ArraySettings(folder=2020).with_absolute_paths(tmp_path).folder == str(tmp_path / "2020")
    assert TUSettings(name="DD").with_absolute_paths(tmp_path) == TUSettings(name="DD")


@pytest.mark.parametrize(
    ("options", "expected"), [({}, (False, False)), ({"target": 0}, (True, False)), ({"series": "s"}, (False, True))]
)
def test_files_say_what_they_hold_before_they_are_opened(options, expected):
    settings = FileSettings(edges="absent.csv", **options)
    assert (settings.has_labels, settings.has_series) == expected


@pytest.mark.parametrize("options", [{"kind": "class"}, {"directed": "yes"}, {"no_header": ["edge"]}])
def test_bad_values_are_refused(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        FileSettings(edges="e.csv", **options)


def test_edges_come_from_exactly_one_file():
    for options in ({}, {"edges": "e.csv", "graph": "g.gml"}):
        with pytest.raises(UserError, match="Give either"):
            FileSettings(**options)
