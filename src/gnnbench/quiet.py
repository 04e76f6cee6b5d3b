"""Keep a step's notes out of the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def notes_hidden(up_to: int) -> Iterator[None]:
    """Hide all that is logged at the level `up_to` or below it."""
    before = logging.root.manager.disable
    logging.disable(max(before, up_to))
    try:
        yield
    finally:
        logging.disable(before)
