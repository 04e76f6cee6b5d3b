"""The typed graphs of the Heterogeneous Graph Benchmark (Lv et al. 2021), read by PyG."""

import zipfile
from pathlib import Path

from torch_geometric.datasets import HGBDataset

from gnnbench.data import folders
from gnnbench.data.dataset import Dataset
from gnnbench.data.download import DownloadError, download
from gnnbench.data.hetero import from_hetero
from gnnbench.data.settings import HGBSettings
from gnnbench.errors import UserError

URL = "https://drive.usercontent.google.com/download?id={}&confirm=t"


def hgb(settings: HGBSettings, root: str, mirror: str | None) -> Dataset:
    """Its files are in ROOT/hgb: unpacked under dblp/raw, or as an archive such as DBLP.zip."""
    name = settings.name.lower()
    title = HGBDataset.names[name]
    for place in (Path(root), *folders.places(Path(root, "hgb"))):
        if (place / name / "raw" / title / "label.dat.test").is_file():
            return from_hetero(HGBDataset(str(place), name)[0])

    folder = folders.writable(Path(root, "hgb"))
    archive = Path(root, "hgb", f"{title}.zip")
    if not archive.is_file():
        archive = folder / archive.name
        try:
            download(URL.format(HGBDataset.file_ids[name]), archive, mirror)
        except DownloadError as error:
            raise error.with_advice(folder, [archive.name]) from error
    _unpack(archive, title, folder / name / "raw")
    return from_hetero(HGBDataset(str(folder), name)[0])


def _unpack(archive: Path, title: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with folders.draft_in(folder) as draft, zipfile.ZipFile(archive) as opened:
            opened.extractall(draft, [member for member in opened.namelist() if member.startswith(f"{title}/")])
            (draft / title).replace(folder / title)
    except (zipfile.BadZipFile, FileNotFoundError) as error:
        raise UserError(f"{archive} is damaged, or is another data set. Delete it to download it again.") from error
