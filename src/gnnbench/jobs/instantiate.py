"""Objects from a resolved config, by Hydra's `_target_` and `_partial_`, at a small part of Hydra's cost."""

import inspect
import pkgutil
from collections.abc import Iterator
from functools import partial
from typing import Any

import gnnbench.data.settings
import gnnbench.models.settings
import gnnbench.transforms.settings  # noqa: F401
from gnnbench.errors import UserError, did_you_mean
from gnnbench.settings import COMPONENTS


def import_target(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import _target_={name}: {error}. Your own file belongs in the current folder."
        ) from error


def targets_in(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and "_target_" in node:
        yield str(node["_target_"])
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from targets_in(child)


def factory(node: dict[str, Any], **offered: Any) -> partial[Any]:
    """The node's target with its options bound. One of gnnbench's own also gets what it can take of `offered`."""
    target = import_target(node["_target_"])
    if not node["_target_"].startswith("gnnbench."):
        offered = {}
    if node["_target_"] in COMPONENTS:
        made = COMPONENTS[node["_target_"]].model_validate(node).factory()
        wanted = inspect.signature(target).parameters
        return partial(made, **{key: value for key, value in offered.items() if key in wanted})
    options = {key: _value(value) for key, value in node.items() if key not in ("_target_", "_partial_")}
    parameters = inspect.signature(target).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in options.keys() - parameters.keys():
            raise UserError(f"{node['_target_']} has no option '{key}'.{did_you_mean(key, parameters)}")
    return partial(target, **{key: value for key, value in offered.items() if key in parameters} | options)


def _value(node: Any) -> Any:
    if isinstance(node, list):
        return [_value(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "_target_" not in node:
        return {key: _value(value) for key, value in node.items()}
    return factory(node) if node.get("_partial_") else factory(node)()
