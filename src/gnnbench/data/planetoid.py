"""Cora, CiteSeer and PubMed. Their files are pickles, so none is opened before its checksum is right."""

import hashlib
import http.client
import logging
import urllib.request
import warnings
from importlib.resources import files
from pathlib import Path

from torch_geometric.datasets import Planetoid
from torch_geometric.io import read_planetoid_data

from gnnbench.atomic import replacing
from gnnbench.data.dataset import Dataset
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError, did_you_mean

NAMES = ("Cora", "CiteSeer", "PubMed")
TIMEOUT_SECONDS = 5
MAX_BYTES = 2**24  # twice the largest file

log = logging.getLogger(__name__)


def planetoid(name: str, data_dir: Path, mirror: str | None) -> Dataset:
    if name not in NAMES:
        raise UserError(f"Planetoid has {', '.join(NAMES)}, but no {name}.{did_you_mean(name, NAMES)}")
    folder = data_dir / name / "raw"
    fetch(checksums(name), folder, mirror or Planetoid.url)
    with warnings.catch_warnings(action="ignore"):  # the pickles name old NumPy and SciPy modules
        data = read_planetoid_data(str(folder), name)
    if name == "CiteSeer":
        # PyG pads the gaps in the test ids with nodes that have no words, and files them under class 0.
        data.y[data.x.sum(dim=1) == 0] = -1
    return from_pyg(data)


def checksums(name: str) -> dict[str, str]:
    lines = (files("gnnbench.data") / "planetoid.sha256").read_text().splitlines()
    return {file: digest for digest, file in map(str.split, lines) if file.startswith(f"ind.{name.lower()}.")}


def fetch(digests: dict[str, str], folder: Path, url: str) -> None:
    """Download whichever files are absent or damaged. Each appears whole and checked, or not at all."""
    needed = [file for file, digest in digests.items() if not _is_intact(folder / file, digest)]
    if needed:
        log.info("Downloading %d files from %s to %s", len(needed), url, folder)
    for done, file in enumerate(needed):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with urllib.request.urlopen(f"{url.rstrip('/')}/{file}", timeout=TIMEOUT_SECONDS) as response:
                content = response.read(MAX_BYTES)
            if hashlib.sha256(content).hexdigest() != digests[file]:
                raise ValueError("its SHA-256 checksum is wrong, so it is cut short or is another file")
            with replacing(folder / file) as partial:
                partial.write_bytes(content)
        except (OSError, ValueError, http.client.HTTPException) as error:
            left = [
                f"{name} (there, but with a wrong checksum)" if (folder / name).exists() else name
                for name in needed[done:]
            ]
            raise UserError(
                f"Cannot download {file} from {url}: {error}\n"
                f"Put these files in {folder}: {', '.join(left)}\n"
                "Or give another source with mirror=URL, or try dataset=synthetic, which needs no download."
            ) from error


def _is_intact(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest
