"""Call a data set's class or function, and give it a folder for its files."""

import inspect
import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from gnnbench.data import folders
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.data.official_splits import Source, joined, part_argument
from gnnbench.data.pyg import PygGraphs
from gnnbench.data.pyg_cache import managed
from gnnbench.data.pyg_downloads import Downloads
from gnnbench.data.settings import CollectionSettings
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def load(source: Source, data_dir: Path, mirror: str | None, official_splits: bool = True) -> Dataset | PygGraphs:
    """Call a data set's class, with `data_dir` as its root unless it has another, one process at a time.

    A source that comes in parts gives all of them, or with `official_splits=False` only its default part.
    """
    data_dir = data_dir.expanduser().resolve()
    parameters = inspect.signature(source).parameters
    name, chosen_root = _name_and_root(source)
    root = data_dir if chosen_root is None else Path(chosen_root).expanduser().resolve()
    shared_root = data_dir if chosen_root is None else None
    argument = part_argument(source) if official_splits else None
    downloads = Downloads(mirror)
    with ExitStack() as stack:
        try:
            if "root" in parameters:
                stack.enter_context(folders.lock(folders.writable(root), fingerprint(name)))
                source = partial(source, root=str(root))
            stack.enter_context(managed(shared_root, downloads))
            data = source() if argument is None else joined(source, argument)
        except OSError as error:
            keeps_files = "root" in parameters or "data_dir" in parameters
            if not keeps_files:
                raise
            raise UserError(
                f"Cannot prepare the data set in {root}: {error}\n"
                "Mend that, choose another data_dir=, or try dataset=synthetic, which needs no files."
            ) from error
    can_use_mirror = downloads.source_can_download or "mirror" in parameters
    if mirror and not can_use_mirror:
        log.warning("mirror= was not used: this data set downloads nothing through gnnbench or PyG.")
    return data


def _name_and_root(source: Source) -> tuple[object, str | None]:
    """Return the values of the source's `name` and `root` options, or None for one that is not set."""
    keywords = source.keywords if isinstance(source, partial) else {}
    settings = keywords.get("settings")
    if isinstance(settings, CollectionSettings):
        return settings.name, settings.root
    root = inspect.signature(source).parameters.get("root")
    if root is not None and isinstance(root.default, str):
        return keywords.get("name"), root.default
    return keywords.get("name"), None
