"""Compose configs outside `@hydra.main`: for a sweep's or a study's jobs, the Python API and the other commands.

Hydra takes a tenth of a second for one config, so it composes once for each choice of groups.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc
from packaging.version import Version
from yaml import YAMLError

from gnnbench.config import defaults
from gnnbench.config.default_model import DefaultModel, default_model
from gnnbench.config.given import InFiles, read_files, typed_keys
from gnnbench.config.job import DEFAULT_TASK, JobConfig, Names, NeedsOtherTask
from gnnbench.config.messages import suggest_key
from gnnbench.config.overrides import first_value, is_about_hydra, key_of, parse, refuse_sweeps
from gnnbench.config.resolve import resolve
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.settings import flatten
from gnnbench.tree import Tree

GROUPS = tuple(Names.model_fields)
DEFAULT_CHOICES: dict[str, str | None] = {"dataset": "cora", "model": "gcn", "task": DEFAULT_TASK}  # of config.yaml
COMPOSITION_ERRORS = (HydraException, OmegaConfBaseException, YAMLError)


class _Composed(NamedTuple):
    job: DictConfig  # without the `hydra` section
    choices: dict[str, str | None]


class Composer:
    def __init__(self, search: ConfigSearch | None = None, cwd: Path | None = None) -> None:
        self.search = search or ConfigSearch()
        self.cwd = cwd or Path.cwd()
        self.loader = _new_loader(self.search)
        self._by_structure: dict[tuple[str, ...], _Composed] = {}
        self._is_group: dict[str, bool] = {}
        self._in_files: dict[tuple[str, ...], InFiles] = {}

    def compose(self, arguments: Sequence[str]) -> JobConfig:
        """One job's config."""
        refuse_sweeps(arguments)
        model = self.default_model(arguments)
        try:
            return model.noted_in(self._compose([*arguments, *model.overrides()]))
        except NeedsOtherTask as error:
            return self._compose([*arguments, f"task={error.task}"])

    def default_model(self, arguments: Sequence[str]) -> DefaultModel:
        """What a job gets if it names no model. `arguments` hold no sweep."""
        typed = typed_keys(arguments)
        if "model" in typed:
            return DefaultModel()
        in_files = self.in_files(arguments)
        return default_model(in_files.choices, [*typed, *in_files.keys])

    def in_files(self, arguments: Sequence[str]) -> InFiles:
        """What the chosen files set. Empty if they have a mistake, which composing them will name."""
        groups = tuple(a for a in arguments if self.is_group(a) or key_of(a) == "hydra.searchpath")
        typed = {key_of(argument): str(parse(argument).value()) for argument in groups}
        has_no_files = not self.search.folders and "experiment" not in typed
        if has_no_files:  # so Hydra need not be asked. The shipped readers of own data choose no task.
            return InFiles(DEFAULT_CHOICES | typed, keys=[], swept=[])
        if groups not in self._in_files:
            defaults.register_own_optimizers(self.search)
            try:
                with self.search.active():
                    self._in_files[groups] = read_files(groups, self.search, self.loader)
            except COMPOSITION_ERRORS:
                return InFiles({}, keys=[], swept=[])
        return self._in_files[groups]

    def _compose(self, arguments: Sequence[str]) -> JobConfig:
        arguments = [str(parse(argument).input_line) for argument in arguments]
        values = self._plain_values(arguments)
        structure = tuple(parse(a).get_key_element() if a in values else a for a in arguments)
        if structure not in self._by_structure:
            whole = self.load(arguments)
            if refers_to_hydra(whole):
                return resolve_with_hydra(whole, self.cwd)
            self._by_structure[structure] = _without_hydra(whole)
        job, choices = self._by_structure[structure]
        job = copy.deepcopy(job)
        for override in map(parse, values):
            OmegaConf.update(job, override.key_or_group, override.value(), merge=False)
        return resolve(job, choices, [a for a in arguments if not is_about_hydra(a)], self.cwd)

    def compose_first(self, arguments: Sequence[str]) -> JobConfig:
        """The config with the first value of each sweep."""
        try:
            return self.compose([first_value(argument, self.loader) for argument in arguments])
        except UserError as error:
            for key in (override.key_or_group for override in map(parse, arguments) if override.is_interval_sweep()):
                wants_integer = str(error).startswith(f"{key}=") and "valid integer" in str(error)
                if wants_integer:
                    raise UserError(f"{key} is a whole number: give range(FIRST,LAST + 1), or a list.") from error
            raise

    def load(self, arguments: Sequence[str]) -> DictConfig:
        """Hydra's own composition, with its errors put into plain words."""
        try:
            return self._load(arguments)
        except MissingConfigException as error:
            raise self._no_such_option(error) from error
        except COMPOSITION_ERRORS as error:
            if isinstance(error, ConfigCompositionException):
                self._check_keys_exist(arguments)
            raise UserError(f"Cannot compose the config: {str(error) or error.__cause__}") from error

    def chooses_task(self, arguments: Sequence[str]) -> bool:
        """Whether one of the chosen groups asks for another task than the default."""
        whole = self.load([argument for argument in arguments if self.is_group(argument)])
        allowed = OmegaConf.select(whole, "only_for.tasks", default=[DEFAULT_TASK])
        return whole.hydra.runtime.choices.task != DEFAULT_TASK or DEFAULT_TASK not in allowed

    def options(self, group: str) -> list[str]:
        return [option for option in self.loader.get_group_options(group) if option != "stack"]

    def is_group(self, argument: str) -> bool:
        override = parse(argument)
        key = override.key_or_group
        if key not in self._is_group:
            self._is_group[key] = "." not in key and bool(self.loader.get_group_options(key))
        return self._is_group[key] and not isinstance(override.value(), dict)

    def _load(self, arguments: Sequence[str]) -> DictConfig:
        defaults.register_own_optimizers(self.search)
        with self.search.active():
            return self.loader.load_configuration(self.search.config_name, list(arguments), RunMode.RUN)

    def _plain_values(self, arguments: Sequence[str]) -> list[str]:
        """The arguments that only give a key a value, which can be done again without Hydra."""
        overrides = [parse(argument) for argument in arguments]
        if any(override.is_delete() or isinstance(override.value(), dict) for override in overrides):
            return []  # their order matters
        return [argument for argument in arguments if not is_about_hydra(argument) and not self.is_group(argument)]

    def _no_such_option(self, error: MissingConfigException) -> UserError:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if not group:
            return UserError(f"There is no config '{option}' in {', '.join(map(str, self.search.folders)) or 'conf'}.")
        options = self.options(group)
        hint = did_you_mean(option, options)
        if group == "hydra/launcher" and not hint:
            package = "submitit" if "submitit" in option else option
            hint = f" It may need: pip install hydra-{package}-launcher"
        return UserError(f"There is no {group}={option}.{hint} Choose from: {', '.join(options)}.")

    def _check_keys_exist(self, arguments: Sequence[str]) -> None:
        groups = [argument for argument in arguments if self.is_group(argument)]
        try:
            whole = self._load([argument for argument in groups if is_about_hydra(argument)])
            if "cwd" in whole and (changed := [argument for argument in groups if not is_about_hydra(argument)]):
                raise UserError(
                    f"A saved config has no groups left to choose in, so {changed[0]} cannot change it. "
                    f"Start from its command instead: python -m gnnbench {' '.join([*whole.overrides, *changed])}"
                )
            whole = self._load(groups)
        except COMPOSITION_ERRORS:
            return
        names = whole.get("names") or whole.hydra.runtime.choices
        tree = cast(Tree, OmegaConf.to_container(_without_hydra(whole).job))
        JobConfig.check_model_suits_task(tree | {"names": names, "overrides": groups})
        keys = list(flatten(tree))
        for override in (parse(argument) for argument in arguments if argument not in groups):
            key = override.key_or_group
            exists = any(known == key or known.startswith(f"{key}.") for known in keys)
            if exists or override.is_add() or override.is_force_add() or key.startswith("hydra"):
                continue
            where = ", ".join(f"{group}={names.get(group)}" for group in ("model", "dataset", "task"))
            hint = suggest_key(key, [*keys, *GROUPS]) or f" To add it, type +{key}."
            raise UserError(f"There is no setting {key} with {where}.{hint}")


