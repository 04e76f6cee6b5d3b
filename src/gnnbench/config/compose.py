"""Compose configs with Hydra, once for each choice of groups however many values are swept."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from omegaconf.resolvers import oc
from packaging.version import Version
from yaml import YAMLError

from gnnbench.config.overrides import apply, first_choice, make_paths_absolute, parse
from gnnbench.config.rules import LISTS, check
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.migrations import FORMAT

GROUPS = ("dataset", "model", "task", "split", "optimizer", "scheduler", "loader", "experiment", "tune")

if not isinstance(version.getbase(), Version):  # a Python caller may have chosen one
    version.setbase("1.3")
setup_globals()
OmegaConf.register_new_resolver("gnnbench.cache_dir", lambda: platformdirs.user_cache_dir("gnnbench"), replace=True)


@contextmanager
def environment_hidden() -> Iterator[None]:
    """For settings that a stranger wrote: `${oc.env:NAME}` would copy a secret into files that go back to them."""

    def data_dir_only(name: str, *default: str) -> str | None:
        if name != "GNNBENCH_DATA":
            raise UserError(f"This folder's settings read the variable {name}. If you trust it, add --trust.")
        return oc.env(name, *default)

    OmegaConf.register_new_resolver("oc.env", data_dir_only, replace=True)
    try:
        yield
    finally:
        OmegaConf.register_new_resolver("oc.env", oc.env, replace=True)


class Composer:
    def __init__(self, config_dirs: Sequence[Path] = (), cwd: Path | None = None) -> None:
        self.cwd = cwd or Path.cwd()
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
                    apply(parse(argument), tree)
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
        check(config)
        for key, section in LISTS.items():
            config[section] = {name: config[section][name] for name in config[key]}
        del config["usual"], config["fits"]
        make_paths_absolute(config, self.cwd)
        return (
            {"format": FORMAT}
            | config
            | {"tune": config.get("tune"), "overrides": list(arguments), "cwd": str(self.cwd)}
        )

    def compose_first(self, arguments: Sequence[str]) -> dict[str, Any]:
        """The config with the first value of each sweep."""
        return self.compose([first_choice(parse(argument, self.loader)) for argument in arguments])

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
            tree.names.experiment = None if tree.names.experiment == "none" else tree.names.experiment
            tree.usual[task] = usual
            del tree["hydra"]
        return tree
