"""Find or download the raw files of a PyG data set.

Each class downloads to a root of its own, `data_dir/CLASS`. Raw files that lie in `data_dir` itself, as when that is
PyG's root, are used where they are, unless they are incomplete or may belong to another class.
"""

import logging
import socket
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch_geometric.data import Dataset as PygDataset
from torch_geometric.datasets import MoleculeNet, TUDataset

from gnnbench.atomic import write_text
from gnnbench.data import download, folders
from gnnbench.data.dataset import fingerprint
from gnnbench.data.pyg_downloads import Downloads
from gnnbench.errors import UserError

# PyG's classes whose raw files have the same names as another's. The first four are told apart by their node counts.
GRAPHSAINT_NODES = {"Flickr": 89_250, "Reddit2": 232_965, "Yelp": 716_847, "AmazonProducts": 1_569_960}
LOOK_ALIKES = ("FB15k_237", "GDELT", "ICEWS18", "WordNet18", "WordNet18RR", "CWQDataset", "WebQSPDataset")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RawFiles:
    """Where a data set expects its raw files, given a root."""

    root: Path
    folder: Path
    paths: list[Path]

    @classmethod
    def under(cls, root: Path, dataset: PygDataset) -> "RawFiles":
        with _rooted_at(dataset, root):
            try:
                paths = [Path(path) for path in dataset.raw_paths]
            except NotImplementedError:  # a class that generates its graphs need not name any
                paths = []
            return cls(root, Path(dataset.raw_dir), paths)

    @property
    def names(self) -> list[str]:
        return [str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path) for path in self.paths]

    @property
    def are_present(self) -> bool:
        return bool(self.paths) and all(path.exists() for path in self.paths)

    @property
    def has_files(self) -> bool:
        return any(self.folder.glob("*"))


def is_pyg_class(dataset_class: type) -> bool:
    return dataset_class.__module__.startswith("torch_geometric.")


def own_root(dataset: PygDataset, shared_root: Path | None) -> Path:
    """Return the root of this class alone. A root other than the shared one is the user's choice, and is kept."""
    given = Path(dataset.root)
    if given != shared_root:
        return given
    dataset_class = type(dataset)
    name = (
        dataset_class.__name__
        if is_pyg_class(dataset_class)
        else f"{dataset_class.__module__}.{dataset_class.__name__}"
    )
    # Some classes put the files of all their variants in one place, under the same names.
    layout = str(RawFiles.under(Path("/"), dataset)).lower()
    variants = [value for key, value in vars(dataset).items() if key in ("name", "url") and isinstance(value, str)]
    variants_not_in_paths = [variant for variant in variants if variant.lower() not in layout]
    if variants_not_in_paths:
        name = f"{name}-{fingerprint(*variants_not_in_paths)}"
    return given / name


def raw_files(dataset: PygDataset, own: Path, downloads: Downloads) -> RawFiles:
    """Return the data set's raw files, downloaded if need be. Those of a class that cannot download may be absent."""
    given = RawFiles.under(Path(dataset.root), dataset)
    found, notes = _find(dataset, own)
    if found is not None:
        return found
    if not dataset.has_download:
        if notes:
            raise UserError("\n".join(notes))
        return given
    for note in notes:
        log.warning(note)
    raw = RawFiles.under(folders.writable(own), dataset)
    try:
        has_fetched = _download(dataset, raw, downloads)
    except download.DownloadError as error:
        advice = error.with_advice(raw.folder, raw.names)
        raise UserError("\n".join([*notes, str(advice)])) from error
    # A class whose `download` does nothing reads from the root that it was given.
    return raw if has_fetched or raw.has_files else given


def _find(dataset: PygDataset, own: Path) -> tuple[RawFiles | None, list[str]]:
    """Return usable raw files if there are any on disk, and a note on each folder whose files were passed over."""
    given_root = Path(dataset.root)
    notes: list[str] = []
    for root in dict.fromkeys([*folders.places(own), given_root]):
        raw = RawFiles.under(root, dataset)
        is_shared = root == given_root and root != own
        # For a class that names no files, any will do, in a folder that no other class uses.
        takes_any_files = not raw.paths and (is_pyg_class(type(dataset)) or not is_shared)
        if not (raw.are_present or (takes_any_files and raw.has_files)):
            continue
        problem = _damage(dataset, raw)
        if problem is None and is_shared and dataset.has_download:
            problem = _doubt_about_owner(dataset, raw, own)
        if problem is None:
            return raw, notes
        notes.append(f"The files in {raw.folder} are not used: {problem}.")
    return None, notes


