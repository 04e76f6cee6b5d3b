"""Every download is whole or absent, whichever data set asks for it."""

import re
import shutil
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest
import raw_files
from kit import config
from loopback import serving
from raw_files import load, pyg, write, zipped
from torch_geometric import datasets
from torch_geometric.data import download_url
from torch_geometric.io import fs

from gnnbench.errors import UserError

pytestmark = pytest.mark.usefixtures("server")


@dataclass
class Source:
    overrides: tuple[str, ...]
    file: str  # the one that the server spoils
    num_nodes: int
    raw: dict[str, bytes]


SOURCES = {
    "file": Source(pyg("Actor"), "out1_graph_edges.txt", 12, raw_files.actor()),
    "download_url and a zip": Source(pyg("PPI"), "ppi.zip", 12, raw_files.ppi([2, 1, 1])),
    "fs.cp": Source(("dataset=mutag",), "MUTAG.zip", 20, raw_files.tu()),
    "ogb": Source(("dataset=ogbn_arxiv",), "arxiv.zip", 30, raw_files.ogb()),
}
FILES = {
    **raw_files.actor(),
    **raw_files.esol(),
    "ppi.zip": zipped(raw_files.ppi([2, 1, 1])),
    "MUTAG.zip": zipped(raw_files.tu(), "MUTAG/"),
    "arxiv.zip": zipped(raw_files.ogb(), "arxiv/"),
}


@pytest.fixture
def server(monkeypatch):
    """It stands in for each data set's own host."""
    with serving(FILES) as made:
        monkeypatch.setattr(datasets.Actor, "url", made.url)
        monkeypatch.setattr(datasets.TUDataset, "url", made.url)
        monkeypatch.setattr(datasets.PPI, "url", f"{made.url}/ppi.zip")
        monkeypatch.setattr(datasets.MoleculeNet, "url", made.url + "/{}")
        yield made


@pytest.fixture(params=SOURCES)
def source(request):
    return SOURCES[request.param]


@pytest.fixture
def fetch(source, server, tmp_path):
    url = [f"dataset.url={server.url}/arxiv.zip"] if source.file == "arxiv.zip" else []
    return lambda *overrides: load(tmp_path, *source.overrides, *url, *overrides)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.mark.parametrize("fault", ["cut", "page", "empty", "absent"])
def test_a_bad_download_leaves_nothing_and_a_retry_works(server, source, fetch, tmp_path, fault):
    if fault == "cut":
        server.cut = [source.file]
    else:
        server.files[source.file] = {"page": b"<!DOCTYPE html>\n<p>Sign in</p>\n", "empty": b"", "absent": None}[fault]
    with pytest.raises(UserError, match=f"Cannot download {source.file} from {server.url}"):
        fetch()
    assert files_in(tmp_path) == []
    server.cut, server.files = (), FILES
    assert fetch().num_nodes == source.num_nodes
    server.requests.clear()
    assert fetch().num_nodes == source.num_nodes
    assert server.requests == []


def test_the_error_names_the_folder_and_files_that_mend_it(server, source, fetch):
    server.files = {}
    with pytest.raises(UserError, match="Put these files in") as refusal:
        fetch()
    folder, names = re.search(r"Put these files in (.*): (.*)", str(refusal.value)).groups()
    write(Path(folder), {name: source.raw[name] for name in names.split(", ")})
    assert fetch().num_nodes == source.num_nodes


def test_a_stalled_server_is_given_up_on(server, source, fetch, monkeypatch):
    open_url = urllib.request.urlopen

    def impatient(url, timeout=None, **options):
        return open_url(url, timeout=timeout and 0.3, **options)

    monkeypatch.setattr(urllib.request, "urlopen", impatient)
    server.stalled = [source.file]
    with pytest.raises(UserError, match=f"{source.file}.*timed out"):
        fetch()


def test_the_mirror_is_asked_in_place_of_the_host(server, source, fetch):
    with serving(FILES) as mirror:
        assert fetch(f"mirror={mirror.url}").num_nodes == source.num_nodes
    assert f"/{source.file}" in mirror.requests
    assert server.requests == []


def test_a_mirror_that_cannot_be_used_is_named(cli, server):
    code, output = cli("dataset=synthetic", "dataset.num_nodes=300", "trainer.epochs=1", f"mirror={server.url}")
    assert code == 0
    assert "mirror= was not used" in output


