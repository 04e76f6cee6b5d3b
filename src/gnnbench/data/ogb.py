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
from gnnbench.errors import UserError

OGB_HOST = "snap.stanford.edu"
ARRAYS = ("x", "edge_index", "y", "split")
FEATURES = "raw/node-feat.csv.gz"
EDGES = "raw/edge.csv.gz"
LABELS = "raw/node-label.csv.gz"

log = logging.getLogger(__name__)


def ogb(root: str, name: str, split: str, url: str, mirror: str | None = None) -> Dataset:
    """The text files are read once, into arrays that stay on disk. Edges go both ways, as is usual."""
    folder = Path(root) / name
    _check_split_name(folder, split)
    data = _converted(folder)
    if data is None:
        target = folders.writable(folder)
        with folders.lock(target):
            source = _whole_tables(folder, split) or _download(url, mirror, target, split)
            _convert(source, split, target)
        return arrays(target / "arrays", directed=False)
    # The arrays hold the split that they were made with, which may be another.
    for place in folders.places(folder):
        if data.labels is not None and all((place / file).exists() for file in _split_files(split)):
            return replace(data, labels=replace(data.labels, splits=_read_split(place, split, data.num_nodes)[None]))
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
                return arrays(place / "arrays", directed=False)
            except UserError as error:
                log.warning("The arrays in %s are damaged, and are made again. %s", place / "arrays", error)
    return None


def _whole_tables(folder: Path, split: str) -> Path | None:
    """The folder that holds all of OGB's tables undamaged, if there is one."""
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
        if problem := damage(folder / file, thorough=True):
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
            if problem := _problem(unpacked, split):
                raise DownloadError(f"The download {archive.name} is of no use: {problem}.")
        except DownloadError as error:
            raise error.advice(folder, _tables(split)) from error
        folders.publish(unpacked, folder, marked=folder)
    return folder


def _unpack(archive: Path, out: Path) -> Path:
    """Gives the folder that holds `raw`."""
    if not zipfile.is_zipfile(archive):
        raise DownloadError(f"The download {archive.name} is no zip file.")
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(out)
    return next((raw.parent for raw in out.glob("*/raw")), out)


def _convert(source: Path, split: str, target: Path) -> None:
    with folders.draft_in(target) as draft:
        y = _read(source, LABELS, "BIGINT")[:, 0]
        np.save(draft / "y.npy", y)
        np.save(draft / "split.npy", _read_split(source, split, len(y)))
        np.save(draft / "x.npy", _read(source, FEATURES, "FLOAT"))
        np.save(draft / "edge_index.npy", _read(source, EDGES, "BIGINT").T)
        shutil.rmtree(target / "arrays", ignore_errors=True)
        draft.rename(target / "arrays")


def _read_split(folder: Path, split: str, num_nodes: int) -> np.ndarray:
    parts = np.full(num_nodes, -1, np.int8)
    for part, file in enumerate(_split_files(split)):
        if problem := damage(folder / file, thorough=True):
            raise UserError(f"{folder / file} is damaged, as {problem}. Delete {folder} to download it again.")
        parts[_read(folder, file, "BIGINT")[:, 0]] = part
    return parts


def _read(folder: Path, file: str, kind: str) -> np.ndarray:
    path = folders.literal(folder.absolute()) / file
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            # With partitioning, a folder named like `run=1` anywhere in the path would add a column.
            table = database.read_csv(str(path), header=False, sep=",", all_varchar=True, hive_partitioning=False)
            return np.stack(list(table.select(f"columns(*)::{kind}").fetchnumpy().values()), axis=1)
    except duckdb.Error as error:
        raise UserError(f"Cannot read {file} in {folder}: {error}") from error
