"""The folders that data sets are kept in, which may be read-only, shared by processes, or oddly named."""

import errno
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from gnnbench.data.dataset import fingerprint

READ_ONLY_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS)
PATTERN_SYNTAX = re.compile(r"[*?\[\]]|::")  # what fsspec, and so PyG, and DuckDB do not take literally in a path
DRAFT = ".partial"
UNFINISHED = ".unfinished"


def places(folder: Path) -> list[Path]:
    """Return the folders in which to look for files that were written to `writable(folder)`."""
    return [folder, _substitute(folder, Path(platformdirs.user_cache_dir("gnnbench")))]


def writable(folder: Path) -> Path:
    """Make and return `folder`. If it is read-only, return a substitute in the user's cache, or a temporary one."""
    for place in places(folder):
        if _can_write(place):
            return place
    temporary = _substitute(folder, _temporary_folder())
    temporary.mkdir(parents=True, exist_ok=True)
    return temporary


def lock(folder: Path, name: str = "folder") -> FileLock:
    """Return a lock that lets one process at a time prepare a writable folder. Its holder may take it again."""
    return FileLock(folder / f".{name}.lock", is_singleton=True)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Make an empty folder to work in, which is removed afterwards. The caller holds the lock on `folder`."""
    draft = folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)  # a killed process leaves one
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, folder: Path, marked: Path) -> None:
    """Move a draft's files in among those of `folder`. Until the last has moved, `is_unfinished(marked)` holds."""
    marked.mkdir(parents=True, exist_ok=True)
    (marked / UNFINISHED).touch()
    _move_contents(draft, folder)
    (marked / UNFINISHED).unlink()


def is_unfinished(folder: Path) -> bool:
    return (folder / UNFINISHED).exists()


def literal(folder: Path) -> Path:
    """Return a path to `folder` that no library will take for a pattern: the folder itself, or a link to it."""
    if not PATTERN_SYNTAX.search(str(folder)):
        return folder
    link = _temporary_folder() / fingerprint(str(folder.absolute()))
    with lock(link.parent):  # forked workers share the temporary folder
        if not link.is_symlink():
            link.symlink_to(folder.absolute(), target_is_directory=True)
    return link


def _move_contents(source: Path, folder: Path) -> None:
    for path in list(source.iterdir()):
        target = folder / path.name
        if path.is_dir() and target.is_dir():
            _move_contents(path, target)
        else:
            shutil.move(path, target)


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno not in READ_ONLY_ERRORS:
            raise
        return False
    return True


def _substitute(folder: Path, parent: Path) -> Path:
    return parent / "for-read-only" / f"{folder.name}-{fingerprint(str(folder.resolve()))}"


def _temporary_folder() -> Path:
    return Path(_folder_kept_until_exit().name)


@cache
def _folder_kept_until_exit() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="gnnbench-")
