"""A user's function or class that a config names: how it is configured, built and called. No torch here."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from gnnbench.errors import UserError
from gnnbench.settings import Settings, bind
from gnnbench.tree import Tree

VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class OwnCodeSettings(Settings):
    """A section that may have a `_target_`. The keys that no field declares are that target's options."""

    model_config = ConfigDict(extra="allow")

    @property
    def code(self) -> Tree:
        """The `_target_` with its options."""
        return self.model_extra or {}

    @property
    def target_name(self) -> str | None:
        return self.code.get("_target_")

    @model_validator(mode="before")
    @classmethod
    def _without_null_target(cls, section: object) -> object:
        """Hydra's tree has `_target_: null`, so that it can be set with or without a plus."""
        if isinstance(section, dict) and section.get("_target_") is None:
            return {key: value for key, value in section.items() if key != "_target_"}
        return section

    @model_validator(mode="after")
    def _check_options_have_a_target(self) -> Self:
        if self.code and not isinstance(self.target_name, str):
            key = next(iter(self.code))
            options = ", ".join(type(self).model_fields) or "none"
            raise ValueError(f"'{key}' needs a _target_ that takes it. The options without one: {options}")
        return self


def key_for(name: str, built_in: Collection[str]) -> str:
    """The key that holds the options of a listed name: `GDC` for `torch_geometric.transforms.GDC`.

    A dotted name that ends like a built-in one keeps all its parts, as `mine_degree` does for `mine.degree`.
    """
    last_part = name.rpartition(".")[2]
    return name.replace(".", "_") if last_part in built_in else last_part


def build_callable(code: Tree) -> Callable[..., Any]:
    """A function with its options bound, or an instance of a class built with them."""
    bound = bind(code)
    if not inspect.isclass(bound.func):
        return bound
    try:
        instance = bound()
    except TypeError as error:
        raise UserError(f"Cannot build {code['_target_']} from its options: {error}") from error
    if not callable(instance):
        raise UserError(f"An instance of {code['_target_']} cannot be called. Give it a `forward` or a `__call__`.")
    return instance


def open_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The named parameters that no option has filled. Those of a module or a PyG transform are its `forward`'s."""
    filled = function.keywords if isinstance(function, partial) else {}
    parameters = inspect.signature(getattr(function, "forward", function)).parameters
    return {name: each for name, each in parameters.items() if name not in filled and each.kind not in VARIADIC}


def names_asked_for(function: Callable[..., Any], offered: Collection[str], title: str) -> list[str]:
    """Those of the `offered` arguments that the function has a parameter for. It must need no others."""
    parameters = open_parameters(function)
    for name, parameter in parameters.items():
        if name not in offered and parameter.default is parameter.empty:
            raise UserError(
                f"{title} needs '{name}', which is not among its options. By name it can ask for: {', '.join(offered)}."
            )
    return [name for name in parameters if name in offered]


def pick(names: Collection[str], arguments: Mapping[str, object]) -> dict[str, object]:
    return {name: arguments[name] for name in names}
