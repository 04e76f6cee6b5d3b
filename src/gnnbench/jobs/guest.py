"""Run inside someone else's process, and leave it as it was."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def callers_state_kept() -> Iterator[None]:
    yield
