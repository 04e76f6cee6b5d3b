"""The one way to download. A file arrives whole and checked, or not at all, and a silent server is given up on."""

import bz2
import gzip
import hashlib
import http.client
import logging
import lzma
import urllib.parse
import urllib.request
import zipfile
import zlib
from pathlib import Path

from gnnbench.atomic import replacing
from gnnbench.errors import UserError

TIMEOUT_SECONDS = 15  # of silence, not for the whole file
CHUNK_BYTES = 2**20
START_BYTES = 1024  # enough to recognise a web page after blank lines
ZIP_SUFFIXES = (".zip", ".npz")
ZIP_START = b"PK\x03\x04"
PAGE_STARTS = (b"<!doctype html", b"<html")
ARCHIVE_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
REMEDIES = "Or give another source with mirror=URL, or try dataset=synthetic, which needs no download."

log = logging.getLogger(__name__)


class DownloadError(UserError):
    """A file could not be fetched. Whoever knows which files the data set needs calls `with_advice`."""

    def with_advice(self, folder: Path, files: list[str]) -> UserError:
        return UserError(f"{self}\nPut these files in {folder}: {', '.join(files) or 'its raw files'}\n{REMEDIES}")


def download(
    url: str, path: Path, mirror: str | None = None, sha256: str | None = None, max_bytes: int | None = None
) -> None:
    """Fetch `url` to `path`. A mirror is a base URL that holds the file under the name of `path`."""
    if mirror:
        url = f"{mirror.rstrip('/')}/{urllib.parse.quote(path.name)}"
    log.info("Downloading %s", url)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            _receive(url, draft, max_bytes)
            if sha256 is not None and not has_checksum(draft, sha256):
                raise ValueError("its SHA-256 checksum is wrong, so it is cut short or is another file")
            problem = damage(draft, thorough=True)
            if problem:
                raise ValueError(problem)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise DownloadError(f"Cannot download {path.name} from {url}: {error}") from error


def file_name(url: str) -> str:
    return Path(urllib.parse.urlsplit(url).path).name


def has_checksum(path: Path, sha256: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def damage(path: Path, thorough: bool) -> str | None:
    """Say what is wrong with a file, or return None if nothing shows. `thorough` unpacks all of an archive."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    is_web_page = start.lstrip().lower().startswith(PAGE_STARTS)
    if is_web_page and path.suffix not in (".html", ".htm"):
        return "it is a web page, such as one for signing in"
    try:
        if path.suffix in ZIP_SUFFIXES or start.startswith(ZIP_START):
            _check_zip(path, thorough)
        elif thorough:
            _check_compressed(path)
    except ARCHIVE_ERRORS as error:
        return f"it is cut short or is no {path.suffix} archive ({error})"
    return None


def _receive(url: str, path: Path, max_bytes: int | None) -> None:
    received = 0
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as file:
        while chunk := response.read(CHUNK_BYTES):
            received += file.write(chunk)
            if max_bytes is not None and received > max_bytes:
                raise ValueError(f"it has more than {max_bytes:,} bytes, so it is another file")
        announced = response.headers.get("Content-Length", "")
    # When it is read in pieces, a connection that closes early looks like the end of the file.
    if announced.isdigit() and received < int(announced):
        raise ValueError(f"it is cut short, at {received:,} of {int(announced):,} bytes")
    if received == 0:
        raise ValueError("it is empty")


def _check_zip(path: Path, thorough: bool) -> None:
    with zipfile.ZipFile(path) as archive:
        damaged_member = archive.testzip() if thorough else None
        if damaged_member:
            raise zipfile.BadZipFile(f"{damaged_member} has a wrong checksum")


def _check_compressed(path: Path) -> None:
    library = {".gz": gzip, ".tgz": gzip, ".bz2": bz2, ".xz": lzma}.get(path.suffix)
    if library is not None:
        with library.open(path) as file:
            while file.read(CHUNK_BYTES):
                pass
