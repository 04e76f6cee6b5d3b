"""Call a data set's class or function, and give it a folder for its files."""

import inspect
import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from gnnbench.data import folders
from gnnbench.data.dataset import fingerprint
from gnnbench.data.official_splits import joined, part_argument
from gnnbench.data.pyg_cache import managed
from gnnbench.data.pyg_downloads import Downloads
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def load(source: Callable[..., Any], data_dir: Path, mirror: str | None, official_splits: bool = True) -> Any:
    """Call a data set's class, with `data_dir` as its root unless it has another, one process at a time.

    A source that comes in parts gives all of them, or with `official_splits=False` only its default part.
    """
    data_dir = data_dir.expanduser().resolve()
    parameters = inspect.signature(source).parameters
    chosen_root = parameters["root"].default if "root" in parameters else None
    has_own_root = isinstance(chosen_root, str)
    folder = Path(str(chosen_root)).expanduser().resolve() if has_own_root else data_dir
    argument = part_argument(source) if official_splits else None
    downloads = Downloads(mirror)
    with ExitStack() as stack:
        try:
            if "root" in parameters:
                name = getattr(source, "keywords", {}).get("name")
                stack.enter_context(folders.lock(folders.writable(folder), fingerprint(name)))
                source = partial(source, root=str(folder))
            stack.enter_context(managed(None if has_own_root else data_dir, downloads))
            data = source() if argument is None else joined(source, argument)
        except OSError as error:
            if not parameters.keys() & {"root", "data_dir"}:
                raise
            raise UserError(
                f"Cannot prepare the data set in {folder}: {error}\n"
                "Mend that, choose another data_dir=, or try dataset=synthetic, which needs no files."
            ) from error
    if mirror and not downloads.is_relevant and "mirror" not in parameters:
        log.warning("mirror= was not used: this data set downloads nothing through gnnbench or PyG.")
    return data
