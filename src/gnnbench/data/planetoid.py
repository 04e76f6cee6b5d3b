"""Cora, CiteSeer and PubMed. Their files are pickles, so none is opened before its checksum is right."""

import warnings
from importlib.resources import files
from pathlib import Path

from torch_geometric.datasets import Planetoid
from torch_geometric.io import read_planetoid_data

from gnnbench.data import folders
from gnnbench.data.dataset import Dataset
from gnnbench.data.download import DownloadError, download, has_checksum
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError, did_you_mean

NAMES = ("Cora", "CiteSeer", "PubMed")
MAX_BYTES = 2**24  # twice the largest file


def planetoid(name: str, data_dir: Path, mirror: str | None) -> Dataset:
    if name not in NAMES:
        raise UserError(f"Planetoid has {', '.join(NAMES)}, but no {name}.{did_you_mean(name, NAMES)}")
    folder = fetch(checksums(name), data_dir / name / "raw", mirror)
    with warnings.catch_warnings(action="ignore"):  # the pickles name old NumPy and SciPy modules
        data = read_planetoid_data(str(folders.literal(folder)), name)
    if name == "CiteSeer":
        # PyG pads the gaps in the test ids with nodes that have no words, and files them under class 0.
        data.y[data.x.sum(dim=1) == 0] = -1
    return from_pyg(data)


def checksums(name: str) -> dict[str, str]:
    lines = (files("gnnbench.data") / "planetoid.sha256").read_text().splitlines()
    return {file: digest for digest, file in map(str.split, lines) if file.startswith(f"ind.{name.lower()}.")}


def fetch(digests: dict[str, str], folder: Path, mirror: str | None) -> Path:
    """Download whichever files are absent or damaged. Gives the folder that holds them all."""
    for place in folders.places(folder):
        if not _needed(digests, place):
            return place
    folder = folders.writable(folder)
    for file in _needed(digests, folder):
        try:
            download(f"{Planetoid.url}/{file}", folder / file, mirror, digests[file], MAX_BYTES)
        except DownloadError as error:
            left = [
                f"{name} (there, but with a wrong checksum)" if (folder / name).exists() else name
                for name in _needed(digests, folder)
            ]
            raise error.advice(folder, left) from error
    return folder


def _needed(digests: dict[str, str], folder: Path) -> list[str]:
    return [file for file, digest in digests.items() if not has_checksum(folder / file, digest)]