def refers_to_hydra(whole: DictConfig) -> bool:
    """Whether a setting of the job reads one of Hydra's, as `${hydra:job.num}` does."""
    tree = cast(Tree, OmegaConf.to_container(whole))
    return "${hydra" in str({key: value for key, value in tree.items() if key != "hydra"})


def resolve_with_hydra(whole: DictConfig, cwd: Path) -> JobConfig:
    """Resolve a config that still has its `hydra` section, which its interpolations may read."""
    current = HydraConfig.instance()
    before = current.cfg
    current.set_config(whole)
    try:
        job, choices = _without_hydra(whole)
        return resolve(job, choices, task_overrides(whole.hydra), cwd)
    finally:
        current.cfg = before


def task_overrides(hydra_section: DictConfig) -> list[str]:
    """The job's own overrides as they were typed, with no interpolation resolved."""
    typed = cast(list[str], OmegaConf.to_container(hydra_section.overrides.task))
    return [argument for argument in typed if argument != defaults.USE_OUR_RUNTIME]


def _without_hydra(whole: DictConfig) -> _Composed:
    job = copy.deepcopy(whole)
    with open_dict(job):
        del job["hydra"]
    return _Composed(job, dict(whole.hydra.runtime.choices))


def _new_loader(search: ConfigSearch) -> ConfigLoader:
    """A loader of our own, which leaves alone any Hydra application that is running in this process."""
    defaults.register()
    defaults.register_own_optimizers(search)
    running = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    base = hydra.version.getbase()
    try:
        with search.active():
            hydra.initialize(version_base=str(base) if isinstance(base, Version) else "1.3", config_path=None)
            return GlobalHydra.instance().config_loader()
    finally:
        GlobalHydra.instance().hydra = running


@contextmanager
def environment_hidden() -> Iterator[None]:
    """For settings that a stranger wrote: `${oc.env:NAME}` would copy a secret into files that go back to them."""

    def refuse(name: str, *default: str) -> str:
        raise UserError(f"This folder's settings read the variable {name}. If you trust it, add --trust.")

    OmegaConf.register_new_resolver("oc.env", refuse, replace=True)
    try:
        yield
    finally:
        OmegaConf.register_new_resolver("oc.env", oc.env, replace=True)