def _download(dataset: PygDataset, raw: RawFiles, downloads: Downloads) -> bool:
    """Let the class download and unpack in a draft of its root, so that a failure or a kill leaves no raw files.

    Return whether it fetched anything through `downloads`.
    """
    num_fetched_before = downloads.num_fetched
    with folders.draft_in(raw.root) as draft_root:
        draft = RawFiles.under(folders.literal(draft_root), dataset)
        draft.folder.mkdir(parents=True, exist_ok=True)
        try:
            with _rooted_at(dataset, draft.root), _socket_timeout():
                dataset.download()
        except (*download.ARCHIVE_ERRORS, tarfile.TarError, RuntimeError) as error:
            reason = str(error).replace(str(draft.root), str(raw.root))
            raise download.DownloadError(f"Cannot download {type(dataset).__name__}: {reason}") from error
        has_fetched = downloads.num_fetched > num_fetched_before
        _check_download(dataset, draft, has_fetched)
        if downloads.mirror and not has_fetched:
            log.warning("mirror= was not used: %s gets its files by its own means.", type(dataset).__name__)
        folders.publish(draft_root, raw.root, marked=raw.folder)
    return has_fetched


def _check_download(dataset: PygDataset, draft: RawFiles, has_fetched: bool) -> None:
    missing = [name for name, path in zip(draft.names, draft.paths, strict=True) if not path.exists()]
    problem = f"it lacks {', '.join(missing)}" if has_fetched and missing else _damage(dataset, draft)
    if problem:
        raise download.DownloadError(f"The download of {type(dataset).__name__} is of no use: {problem}.")


def _damage(dataset: PygDataset, raw: RawFiles) -> str | None:
    if folders.is_unfinished(raw.folder) or _is_half_unpacked(dataset, raw):
        return "they were only partly unpacked"
    for path in filter(Path.is_file, raw.paths):
        problem = download.damage(path, thorough=False)
        if problem:
            return f"{path.name} is damaged, as {problem}"
        # PyG would read whichever rows are there.
        if isinstance(dataset, MoleculeNet) and not path.read_bytes().endswith(b"\n"):
            return f"{path.name} is cut short in the middle of a row"
    return None


def _is_half_unpacked(dataset: PygDataset, raw: RawFiles) -> bool:
    """TUDataset moves its files up from a subfolder one by one, and takes a missing one for an optional one."""
    if not isinstance(dataset, TUDataset):
        return False
    return any(not (raw.folder / path.name).exists() for path in (raw.folder / dataset.name).glob("*.txt"))


def _doubt_about_owner(dataset: PygDataset, raw: RawFiles, own: Path) -> str | None:
    """Say why files in `data_dir` itself may be another class's, although they have the names that this one expects."""
    name = type(dataset).__name__
    if is_pyg_class(type(dataset)):
        if name in LOOK_ALIKES:
            return "other classes have files of the same names"
        if name not in GRAPHSAINT_NODES:
            return None
        num_nodes = len(np.load(raw.folder / "feats.npy", mmap_mode="r"))
        for other, count in GRAPHSAINT_NODES.items():
            if count == num_nodes:
                return None if other == name else f"they are {other}'s"
    owner = _claim(raw, own.name)
    return None if owner == own.name else f"they are {owner}'s"


def _claim(raw: RawFiles, claimant: str) -> str:
    """Return the owner of files that nothing identifies: the first class that asked for them."""
    name = fingerprint(sorted(str(path).removeprefix(str(raw.root)) for path in raw.paths))
    for place in folders.places(raw.root / ".owners"):
        if (place / name).exists():
            return (place / name).read_text("utf-8")
    log.info("Taking the files in %s for those of %s.", raw.folder, claimant)
    write_text(folders.writable(raw.root / ".owners") / name, claimant)
    return claimant


@contextmanager
def _rooted_at(dataset: PygDataset, root: Path) -> Iterator[None]:
    before = dataset.root
    dataset.root = str(root)
    try:
        yield
    finally:
        dataset.root = before


@contextmanager
def _socket_timeout() -> Iterator[None]:
    """Give up on a silent server even if a class opens its own connections."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(download.TIMEOUT_SECONDS)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)
