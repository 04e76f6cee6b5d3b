"""Device placement without a GPU: a pretend device that computes on the CPU, and is as strict as CUDA."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from gnnbench.methods import devices

pytestmark = pytest.mark.filterwarnings("ignore:.*to a meta parameter")

AWAY = torch.device("meta")
MAY_MIX = ("aten::copy_", "aten::_to_copy", "aten::index", "aten::index_put", "aten::index_put_")


class Away(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, real):
        layout = {"strides": real.stride(), "storage_offset": real.storage_offset(), "dtype": real.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, real.shape, device=AWAY, **layout)
        tensor.real_values = real
        return tensor

    def numpy(self, force=False):
        assert force, "numpy() of a tensor on the device"
        return self.real_values.numpy(force=True)

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        tensors, kwargs = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)], kwargs or {}
        away = any(isinstance(tensor, Away) for tensor in tensors)
        if away and not (function._schema.name in MAY_MIX and (isinstance(args[0], Away) or "copy" in str(function))):
            assert all(isinstance(t, Away) or t.dim() == 0 for t in tensors), f"{function} mixes devices"
        if kwargs.get("device") is not None:
            away, kwargs = kwargs["device"] == AWAY, kwargs | {"device": "cpu"}
        real_args, kwargs = tree_map_only(Away, lambda tensor: tensor.real_values, (args, kwargs))
        out = function(*real_args, **kwargs)
        if function._schema.name.endswith("_") and isinstance(args[0], torch.Tensor):
            return args[0]
        return tree_map_only(torch.Tensor, Away, out) if away else out


class Pretend(TorchDispatchMode):
    def __torch_dispatch__(self, *args, **kwargs):
        return Away.__torch_dispatch__(*args, **kwargs)


@pytest.fixture
def pretend(monkeypatch):
    monkeypatch.setattr(devices, "device", lambda name: AWAY)
    with Pretend():
        yield


def test_the_pretend_device_is_strict(pretend):
    with pytest.raises(AssertionError, match="mixes devices"):
        torch.ones(2, device=AWAY) + torch.ones(2)


MODELS = "gcn sage gat gatv2 gin cheb sgc appnp grand grand_plus nn4g mpnn recurrent sse"


@pytest.mark.parametrize(
    "overrides",
    [
        *(f"model={model}" for model in MODELS.split()),
        "model=gcnii model.num_layers=2",
        "model=gat fast=false",
        "model=sage model.conv.aggr=lstm",
        "model=sage loader=neighbor augment=[drop_edges] model.jumping_knowledge=cat",
        "model=vgae",
        "task=link task.head=mlp loader=neighbor",
        "dataset=synthetic_edges",
        "dataset=synthetic_graphs model=mpnn task.pool=hierarchical transforms=[virtual_node]",
        "dataset=synthetic_series",
    ],
)
def test_training_and_predicting_keep_tensors_on_their_device(overrides, pretend, train, cli):
    job = train("trainer.epochs=1", "optimizer.fused=false", "checkpoint_seconds=0", *overrides.split())
    assert job.result()["device"] == "meta"
    has_hidden_states = overrides not in ("model=sgc", "dataset=synthetic_series")
    embeddings = ["--embeddings", "states.csv"] if has_hidden_states else []
    code, output = cli("predict", job.path, *embeddings)
    assert code == 0, output
