"""What every component's settings are built from. No torch here, so that help and config errors are quick.

A component declares its options, with their types, ranges and defaults, in one `Component` class in the
`settings.py` of its package, and takes an instance of that class as its `settings` argument.
"""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Annotated, Any, ClassVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    create_model,
    model_serializer,
    model_validator,
)

from gnnbench.errors import UserError, did_you_mean
from gnnbench.tree import Tree

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]

COMPONENTS: dict[str, type["Component"]] = {}  # gnnbench's own, by `_target_`


class Settings(BaseModel):
    """A section of a config, checked and read-only."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, protected_namespaces=(), defer_build=True)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """In a new process the class is not built yet, and pydantic 2.11 cannot serialise it until it is."""
        type(self).model_rebuild()
        super().__setstate__(state)


class Component(Settings):
    """A section whose `_target_` names the class or function that it configures.

    A field declared with a base class, such as `ModelSettings`, gets the subclass that has the section's
    `_target_`. Someone else's target gets the base class itself, and its options are passed on as keywords.
    """

    model_config = ConfigDict(extra="allow")

    target: ClassVar[str] = ""  # set by each of gnnbench's own components

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "target" in vars(cls):
            COMPONENTS[cls.target] = cls

    @classmethod
    def config_keys(cls) -> dict[str, str]:
        """Each field's key in a config, which is its name unless it has an alias."""
        return {name: field.alias or name for name, field in cls.model_fields.items()}

    @classmethod
    def familiar_options(cls, target: str) -> Tree:
        """The types of some options that a target with no settings class may have, so that they can be checked."""
        return {}

    @property
    def target_name(self) -> str:
        return self.target or self.other_options["_target_"]

    @property
    def other_options(self) -> Tree:
        """Those that no field declares."""
        return self.model_extra or {}

    def factory(self) -> partial[Any]:
        """The target, with these settings bound to it."""
        if self.target:
            return partial(import_target(self.target), settings=self)
        return bind(self.other_options)

    @model_validator(mode="wrap")
    @classmethod
    def _choose_class(cls, section: Any, validate: ValidatorFunctionWrapHandler) -> "Component":
        if not isinstance(section, dict):
            return validate(section)
        cls.model_rebuild()  # pydantic 2.11 cannot serialise a class that only another's schema has built
        if not cls.target:
            if not isinstance(section.get("_target_"), str):
                raise ValueError("it needs a _target_")
            own_class = COMPONENTS.get(section["_target_"])
            if own_class is not None and not issubclass(own_class, cls):
                raise ValueError(f"{own_class.target} is another kind of component")
            return own_class.model_validate(section) if own_class else validate(cls._checked(section))
        options = {key: value for key, value in section.items() if key not in ("_target_", "_partial_")}
        known_keys = cls.config_keys().values()
        for key in options.keys() - known_keys:
            raise UserError(f"{cls.target} has no option '{key}'.{did_you_mean(key, known_keys)}")
        return validate(options)

    @classmethod
    def _checked(cls, section: Tree) -> Tree:
        """Check the familiar options that the section has. Their values stay as they were typed."""
        target = section["_target_"]
        present = tuple(key for key in cls.familiar_options(target) if key in section)
        if present:
            _checker(cls, target, present).model_validate({key: section[key] for key in present})
        return section

    @model_serializer(mode="wrap")
    def _with_target(self, serialize: SerializerFunctionWrapHandler) -> Tree:
        keys = self.config_keys()
        options = {keys.get(name, name): value for name, value in serialize(self).items()}
        return {"_target_": self.target_name} | options


@cache
def _checker(component: type[Component], target: str, keys: tuple[str, ...]) -> type[Settings]:
    fields: dict[str, Any] = {key: (component.familiar_options(target)[key], ...) for key in keys}
    return create_model("FamiliarOptions", __base__=Settings, **fields)


def import_target(name: str) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        advice = "Your own file belongs in the current folder."
        raise UserError(f"Cannot import _target_={name}: {error}. {advice}") from error


def targets_in(value: object) -> Iterator[str]:
    """Every `_target_` in a tree."""
    if isinstance(value, dict) and "_target_" in value:
        yield str(value["_target_"])
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from targets_in(child)


def bind(section: Tree) -> partial[Any]:
    """A section's `_target_` with the other keys bound as keywords, as Hydra's `_partial_` does, but far faster."""
    target = import_target(section["_target_"])
    options = {key: _instantiated(value) for key, value in section.items() if key not in ("_target_", "_partial_")}
    parameters = inspect.signature(target).parameters
    takes_any_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if not takes_any_keyword:
        for key in options.keys() - parameters.keys():
            raise UserError(f"{section['_target_']} has no option '{key}'.{did_you_mean(key, parameters)}")
    return partial(target, **options)


def _instantiated(value: Any) -> Any:
    if isinstance(value, list):
        return [_instantiated(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {key: _instantiated(item) for key, item in value.items()}
    return bind(value) if value.get("_partial_") else bind(value)()
