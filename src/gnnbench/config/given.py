"""Find what the user has set, on the command line or in files, without composing the config."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import OmegaConf

from gnnbench.config.overrides import parse
from gnnbench.config.search import ConfigSearch
from gnnbench.runs.settings import flatten

SWEPT_IN_A_FILE = "hydra.sweeper.params."


class InFiles(NamedTuple):
    choices: dict[str, str | None]  # the option of each group
    keys: list[str]  # the groups and the dotted keys that the user's files or an experiment set
    swept: list[str]  # the groups and the dotted keys that they sweep over


def typed_keys(arguments: Sequence[str]) -> list[str]:
    """The groups and the dotted keys that these overrides set."""
    return [key for argument in arguments for key in _keys_of(parse(argument))]


def read_files(groups: Sequence[str], search: ConfigSearch, loader: ConfigLoader) -> InFiles:
    """`groups` are the overrides that choose in a group. Raises Hydra's errors."""
    defaults_list = loader.compute_defaults_list(search.config_name, list(groups), RunMode.RUN)
    keys: list[str] = []
    for entry in defaults_list.defaults:
        path = _file_to_read(entry.config_path, search)
        if path is not None:
            keys += _keys_in(path, entry.package)
    swept = [key.removeprefix(SWEPT_IN_A_FILE).lstrip("+") for key in keys if key.startswith(SWEPT_IN_A_FILE)]
    return InFiles(dict(defaults_list.overrides.known_choices), [*keys, *swept], swept)


def _keys_of(override: Override) -> list[str]:
    key = override.key_or_group
    value = override.value()
    if key == "tune" and value is None:
        return []
    return list(flatten({key: value})) if isinstance(value, dict) else [key]


def _file_to_read(config_path: str, search: ConfigSearch) -> Path | None:
    """The user's file of that name, or a shipped experiment. Any other shipped config only holds defaults."""
    folders = list(search.folders)
    if config_path.startswith("experiment/"):
        folders.append(Path(str(files("gnnbench.conf"))))
    paths = [folder / f"{config_path.removesuffix('.yaml')}.yaml" for folder in folders]
    return next((path for path in paths if path.is_file()), None)


def _keys_in(path: Path, package: str) -> Iterator[str]:
    contents = OmegaConf.to_container(OmegaConf.load(path))
    if not isinstance(contents, dict):
        return
    for entry in contents.get("defaults") or []:
        if isinstance(entry, dict):  # such as {"override /model": "sage"}
            for name, option in entry.items():
                group = name.split()[-1].lstrip("/").partition("@")[0]
                if option is not None:
                    yield group
    values = {str(key): value for key, value in contents.items() if key != "defaults"}
    yield from flatten(values, prefix=f"{package}." if package else "")