@pytest.mark.parametrize("announces_length", [True, False])
def test_a_quarter_of_the_molecules_is_not_a_data_set(server, tmp_path, announces_length):
    pytest.importorskip("rdkit")
    server.cut, server.announces_length = ["delaney-processed.csv"], announces_length
    with pytest.raises(UserError, match="cut short"):
        load(tmp_path, "dataset=esol")
    server.cut = ()
    assert load(tmp_path, "dataset=esol").num_graphs == 40


def test_a_cut_table_in_the_data_folder_is_downloaded_again(tmp_path):
    pytest.importorskip("rdkit")
    write(tmp_path / "esol/raw", {name: content[:300] for name, content in raw_files.esol().items()})
    assert load(tmp_path, "dataset=esol").num_graphs == 40


def test_a_bad_archive_in_the_data_folder_is_passed_over(tmp_path):
    write(tmp_path, {"ppi.zip": FILES["ppi.zip"][:100]})
    assert load(tmp_path, *pyg("PPI")).num_graphs == 4


def test_an_archive_with_a_wrong_byte_or_a_missing_file_is_not_kept(server, tmp_path):
    lacking = {name: content for name, content in raw_files.ppi([2, 1, 1]).items() if name != "test_labels.npy"}
    for archive, words in [(FILES["ppi.zip"].replace(b"links", b"linxs"), "checksum"), (zipped(lacking), "lacks")]:
        server.files["ppi.zip"] = archive
        with pytest.raises(UserError, match=words):
            load(tmp_path, *pyg("PPI"))
        assert files_in(tmp_path) == []


def test_a_half_unpacked_archive_is_downloaded_again(server, tmp_path):
    files = raw_files.tu()
    files["MUTAG/MUTAG_node_labels.txt"] = files.pop("MUTAG_node_labels.txt")
    write(tmp_path / "MUTAG/raw", files)
    assert load(tmp_path, "dataset=mutag").x.shape == (20, 3)
    tables = raw_files.ogb()
    tables["raw/edge.csv.gz"] = tables["raw/edge.csv.gz"][:-30]
    write(tmp_path / "ogbn_arxiv", tables)
    assert load(tmp_path, "dataset=ogbn_arxiv", f"dataset.url={server.url}/arxiv.zip").edge_index.shape == (2, 58)


def test_files_that_were_moved_only_in_part_are_not_used(server, tmp_path, monkeypatch):
    move = shutil.move

    def interrupted(path, target):
        if Path(path).name == "MUTAG_node_labels.txt" and ".partial" not in str(target):
            for other in Path(path).parent.glob("*"):
                if other != path:
                    move(other, Path(target).parent)
            raise KeyboardInterrupt
        move(path, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(shutil, "move", interrupted)
        load(tmp_path, "dataset=mutag")
    assert load(tmp_path, "dataset=mutag").x.shape == (20, 3)


def test_a_kill_during_a_download_leaves_nothing_that_is_used(server, command, tmp_path):
    server.stalled = ["film_split_0.6_0.2_9.npz"]
    own_class = f"from torch_geometric.datasets import Actor\nActor.url = '{server.url}'\n"
    (tmp_path / "mine.py").write_text(own_class)
    with command(*pyg("mine.Actor"), "data_dir=data") as process:
        has_stalled = server.has_stalled.wait(120)
        process.kill()
    assert has_stalled
    server.stalled = ()
    assert load(tmp_path / "data", *pyg("Actor")).labels.splits.shape == (10, 12)
    assert not list(tmp_path.rglob(".partial"))


@pytest.mark.parametrize("name", ["ogbn_arxiv", "ogbn_products"])
def test_ogb_comes_over_https(name):
    assert config(f"dataset={name}").dataset.url.startswith("https://")


def test_pyg_is_as_it_was_after_a_load(server, tmp_path):
    copy = fs.cp
    server.files = {}
    with pytest.raises(UserError):
        load(tmp_path, *pyg("Actor"))
    assert datasets.actor.download_url is download_url
    assert fs.cp is copy
    write(tmp_path / "plain/raw", raw_files.actor())
    assert datasets.Actor(tmp_path / "plain").processed_dir == str(tmp_path / "plain/processed")
