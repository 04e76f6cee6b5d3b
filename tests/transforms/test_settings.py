import subprocess
import sys

import pytest
from pydantic import ValidationError

from gnnbench.errors import UserError
from gnnbench.transforms.settings import AUGMENTATIONS, TRANSFORMS, AugmentationSettings, TransformSettings

BY_NAME = TRANSFORMS | AUGMENTATIONS


@pytest.mark.parametrize(("base", "by_name"), [(TransformSettings, TRANSFORMS), (AugmentationSettings, AUGMENTATIONS)])
def test_each_is_listed_under_the_name_of_its_function_and_needs_no_option(base, by_name):
    assert set(by_name.values()) == set(base.__subclasses__())
    for name, settings_class in by_name.items():
        settings = base.model_validate({"_target_": settings_class.target, "_partial_": True})
        assert type(settings) is settings_class
        assert settings.factory().func.__name__ == name


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("cycle_counts", "max_length", 2),
        ("cycle_counts", "max_length", 21),
        ("cycle_counts", "max_length", 4.5),
        ("pagerank", "damping", 1),
        ("degree", "max_degree", -1),
        ("degree", "one_hot", "maybe"),
        ("betweenness", "max_work", "lots"),
        ("closeness", "max_work", float("inf")),
        ("drop_edges", "p", 1.5),
    ],
)
def test_a_bad_value_is_refused_by_name(name, option, value):
    with pytest.raises(ValidationError) as refusal:
        BY_NAME[name](**{option: value})
    assert refusal.value.errors()[0]["loc"] == (option,)


def test_a_misspelt_option_is_refused():
    with pytest.raises(UserError, match="Did you mean 'damping'"):
        TRANSFORMS["pagerank"](dampng=0.5)


def test_only_one_hot_ids_identify_nodes():
    assert [name for name, settings_class in TRANSFORMS.items() if settings_class.identifies_nodes] == ["one_hot_id"]


def test_settings_import_nothing_slow():
    code = "import sys, gnnbench.transforms.settings; assert not {'numpy', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
