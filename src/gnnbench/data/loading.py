"""Call a data set's class or function, and give it a folder for its files."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from gnnbench.data.dataset import fingerprint
from gnnbench.errors import UserError


def load(source: Callable[..., Any], data_dir: Path) -> Any:
    """Call a data set's class, with `data_dir` as its root unless it has another, one process at a time."""
    root = inspect.signature(source).parameters.get("root")
    if root is None:
        return source()
    folder = Path(root.default if isinstance(root.default, str) else data_dir)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{fingerprint(getattr(source, 'keywords', {}).get('name'))}.lock"):
            return source(root=str(folder))
    except OSError as error:
        raise UserError(
            f"Cannot fetch or prepare the data set in {folder}: {error}\n"
            "Put its raw files there, choose another data_dir=, or try dataset=synthetic, which needs no download."
        ) from error
