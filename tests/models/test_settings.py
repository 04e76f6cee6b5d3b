import pytest
from pydantic import ValidationError

from gnnbench.errors import UserError
from gnnbench.models.settings import ModelSettings, StackSettings

GAT = "torch_geometric.nn.GATConv"
GIN = "gnnbench.models.convs.gin"


def stack(conv, **options):
    return ModelSettings.model_validate({"_target_": StackSettings.target, "conv": conv, **options})


def refused_keys(error):
    return {problem["loc"] for problem in error.value.errors()}


def test_a_dump_names_the_conv_and_loads_again():
    settings = stack({"_target_": GAT, "heads": 2}, num_layers=3)
    dumped = settings.model_dump()
    assert dumped["conv"] == {"_target_": GAT, "heads": 2}
    assert ModelSettings.model_validate(dumped) == settings


@pytest.mark.parametrize(("target", "key", "value"), [(GAT, "heads", 0), (GAT, "dropout", 1), (GIN, "norm", "bach")])
def test_a_convs_option_out_of_range_is_refused_at_its_key(target, key, value):
    with pytest.raises(ValidationError) as error:
        stack({"_target_": target, key: value})
    assert refused_keys(error) == {("conv", key)}


def test_someone_elses_conv_may_give_norm_its_own_meaning():
    assert stack({"_target_": "mine.Conv", "norm": "both"}).conv.other_options["norm"] == "both"


@pytest.mark.parametrize("key", ["dropout", "heads", "num_layers", "hidden_channels"])
def test_familiar_options_of_someone_elses_model_are_checked(key):
    with pytest.raises(ValidationError) as error:
        ModelSettings.model_validate({"_target_": "mine.Model", key: -1, "norm": "both"})
    assert {location[0] for location in refused_keys(error)} == {key}  # a union fails once for each of its types


def test_only_concatenated_heads_must_divide_the_hidden_width():
    with pytest.raises(UserError, match=r"multiple of model\.conv\.heads=3"):
        stack({"_target_": GAT, "heads": 3})
    assert stack({"_target_": GAT, "heads": 3, "concat": False}).width == 16
    assert stack({"_target_": GAT, "heads": 3}, num_layers=1).depth == 1


@pytest.mark.parametrize(
    ("section", "size"),
    [
        ({"_target_": "mine.Model"}, (64, 2)),
        ({"_target_": "mine.Model", "hidden_channels": 8, "num_layers": 5}, (8, 5)),
        ({"_target_": "gnnbench.models.recurrent.Recurrent"}, (16, 2)),
    ],
)
def test_every_model_has_a_width_and_a_depth(section, size):
    settings = ModelSettings.model_validate(section)
    assert (settings.width, settings.depth) == size
