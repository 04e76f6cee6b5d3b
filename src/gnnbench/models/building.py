"""Build a model or a conv from the config. It gets those sizes of the data that it has parameters for."""

import inspect
from collections.abc import Callable, Mapping

from torch import nn

from gnnbench.errors import UserError

ModuleFactory = Callable[..., nn.Module]  # a class or function from the config, with its options bound
Offered = Mapping[str, object]  # by parameter name; None for what the data lacks

INPUT_NAMES = ("in_channels", "num_features", "num_node_features", "in_features", "in_dim", "input_dim", "nfeat")
OUTPUT_NAMES = ("out_channels", "num_classes", "out_features", "out_dim", "output_dim", "nclass")
# What the data needs for these to be offered.
LACKING = {"num_relations": "edge_type", "edge_dim": "edge_attr", "metadata": "types"}
OWN_MODELS = {"GPSConv": "gps", "PNAConv": "pna", "GINConv": "gin", "GINEConv": "gin", "GCN2Conv": "gcnii"}


def build_model(factory: ModuleFactory, in_channels: int, out_channels: int, offered: Offered) -> nn.Module:
    """A value that the config gives wins over the one that is offered."""
    parameters = _parameters(factory)
    takes_any_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    widths = {}
    for names, width in ((INPUT_NAMES, in_channels), (OUTPUT_NAMES, out_channels)):
        name = next((name for name in names if name in parameters), names[0] if takes_any_keyword else None)
        if name is not None:
            widths[name] = width
    in_config = getattr(factory, "keywords", {})
    arguments = widths | _accepted(offered, parameters)
    return _build(factory, (), {name: value for name, value in arguments.items() if name not in in_config})


def build_conv(factory: ModuleFactory, in_channels: int, out_channels: int, offered: Offered) -> nn.Module:
    """Call `factory(in_channels, out_channels)`. The stack's `heads` and `concat` win over the config's."""
    parameters = _parameters(factory)
    target = getattr(factory, "func", factory)
    first_two = list(parameters)[:2]
    if target.__module__.startswith("torch_geometric.") and first_two != ["in_channels", "out_channels"]:
        raise UserError(
            f"The stack builds each conv from (in_channels, out_channels), but {target.__name__} takes "
            f"({', '.join(first_two)}). Write a function that builds it from those two.{_own_model(target.__name__)}"
        )
    in_config = getattr(factory, "keywords", {}).keys() - {"heads", "concat"}
    arguments = {name: value for name, value in _accepted(offered, parameters).items() if name not in in_config}
    return _build(factory, (in_channels, out_channels), arguments)


def _parameters(factory: ModuleFactory) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(getattr(factory, "func", factory)).parameters


def _accepted(offered: Offered, parameters: Mapping[str, inspect.Parameter]) -> dict[str, object]:
    return {name: value for name, value in offered.items() if name in parameters and value is not None}


def _build(factory: ModuleFactory, args: tuple[int, ...], keywords: dict[str, object]) -> nn.Module:
    name = getattr(factory, "func", factory).__name__
    given = inspect.signature(factory).bind_partial(*args, **keywords).arguments
    missing = [
        parameter.name
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and parameter.name not in given
    ]
    for parameter in missing:
        if parameter in LACKING:
            raise UserError(f"{name} needs {parameter}, but this data has no {LACKING[parameter]}.")
    if missing:
        section = "model.conv" if args else "model"
        typed = " ".join(f"+{section}.{parameter}=..." for parameter in missing)
        raise UserError(f"{name} needs {' and '.join(missing)}. Add {typed}{_own_model(name)}")
    try:
        return factory(*args, **keywords)
    except (TypeError, ValueError, AssertionError) as error:
        reason = error.__cause__ or error
        raise UserError(f"Cannot build {name} from the model's config: {str(reason) or repr(reason)}") from error


def _own_model(conv_name: str) -> str:
    return f" Or use model={OWN_MODELS[conv_name]}." if conv_name in OWN_MODELS else ""
