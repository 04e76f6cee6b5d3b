"""Take over downloading and processing from every PyG data set that is made while a source loads.

PyG trusts any file that has the right name. Here processed files are kept under a key of what they were made from,
and are used only while they match the checksums that were written after the last of them.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch
import xxhash
from torch_geometric.data import Dataset as PygDataset

from gnnbench.atomic import write_text
from gnnbench.data import folders
from gnnbench.data.pyg_downloads import Downloads
from gnnbench.data.pyg_raw import RawFiles, is_pyg_class, own_root, raw_files
from gnnbench.data.pyg_recipe import recipe
from gnnbench.errors import UserError

CHECKSUMS = ".checksums.json"

log = logging.getLogger(__name__)


@contextmanager
def managed(shared_root: Path | None, downloads: Downloads) -> Iterator[None]:
    """Within the block, the constructor that PyG's data sets share leaves their files to `_prepare`.

    A data set that is given `shared_root` gets a root of its own inside it.
    """
    construct = PygDataset.__init__

    def construct_and_prepare(dataset: PygDataset, *arguments: object, **options: object) -> None:
        dataset_class = type(dataset)
        has_files = dataset.has_download or dataset.has_process
        if not has_files:
            construct(dataset, *arguments, **options)
            return
        _override(dataset, has_download=False, has_process=False)
        construct(dataset, *arguments, **options)
        dataset.__class__ = dataset_class
        _prepare(dataset, shared_root, downloads)

    with patch.object(PygDataset, "__init__", construct_and_prepare), downloads.replacing_pygs_functions():
        yield


def _prepare(dataset: PygDataset, shared_root: Path | None, downloads: Downloads) -> None:
    """Download and process whatever is missing, and point the data set at the result."""
    if dataset.has_download:
        downloads.source_can_download = True
    own = own_root(dataset, shared_root)
    with folders.lock(folders.writable(own)):
        raw = raw_files(dataset, own, downloads)
        if not dataset.has_process or _has_only_processed_files(dataset, raw, own):
            _point_at(dataset, raw, Path(dataset.processed_dir))
            return
        key = recipe(dataset, raw.paths)
        for place in folders.places(own / "processed"):
            if not dataset.force_reload and _is_intact(place / key):
                _point_at(dataset, raw, place / key)
                return
        _process(dataset, raw, folders.writable(own / "processed") / key)


def _process(dataset: PygDataset, raw: RawFiles, folder: Path) -> None:
    dataset_class = type(dataset)
    runs_users_code = not is_pyg_class(dataset_class) or _has_preprocessing(dataset)
    log.info("Processing %s into %s", dataset_class.__name__, folder)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    usual_folder = Path(dataset.processed_dir)
    _point_at(dataset, raw, folder)
    try:
        dataset.process()
    except ImportError as error:
        raise UserError(f"{dataset_class.__name__} needs a package that is not installed: {error}") from error
    except Exception as error:
        if runs_users_code or isinstance(error, MemoryError | OSError):
            raise
        raise UserError(
            f"{dataset_class.__name__} cannot read its raw files in {raw.folder}: {error!r}\n"
            "If they are damaged, delete them, and they will be downloaded again."
        ) from error
    files = [path for path in folder.rglob("*") if path.is_file()]
    if not files:  # the class only reads processed files that were made elsewhere
        _point_at(dataset, raw, usual_folder)
    checksums = {str(path.relative_to(folder)): _checksum(path) for path in files}
    write_text(folder / CHECKSUMS, json.dumps(checksums))


def _has_preprocessing(dataset: PygDataset) -> bool:
    return dataset.pre_transform is not None or dataset.pre_filter is not None


def _is_intact(folder: Path) -> bool:
    try:
        checksums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
        return bool(checksums) and all(_checksum(folder / name) == checksum for name, checksum in checksums.items())
    except (OSError, ValueError, TypeError):
        return False


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def _has_only_processed_files(dataset: PygDataset, raw: RawFiles, own: Path) -> bool:
    """Return whether to use processed files that PyG made earlier, because there are no raw files to remake them from.

    That is so for graphs that a class drew at random. The files must be untransformed, and known to be this class's:
    in a root that the user chose, or in a folder with the class's name.
    """
    if raw.are_present or dataset.force_reload or _has_preprocessing(dataset):
        return False
    folder = Path(dataset.processed_dir)
    is_this_class = Path(dataset.root) == own or folder.parent.name == type(dataset).__name__
    if not is_this_class or not folder.is_dir():
        return False
    records = [folder / "pre_transform.pt", folder / "pre_filter.pt"]
    if any(path.exists() and torch.load(path, weights_only=True) != "None" for path in records):
        return False
    return bool(dataset.processed_paths) and all(Path(path).exists() for path in dataset.processed_paths)


def _point_at(dataset: PygDataset, raw: RawFiles, processed: Path) -> None:
    dataset.root = str(folders.literal(raw.root))
    _override(dataset, raw_dir=str(folders.literal(raw.folder)), processed_dir=str(folders.literal(processed)))


def _override(dataset: PygDataset, **values: object) -> None:
    """Give one data set other values for properties that cannot be set, by way of a subclass."""
    dataset_class = type(dataset)
    dataset.__class__ = type(
        dataset_class.__name__, (dataset_class,), {"__module__": dataset_class.__module__, **values}
    )
