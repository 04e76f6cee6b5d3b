"""Send PyG's two ways of downloading, `download_url` and `fs.cp`, through `download`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from torch_geometric.data import download_url
from torch_geometric.io import fs

from gnnbench.data.download import download, file_name
from gnnbench.data.folders import literal

WEB_SCHEMES = ("http://", "https://", "ftp://")

_PYG_DOWNLOAD_URL = download_url
_PYG_COPY = fs.cp


class Downloads:
    """Stand-ins for PyG's functions, with the same parameters."""

    def __init__(self, mirror: str | None) -> None:
        self.mirror = mirror
        self.num_fetched = 0
        self.source_can_download = False  # true even if it has no need to now

    def download_url(self, url: str, folder: str, log: bool = True, filename: str | None = None) -> str:
        self.source_can_download = True
        path = Path(folder) / (filename or file_name(url) or url.rpartition("/")[2])
        if not path.exists():
            self._fetch(url, path)
        return str(path)

    def copy(self, path1: str, path2: str, extract: bool = False, *others: bool, **options: bool) -> None:
        if not os.fspath(path1).startswith(WEB_SCHEMES):
            _PYG_COPY(path1, path2, extract, *others, **options)
            return
        self.source_can_download = True
        target = Path(path2)
        if not extract:
            path = target / file_name(path1) if target.is_dir() else target
            self._fetch(path1, path)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as temporary:
            archive = literal(Path(temporary)) / file_name(path1)
            self._fetch(path1, archive)
            _PYG_COPY(str(archive), path2, extract=True)

    def _fetch(self, url: str, path: Path) -> None:
        download(url, path, self.mirror)
        self.num_fetched += 1

    @contextmanager
    def replacing_pygs_functions(self) -> Iterator[None]:
        """Replace PyG's functions within the block: `download_url` in every module that has imported it by name."""
        stand_in = self.download_url
        with ExitStack() as stack:
            stack.enter_context(patch.object(fs, "cp", self.copy))
            stack.callback(_replace_everywhere, stand_in, _PYG_DOWNLOAD_URL)
            _replace_everywhere(_PYG_DOWNLOAD_URL, stand_in)
            yield


def _replace_everywhere(old: object, new: object) -> None:
    for module in list(sys.modules.values()):
        # Going around the module's own attribute look-up keeps a lazy module from being imported.
        if not issubclass(type(module), ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")
        if names.get("download_url") is old:
            names["download_url"] = new
