"""Who listened to which artist on Last.fm (Cantador, Brusilovsky and Kuflik 2011). It is for non-commercial use."""

import zipfile
from dataclasses import replace
from pathlib import Path

from gnnbench.atomic import replacing
from gnnbench.data import folders
from gnnbench.data.dataset import Dataset
from gnnbench.data.download import DownloadError, download
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files
from gnnbench.data.settings import ListenSettings, Needs
from gnnbench.errors import UserError

URL = "https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip"
FOLDER = "lastfm-listens"
FILE = "user_artists.dat"


def listens(settings: ListenSettings, root: str, mirror: str | None) -> Dataset:
    """A copy of the file may be up to one folder further down, with or without its header."""
    places = [*folders.places(Path(root, FOLDER)), *sorted(Path(root).glob(f"*/{FOLDER}"))]
    found = (path for place in places for path in sorted(place.glob("user_artist*.dat")))
    path = next(found, None) or _download(folders.writable(Path(root, FOLDER)), mirror)
    needs = Needs("link", labels_on=None, series=False, links=True)
    data = read_files(FileSettings(edges=str(path), types=["user", "artist"], weight=-1), needs=needs)
    return replace(data, encoding={})


def _download(folder: Path, mirror: str | None) -> Path:
    archive = folder / URL.rpartition("/")[2]
    try:
        download(URL, archive, mirror)
    except DownloadError as error:
        raise error.with_advice(folder, [FILE]) from error
    with zipfile.ZipFile(archive) as opened, replacing(folder / FILE) as draft:
        if FILE not in opened.namelist():
            raise UserError(f"{archive} has no {FILE}, so it is another data set.")
        draft.write_bytes(opened.read(FILE))
    return folder / FILE
