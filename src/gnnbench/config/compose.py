"""Compose configs with Hydra, once for each choice of groups however many values are swept."""

import copy
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from gnnbench.config.rules import check
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.settings import flatten

GROUPS = ("dataset", "model", "task", "split", "optimizer", "scheduler", "loader", "experiment")

version.setbase("1.3")
setup_globals()
OmegaConf.register_new_resolver("cache_dir", lambda: platformdirs.user_cache_dir("gnnbench"), replace=True)


class Composer:
    def __init__(self, config_dirs: Sequence[Path] = ()) -> None:
        search_path = create_config_search_path("pkg://gnnbench.conf")
        for folder in config_dirs:
            if not folder.is_dir():
                raise UserError(f"--config-dir {folder} is not a folder.")
            search_path.prepend("user", f"file://{folder.resolve()}")  # so that it wins over a built-in's name
        Plugins.instance()
        self.loader = ConfigLoaderImpl(search_path)
        self._by_groups: dict[tuple[str, ...], DictConfig] = {}

    def expand(self, arguments: Sequence[str], multirun: bool) -> list[list[str]]:
        """The overrides of each job."""
        overrides = [parse(argument, self.loader) for argument in arguments]
        for override in overrides:
            if override.is_sweep_override() and not multirun:
                raise UserError(
                    f"{override.input_line} is a sweep. Add -m to run it, or quote a value that has a comma."
                )
            if override.is_sweep_override() and not override.is_discrete_sweep():
                raise UserError(f"{override.input_line} is a range to search. Add tune=optuna, or list its values.")
        swept = [override for override in overrides if override.is_sweep_override()]
        fixed = [str(override.input_line) for override in overrides if not override.is_sweep_override()]
        return [fixed + job for job in BasicSweeper.split_arguments(swept, None)[0]]

    def compose(self, arguments: Sequence[str]) -> dict[str, Any]:
        """One job's resolved and checked config."""
        groups = tuple(argument for argument in arguments if self._is_group(parse(argument)))
        try:
            if groups not in self._by_groups:
                self._by_groups[groups] = self._with_groups(groups)
            tree = copy.deepcopy(self._by_groups[groups])
            for argument in arguments:
                if argument not in groups:
                    _apply(parse(argument), tree)
            config: Any = OmegaConf.to_container(tree, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            raise UserError(f"{error.full_key} needs a value.") from error
        except MissingConfigException as error:
            group, _, option = str(error.missing_cfg_file).rpartition("/")
            options = self.options(group)
            raise UserError(
                f"There is no {group}={option}.{did_you_mean(option, options)} Choose from: {', '.join(options)}."
            ) from error
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise UserError(f"Cannot compose the config: {str(error) or error.__cause__}") from error
        names, fits = config["names"], config.pop("fits")
        if names["task"] in config.pop("usual")["tasks"] and names["task"] not in fits["tasks"]:
            raise UserError(f"model={names['model']} does not fit task={names['task']}: {fits['because']}.")
        check(config)
        for key, section in (("transforms", "transform"), ("augment", "augmentation")):
            for name in set(config[key]) - config[section].keys():
                raise UserError(
                    f"{key} has no '{name}'.{did_you_mean(name, config[section])} Choose from: "
                    f"{', '.join(config[section])}."
                )
            config[section] = {name: config[section][name] for name in config[key]}
        _make_paths_absolute(config)
        return config | {"overrides": list(arguments), "cwd": os.fspath(Path.cwd())}

    def options(self, group: str) -> list[str]:
        return [option for option in self.loader.get_group_options(group) if option not in ("stack", "usual")]

    def _is_group(self, override: Override) -> bool:
        return self.loader.repository.group_exists(override.key_or_group) and not isinstance(override.value(), dict)

    def _with_groups(self, groups: tuple[str, ...]) -> DictConfig:
        """Compose twice: once to learn what is usual for the chosen groups, and again with that filled in."""
        first = self.loader.load_configuration("config", list(groups), RunMode.RUN)
        chosen = {
            group: option for group, option in first.hydra.runtime.choices.items() if option not in (None, "usual")
        }
        task = chosen.get("task", first.usual.task)
        usual = {"task": task, **first.usual.get(task, first.usual.node)}
        added = [f"{group}={usual[group]}" for group in ("task", "model", "split", "loader") if group not in chosen]
        tree = self.loader.load_configuration("config", [*groups, *added], RunMode.RUN)
        with open_dict(tree):
            tree.names = {group: tree.hydra.runtime.choices[group] for group in GROUPS}
            tree.usual[task] = usual
            del tree["hydra"]
        return tree


def _make_paths_absolute(config: dict[str, Any]) -> None:
    """So that `resume` and `predict` work from any folder."""
    places = [(config, "data_dir")]
    if config["dataset"].get("_target_") == "gnnbench.data.files.read_files":
        from gnnbench.data.files import PATH_OPTIONS  # brings NumPy and DuckDB

        places += [(config["dataset"], key) for key in PATH_OPTIONS if config["dataset"][key] is not None]
    for section, key in places:
        section[key] = str(Path(str(section[key])).expanduser().absolute())


@cache
def parse(argument: str, loader: ConfigLoaderImpl | None = None) -> Override:
    parser = OverridesParser.create(loader)
    try:
        return parser.parse_overrides([argument])[0]
    except OverrideParseException as error:
        key, _, value = argument.partition("=")
        if not value or value[0] in "[{'\"":
            raise UserError(
                f"Cannot read '{argument}'. Settings are written key=value, and lists key=[a,b]."
            ) from error
    # Hydra's grammar has no accents or brackets, but file and column names do.
    return parse(f"{key}={QuotedString(value, Quote.single).with_quotes()}", loader)


def _apply(override: Override, tree: DictConfig) -> None:
    key = override.key_or_group
    adds_option = (override.is_add() or override.is_force_add()) and "." in key
    absent = OmegaConf.select(tree, key, default=..., throw_on_resolution_failure=False) is ...
    if absent and not adds_option:
        keys = [*flatten(OmegaConf.to_container(tree)), *GROUPS]  # type: ignore[arg-type]
        if key not in keys:  # it may be there, waiting for a value
            same_end = [
                known
                for known in keys
                if known.endswith("." + key.rpartition(".")[2]) and not known.startswith(("usual", "names"))
            ]
            hint = did_you_mean(key, same_end) or (
                f" Did you mean '{same_end[0]}'?" if same_end else did_you_mean(key, keys)
            )
            raise UserError(
                f"There is no setting {key} with model={tree.names.model} and dataset={tree.names.dataset}.{hint}"
            )
    ConfigLoaderImpl._apply_overrides_to_config([override], tree)
