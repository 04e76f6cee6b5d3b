"""Read `key=value` arguments with Hydra's grammar, and apply them."""

import copy
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf

from gnnbench.config.rules import KINDS, Count, check_values
from gnnbench.data.settings import FILE_KEYS
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.settings import flatten


@cache
def parse(argument: str, loader: ConfigLoaderImpl | None = None) -> Override:
    """Only `glob(...)` needs the `loader`."""
    try:
        return OverridesParser.create(loader).parse_overrides([argument])[0]
    except OverrideParseException as error:
        key, _, value = argument.partition("=")
        if not value or value[0] in "[{'\"":
            raise UserError(
                f"Cannot read '{argument}'. Settings are written key=value, and lists key=[a,b]."
            ) from error
    except HydraException as error:
        raise UserError(str(error)) from error
    # Hydra's grammar has no accents or brackets, but file and column names do.
    return parse(f"{key}={QuotedString(value, Quote.single).with_quotes()}", loader)


def first_choice(override: Override) -> str:
    """An argument that is no sweep."""
    if not override.is_sweep_override():
        return str(override.input_line)
    sweep = override.value()
    if isinstance(sweep, IntervalSweep) and KINDS.get(override.key_or_group) == Count and type(sweep.start) is float:
        raise UserError(f"{override.key_or_group} is a whole number: give range(FIRST,LAST + 1), or a list.")
    value = sweep.start if isinstance(sweep, IntervalSweep) else next(override.sweep_string_iterator(), "")
    return f"{override.get_key_element()}={value}"


def split_launcher(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments about the jobs, and those about Hydra's launcher."""
    launcher = [argument for argument in arguments if argument.lstrip("+").startswith(("hydra/", "hydra."))]
    for argument in launcher:
        if argument.lstrip("+")[6:14] != "launcher":
            raise UserError(
                f"Of Hydra's own settings only the launcher's are read, not {argument}. To choose the folder, "
                "use output_dir."
            )
    return [argument for argument in arguments if argument not in launcher], launcher


def apply(override: Override, tree: DictConfig) -> None:
    key = override.key_or_group
    adds_option = (override.is_add() or override.is_force_add()) and "." in key
    if not adds_option and OmegaConf.select(tree, key, default=..., throw_on_resolution_failure=False) is ...:
        keys = [*flatten(OmegaConf.to_container(tree)), *tree.names]  # type: ignore[arg-type]
        if key not in keys:  # it may be there, waiting for a value
            where = f"with model={tree.names.model}, dataset={tree.names.dataset} and task={tree.names.task}"
            raise UserError(f"There is no setting {key} {where}.{_hint(key, keys)}")
    ConfigLoaderImpl._apply_overrides_to_config([override], tree)


def _hint(key: str, keys: list[str]) -> str:
    """The right name in the wrong section is likelier than a misspelling."""
    keys = [known for known in keys if not known.startswith(("usual", "names", "fits"))]
    same_end = [known for known in keys if known.endswith("." + key.rpartition(".")[2])]
    if same_end:
        return did_you_mean(key, same_end) or f" Did you mean '{same_end[0]}'?"
    return did_you_mean(key, keys)


def changed(config: dict[str, Any], arguments: Sequence[str], allowed: tuple[str, ...]) -> dict[str, Any]:
    """A copy of a resolved config, with new values for some of the keys that start as one of `allowed`."""
    config, keys = (
        copy.deepcopy(config),
        [key for key in flatten(config) if key.startswith(allowed) and "_target_" not in key],
    )
    for override in map(parse, arguments):
        key = override.key_or_group
        if key not in keys or override.is_sweep_override():
            raise UserError(
                f"Cannot change {key} here: only one value each for {', '.join(allowed)}.{did_you_mean(key, keys)}"
            )
        section, _, name = key.rpartition(".")
        (config[section] if section else config)[name] = override.value()
        check_values({key: override.value()})
    make_paths_absolute(config, Path.cwd())
    return config


def make_paths_absolute(config: dict[str, Any], cwd: Path) -> None:
    """So that `resume` and `predict` work from any folder."""
    places = [(config, "data_dir"), (config.get("dataset", {}), "folder")]
    if config.get("dataset", {}).get("_target_") == "gnnbench.data.files.read_files":
        places += [(config["dataset"], key) for key in FILE_KEYS]
    for section, key in places:
        if section.get(key) is not None:
            section[key] = str(cwd / Path(str(section[key])).expanduser())
