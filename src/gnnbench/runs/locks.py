"""Keep two processes from training the same run. A lock ends with its process, however that ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gnnbench.errors import UserError

LOCK_NAME = ".gnnbench.lock"
PATIENCE_SECONDS = 3  # for the workers of a killed command to notice, and exit


class Busy(UserError):
    """Another process holds the lock. Nothing has failed, so nothing is written to the folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A command holds its own folder's lock throughout, and a run's is held by the process that trains it."""
    lock = FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(timeout=PATIENCE_SECONDS)
    except Timeout as error:
        raise Busy(f"Another process is still working on {folder}.") from error
    try:
        yield
    finally:
        lock.release()


def check_not_taken(folders: list[Path], own: Path) -> None:
    """Refuse folders that another command will train, from one of them or from a folder above."""
    places = {place for folder in folders for place in (folder.resolve(), *folder.resolve().parents)}
    for place in sorted(places - {own.resolve()}):
        if os.access(place / LOCK_NAME, os.W_OK):
            with locked(place):
                pass
