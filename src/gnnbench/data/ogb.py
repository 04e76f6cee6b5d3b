"""The node data sets of the Open Graph Benchmark, read from OGB's own layout with their official splits."""

import logging
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np

from gnnbench.data import folders
from gnnbench.data.arrays import arrays
from gnnbench.data.dataset import Dataset
from gnnbench.data.download import DownloadError, damage, download, file_name
from gnnbench.data.settings import ArraySettings, OGBSettings
from gnnbench.errors import UserError

OGB_HOST = "snap.stanford.edu"
ARRAYS = ("x", "edge_index", "y", "split")
FEATURES = "raw/node-feat.csv.gz"
EDGES = "raw/edge.csv.gz"
LABELS = "raw/node-label.csv.gz"

log = logging.getLogger(__name__)


def ogb(settings: OGBSettings, root: str, mirror: str | None = None) -> Dataset:
    """Read the text files once, into arrays that stay on disk. Edges go both ways, as is usual."""
    folder = Path(root) / settings.name
    split = settings.split
    _check_split_name(folder, split)
    data = _converted(folder)
    if data is not None:
        return _with_split(data, folder, split)
    folder_to_write = folders.writable(folder)
    with folders.lock(folder_to_write):
        source = _whole_tables(folder, split) or _download(settings.url, mirror, folder_to_write, split)
        _convert(source, split, folder_to_write)
    return _read_arrays(folder_to_write)


def _read_arrays(folder: Path) -> Dataset:
    return arrays(ArraySettings(folder=str(folder / "arrays"), directed=False))


def _with_split(data: Dataset, folder: Path, split: str) -> Dataset:
    """Read the split from OGB's files if they are there, since the arrays may have been made with another."""
    for place in folders.places(folder):
        if data.labels is not None and all((place / file).exists() for file in _split_files(split)):
            splits = _read_split(place, split, data.num_nodes)[None]
            return replace(data, labels=replace(data.labels, splits=splits))
    return data


def _split_files(split: str) -> list[str]:
    return [f"split/{split}/{part}.csv.gz" for part in ("train", "valid", "test")]


def _tables(split: str) -> list[str]:
    return [FEATURES, EDGES, LABELS, *_split_files(split)]


def _check_split_name(folder: Path, split: str) -> None:
    known = sorted(path.name for place in folders.places(folder) for path in place.glob("split/*/"))
    if known and split not in known:
        raise UserError(f"{folder} has no dataset.split={split}. It has {', '.join(known)}.")


def _converted(folder: Path) -> Dataset | None:
    for place in folders.places(folder):
        if all((place / "arrays" / f"{name}.npy").exists() for name in ARRAYS):
            try:
                return _read_arrays(place)
            except UserError as error:
                log.warning("The arrays in %s are damaged, and are made again. %s", place / "arrays", error)
    return None


def _whole_tables(folder: Path, split: str) -> Path | None:
    """Return the folder that holds all of OGB's tables undamaged, if there is one."""
    for place in folders.places(folder):
        if not (place / "raw").exists():
            continue
        problem = _problem(place, split)
        if problem is None:
            return place
        log.warning("The files in %s are not used: %s.", place, problem)
    return None


def _problem(folder: Path, split: str) -> str | None:
    if folders.is_unfinished(folder):
        return "they were only partly unpacked"
    for file in _tables(split):
        if not (folder / file).is_file():
            return f"{file} is missing"
        problem = damage(folder / file, thorough=True)
        if problem:
            return f"{file} is damaged, as {problem}"
    return None


def _download(url: str, mirror: str | None, folder: Path, split: str) -> Path:
    url = url.replace(f"http://{OGB_HOST}/", f"https://{OGB_HOST}/")  # a stored config may have either
    with folders.draft_in(folder) as draft:
        archive = draft / (file_name(url) or "archive.zip")
        try:
            download(url, archive, mirror)
            unpacked = _unpack(archive, draft / "unpacked")
            _check_split_name(unpacked, split)
            problem = _problem(unpacked, split)
            if problem:
                raise DownloadError(f"The download {archive.name} is of no use: {problem}.")
        except DownloadError as error:
            raise error.with_advice(folder, _tables(split)) from error
        folders.publish(unpacked, folder, marked=folder)
    return folder


def _unpack(archive: Path, out: Path) -> Path:
    """Unpack the archive, and return the folder that holds `raw`."""
    if not zipfile.is_zipfile(archive):
        raise DownloadError(f"The download {archive.name} is no zip file.")
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(out)
    return next((raw.parent for raw in out.glob("*/raw")), out)


def _convert(source: Path, split: str, destination: Path) -> None:
    with folders.draft_in(destination) as draft:
        y = _read(source, LABELS, "BIGINT")[:, 0]
        np.save(draft / "y.npy", y)
        np.save(draft / "split.npy", _read_split(source, split, len(y)))
        np.save(draft / "x.npy", _read(source, FEATURES, "FLOAT"))
        np.save(draft / "edge_index.npy", _read(source, EDGES, "BIGINT").T)
        shutil.rmtree(destination / "arrays", ignore_errors=True)
        draft.rename(destination / "arrays")


def _read_split(folder: Path, split: str, num_nodes: int) -> np.ndarray:
    parts = np.full(num_nodes, -1, np.int8)
    for part, file in enumerate(_split_files(split)):
        problem = damage(folder / file, thorough=True)
        if problem:
            raise UserError(f"{folder / file} is damaged, as {problem}. Delete {folder} to download it again.")
        parts[_read(folder, file, "BIGINT")[:, 0]] = part
    return parts


def _read(folder: Path, file: str, sql_type: str) -> np.ndarray:
    path = folders.literal(folder.absolute()) / file
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            # With partitioning, a folder named like `run=1` anywhere in the path would add a column.
            table = database.read_csv(str(path), header=False, sep=",", all_varchar=True, hive_partitioning=False)
            columns = table.select(f"columns(*)::{sql_type}").fetchnumpy()
            return np.stack(list(columns.values()), axis=1)
    except duckdb.Error as error:
        raise UserError(f"Cannot read {file} in {folder}: {error}") from error
