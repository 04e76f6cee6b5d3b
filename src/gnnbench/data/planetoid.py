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
from gnnbench.data.settings import PlanetoidSettings

MAX_BYTES = 2**24  # twice the largest file


def planetoid(settings: PlanetoidSettings, data_dir: Path, mirror: str | None) -> Dataset:
    """Read one of the three graphs, after downloading it if need be."""
    name = settings.name
    folder = fetch(checksums(name), data_dir / name / "raw", mirror)
    with warnings.catch_warnings(action="ignore"):  # the pickles name old NumPy and SciPy modules
        data = read_planetoid_data(str(folders.literal(folder)), name)
    if name == "CiteSeer":
        # PyG pads the gaps in the test ids with nodes that have no words, and files them under class 0.
        data.y[data.x.sum(dim=1) == 0] = -1
    return from_pyg(data)


def checksums(name: str) -> dict[str, str]:
    """Return the SHA-256 digest of each of a graph's files."""
    digests = {}
    for line in (files("gnnbench.data") / "planetoid.sha256").read_text().splitlines():
        digest, file = line.split()
        if file.startswith(f"ind.{name.lower()}."):
            digests[file] = digest
    return digests


def fetch(digests: dict[str, str], folder: Path, mirror: str | None) -> Path:
    """Download whichever files are absent or damaged, and return the folder that holds them all."""
    for place in folders.places(folder):
        if not _needed(digests, place):
            return place
    folder = folders.writable(folder)
    for file in _needed(digests, folder):
        try:
            download(f"{Planetoid.url}/{file}", folder / file, mirror, digests[file], MAX_BYTES)
        except DownloadError as error:
            still_needed = [
                f"{name} (there, but with a wrong checksum)" if (folder / name).exists() else name
                for name in _needed(digests, folder)
            ]
            raise error.with_advice(folder, still_needed) from error
    return folder


def _needed(digests: dict[str, str], folder: Path) -> list[str]:
    return [file for file, digest in digests.items() if not has_checksum(folder / file, digest)]
