"""Start a network from the weights of an earlier run, as `init_from` asks."""

import logging
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from gnnbench.config.job import JobConfig
from gnnbench.config.pretrained import ADOPTED, shape_of, source_job
from gnnbench.errors import UserError
from gnnbench.methods.overlap import run_without_overlap
from gnnbench.networks.adapter import Adapter
from gnnbench.networks.network import Network
from gnnbench.runs.files import damaged
from gnnbench.runs.settings import flatten
from gnnbench.tasks.task import Task
from gnnbench.transforms.seeding import seeded

log = logging.getLogger(__name__)

Tensors = dict[str, Tensor]


def start_from(network: Network, adapter: Adapter[Task], config: JobConfig) -> None:
    """Take the whole encoder, but for an output layer of another shape. On the same task, take the head too."""
    job, source = source_job(Path(str(config.init_from)))
    run = run_without_overlap(job, source, adapter.task, config)
    path = run.path / "weights.safetensors"
    try:
        saved = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise damaged(path) from error

    own = network.state_dict()
    of_encoder = [name for name in saved if name.startswith("encoder.")]
    offered = list(saved) if type(source.task) is type(config.task) else of_encoder
    taken = [name for name in own if name in offered and _fits(saved[name], own[name])]
    output_layer = _output_tensors(adapter)
    misfits = [name for name in of_encoder if name not in taken and name not in output_layer]
    if misfits or not set(taken) & set(of_encoder):
        raise _does_not_fit((misfits or of_encoder)[0], saved, own, config, source)
    network.load_state_dict({name: saved[name] for name in taken}, strict=False)

    settings = flatten(config.as_tree())
    adopted = {key: settings[key] for key, origin in config.derived.items() if origin == ADOPTED}
    if adopted:
        log.info("As in init_from: %s", _as_typed(adopted))
    if config.transforms != source.transforms:
        log.info("That run had other transforms: %s", _as_typed({"transforms": source.transforms}))
    log.info(
        "Taken from %s: %s. New: %s.", run.path, _listed(taken), _listed(name for name in own if name not in taken)
    )
    if config.freeze:
        encoder_predicts = config.task.state_channels(config.model.width) is None
        _freeze(network, set(taken) & set(of_encoder) - (output_layer if encoder_predicts else set()))


def _fits(saved: Tensor, own: Tensor) -> bool:
    return nn.parameter.is_lazy(own) or saved.shape == own.shape


def _output_tensors(adapter: Adapter[Task]) -> set[str]:
    """The encoder's tensors whose shape depends on the width of its output."""
    with seeded(0):  # building draws weights
        narrow, wide = (adapter.build_encoder(width).state_dict(prefix="encoder.") for width in (8, 16))
    shaped = [name for name in narrow.keys() & wide.keys() if not nn.parameter.is_lazy(narrow[name])]
    return {name for name in shaped if narrow[name].shape != wide[name].shape}


def _freeze(network: Network, names: set[str]) -> None:
    """A module with nothing left to train stays in evaluation mode: no dropout, and fixed batch-norm statistics."""
    for name, parameter in network.named_parameters():
        if name in names:
            parameter.requires_grad = False
    trained = [name for name, parameter in network.named_parameters() if parameter.requires_grad]
    if not trained:
        raise UserError("freeze=true leaves nothing to train, as this head has no weights. Use task.head=mlp.")
    log.info("Only these are trained: %s.", _listed(trained))

    def is_frozen(prefix: str, module: nn.Module) -> bool:
        tensors = module.state_dict(prefix=f"{prefix}.").keys()
        return bool(tensors) and tensors <= names

    network.frozen = tuple(module for prefix, module in network.named_modules() if is_frozen(prefix, module))


def _does_not_fit(name: str, saved: Tensors, own: Tensors, config: JobConfig, source: JobConfig) -> UserError:
    here = f"is {list(own[name].shape)} here" if name in own else "has no place here"
    ours, theirs = shape_of(config), shape_of(source)
    differing = {key: value for key, value in theirs.items() if ours.get(key) != value}
    if config.names.model != source.names.model:
        differing = {"model": source.names.model}
    if config.transforms != source.transforms:
        differing["transforms"] = source.transforms
    remedy = f"Use {_as_typed(differing)}" if differing else "It needs as many features as that run had"
    return UserError(
        f"The weights of init_from do not fit: {name} is {list(saved[name].shape)} there, and {here}. {remedy}"
    )


def _as_typed(settings: dict[str, object]) -> str:
    def spelt(value: object) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(spelt, value))}]"
        return str(value).lower() if isinstance(value, bool) else "null" if value is None else str(value)

    return " ".join(f"{key}={spelt(value)}" for key, value in settings.items())


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "nothing"
