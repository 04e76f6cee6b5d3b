"""Where Hydra looks for configs: `--config-path`, then each `--config-dir`, then gnnbench's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin

from gnnbench.errors import UserError

USER = "user"  # what Hydra calls the provider of the user's folders


@dataclass(frozen=True)
class ConfigSearch:
    config_dirs: tuple[Path, ...] = ()
    config_path: Path | None = None
    config_name: str = "config"

    @property
    def folders(self) -> list[Path]:
        """The user's own, in the order in which they are searched. A later `--config-dir` wins over an earlier."""
        first = [] if self.config_path is None else [self.config_path]
        return [*first, *reversed(self.config_dirs)]

    @contextmanager
    def active(self) -> Iterator[None]:
        """Have any Hydra that is set up meanwhile search these folders."""
        for folder in self.folders:
            if not folder.is_dir():
                flag = "--config-path" if folder == self.config_path else "--config-dir"
                raise UserError(f"{flag} {folder} is not a folder.")
        Plugins.instance().register(_Folders)
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)


_active: ContextVar[ConfigSearch | None] = ContextVar("config_search", default=None)


def active_search() -> ConfigSearch:
    return _active.get() or ConfigSearch()


class _Folders(SearchPathPlugin):
    """Hydra's own `--config-dir` comes after an application's configs, so it could not replace a built-in one."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search = _active.get()
        if search is None:  # this is another application, which has imported gnnbench
            return
        for folder in search.folders:
            search_path.append(USER, f"file://{folder.resolve()}")
        search_path.append("gnnbench", "pkg://gnnbench.conf")
