"""Compile kernels with Numba, and keep them in a cache that never stops a run.

Numba's own `cache=True` fails where no folder can be written, on a full disk, and on a damaged file.
Here each of those costs only the time to compile. Numba has no public way to replace its cache, so this module
uses its private attributes, and pyproject.toml caps its version.
"""

import inspect
import logging
import pickle
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numba
import xxhash
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

from gnnbench.atomic import replacing

Function = Callable[..., Any]

log = logging.getLogger(__name__)


def jit(
    *,
    inline: Literal["never", "always"] = "never",
    error_model: Literal["python", "numpy"] = "python",
    fastmath: bool | set[str] = False,
) -> Callable[[Function], Function]:
    """A decorator to use in place of `numba.njit(cache=True)`. The options are Numba's."""

    def decorate(function: Function) -> Function:
        kernel: Any = numba.njit(inline=inline, error_model=error_model, fastmath=fastmath)(function)
        try:
            kernel._cache = _Cache(function)
        except RuntimeError:  # Numba found no folder that it can write to
            kernel._cache = _NoCache()
        return kernel

    return decorate


class _NoCache(NullCache):
    """Keeps nothing, and tells the user so the first time that a kernel is compiled."""

    def save_overload(self, signature: object, compiled: object) -> None:
        _note_not_saved()


class _Cache(FunctionCache):
    """Numba's cache, with files that are checked when read and may fail to be written."""

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        source_folder = Path(inspect.getfile(function)).parent
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base, _version(source_folder))

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            _note_not_saved()


class _CheckedFiles:
    """Keeps a file for each signature of a function. Each starts with a checksum, so damaged code is never run."""

    def __init__(self, folder: Path, name: str, version: bytes) -> None:
        self.folder = folder
        self.name = name
        self.version = version

    def save(self, key: Hashable, compiled: object) -> None:
        code = dumps(compiled)
        with replacing(self._path(key)) as partial:
            partial.write_bytes(self._checksum(key, code) + b"\n" + code)

    def load(self, key: Hashable) -> object | None:
        """Return the compiled code, or None if it is missing or damaged. Numba then compiles and saves it again."""
        try:
            checksum, _, code = self._path(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def _path(self, key: Hashable) -> Path:
        return self.folder / f"{self.name}.{xxhash.xxh3_64_hexdigest(repr(key).encode())}.nbc"

    def _checksum(self, key: Hashable, code: bytes) -> bytes:
        """Hash the code with its key and version, so that code compiled from other source counts as damaged."""
        return xxhash.xxh3_64_hexdigest(repr(key).encode() + self.version + code).encode()


@cache
def _version(source_folder: Path) -> bytes:
    """Hash Numba's version and every file in the folder, since a kernel may inline code from its neighbours."""
    digest = xxhash.xxh3_64(numba.__version__.encode())
    for path in sorted(source_folder.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


@cache
def _note_not_saved() -> None:
    log.info(
        "Compiled kernels cannot be saved, so each command takes a few seconds to compile them. "
        "To keep them, set NUMBA_CACHE_DIR to a writable folder with free space."
    )
