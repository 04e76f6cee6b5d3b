"""The node data sets of the Open Graph Benchmark, read from OGB's own layout with their official splits."""

import logging
import shutil
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import duckdb
import numpy as np

from gnnbench.data.arrays import arrays
from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError

TIMEOUT_SECONDS = 10

log = logging.getLogger(__name__)


def ogb(root: str, name: str, split: str, url: str) -> Dataset:
    """The text files are read once, into arrays that stay on disk. Edges go both ways, as is usual."""
    folder = Path(root) / name
    if not (folder / "arrays").exists():
        if not (folder / "raw").exists():
            _download(url, folder)
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            (draft := Path(temporary) / "arrays").mkdir()
            _convert(folder, split, draft)
            draft.rename(folder / "arrays")
    return arrays(folder / "arrays", directed=False)


def _download(url: str, folder: Path) -> None:
    log.info("Downloading %s to %s", url, folder)
    with tempfile.TemporaryDirectory(dir=folder.parent) as temporary, tempfile.TemporaryFile(dir=folder.parent) as file:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            shutil.copyfileobj(response, file)
        try:
            zipfile.ZipFile(file).extractall(temporary)
        except zipfile.BadZipFile as error:
            raise UserError(f"The download from {url} is cut short or is no zip file: {error}") from error
        next(Path(temporary).glob("*/raw")).parent.rename(folder)


def _convert(folder: Path, split: str, out: Path) -> None:
    def read(name: str, kind: str) -> np.ndarray:
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                table = database.read_csv(str(folder / f"{name}.csv.gz"), header=False, sep=",", all_varchar=True)
                return np.stack(list(table.select(f"columns(*)::{kind}").fetchnumpy().values()), axis=1)
        except duckdb.Error as error:
            raise UserError(f"Cannot read {name}.csv.gz in {folder}: {error}") from error

    y = read("raw/node-label", "BIGINT")[:, 0]
    parts = np.full(len(y), -1, np.int8)
    for part, name in enumerate(("train", "valid", "test")):
        parts[read(f"split/{split}/{name}", "BIGINT")[:, 0]] = part
    np.save(out / "y.npy", y)
    np.save(out / "split.npy", parts)
    np.save(out / "x.npy", read("raw/node-feat", "FLOAT"))
    np.save(out / "edge_index.npy", read("raw/edge", "BIGINT").T)
