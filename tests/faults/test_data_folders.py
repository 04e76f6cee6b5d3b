"""A data set trains on its own files, with its own split, wherever `data_dir` is."""

import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import psutil
import pytest
import raw_files
import torch_geometric
from loopback import serving
from raw_files import Chain, OtherChain, load, pyg, write
from torch_geometric import datasets

from gnnbench.data.arrays import arrays
from gnnbench.data.settings import ArraySettings
from gnnbench.errors import UserError

RANDOM_WALKS = (
    "+dataset.pre_transform={{_target_:torch_geometric.transforms.AddRandomWalkPE,walk_length:{},attr_name:null}}"
)


def from_drive(url, file_id, folder, name):
    return torch_geometric.data.download_url(f"{url}/{name}", folder)


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """It stands in for each data set's own host."""
    files = {**raw_files.actor(), "first/size": b"6", "other/size": b"9"}
    files |= {f"flickr/{name}": content for name, content in raw_files.graphsaint(20).items()}
    files |= {f"yelp/{name}": content for name, content in raw_files.graphsaint(30).items()}
    with serving(files) as made:
        for name in ("flickr", "yelp"):
            monkeypatch.setattr(
                getattr(datasets, name), "download_google_url", partial(from_drive, f"{made.url}/{name}")
            )
        for kind in (datasets.Actor, datasets.TUDataset, datasets.PPI, datasets.ZINC, datasets.FB15k_237):
            monkeypatch.setattr(kind, "url", made.url)
        monkeypatch.setattr(datasets.ZINC, "split_url", made.url + "/{}.index")
        monkeypatch.setattr(Chain, "url", f"{made.url}/first")
        monkeypatch.setattr(OtherChain, "url", f"{made.url}/other")
        yield made


def arxiv(server):
    return "dataset=ogbn_arxiv", f"dataset.url={server.url}/arxiv.zip"


def test_classes_with_no_name_get_their_own_data(tmp_path):
    for _ in range(2):
        assert [load(tmp_path, *pyg(name)).num_nodes for name in ("Actor", "Flickr", "Yelp")] == [12, 20, 30]


def test_classes_with_one_name_get_their_own_data(tmp_path):
    assert [load(tmp_path, *pyg(f"raw_files.{name}")).num_nodes for name in ("Chain", "OtherChain")] == [6, 9]


def test_files_with_data_dir_as_their_root_are_found_and_are_no_other_classs(server, tmp_path):
    datasets.Actor(tmp_path)
    Chain(tmp_path)
    server.requests.clear()
    assert load(tmp_path, *pyg("Actor")).num_nodes == 12
    assert load(tmp_path, *pyg("raw_files.Chain")).num_nodes == 6
    assert server.requests == []
    assert load(tmp_path, *pyg("Flickr")).num_nodes == 20
    assert load(tmp_path, *pyg("raw_files.OtherChain")).num_nodes == 9


def test_flickrs_files_are_not_yelps_though_yelp_asks_first(tmp_path):
    write(tmp_path / "raw", raw_files.graphsaint(89_250))
    assert [load(tmp_path, *pyg(name)).num_nodes for name in ("Yelp", "Flickr")] == [30, 89_250]


def test_a_graph_that_pyg_drew_at_random_is_kept(tmp_path):
    drawn = datasets.StochasticBlockModelDataset(str(tmp_path), [20, 20], [[0.5, 0.1], [0.1, 0.5]])[0]
    options = "+dataset.block_sizes=[20,20]", "+dataset.edge_probs=[[0.5,0.1],[0.1,0.5]]"
    assert np.array_equal(load(tmp_path, *pyg("StochasticBlockModelDataset"), *options).edge_index, drawn.edge_index)


@pytest.mark.parametrize("root", [[], ["+dataset.root=chosen"]])
def test_processed_files_follow_the_options(server, tmp_path, monkeypatch, root):
    monkeypatch.chdir(tmp_path)

    def features(*options):
        return load(tmp_path, *pyg("raw_files.Chain"), *root, *options).x

    first = features()
    assert features("+dataset.scale=2").shape == (12, 1)
    assert features(RANDOM_WALKS.format(2)).shape == (6, 3)
    assert features(RANDOM_WALKS.format(4)).shape == (6, 5)
    assert np.array_equal(features(), first)  # they are random, so they were not made again
    assert server.requests == ["/first/size"]
    next(tmp_path.rglob("raw/size")).write_text("10")
    assert features().shape == (10, 1)


@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], lambda content: content[::-1]])
def test_damaged_processed_files_are_made_again(server, tmp_path, damage):
    write(tmp_path / "ogbn_arxiv", raw_files.ogb())
    for overrides, pattern in [(pyg("Actor"), "data.pt"), (arxiv(server), "x.npy")]:
        before = load(tmp_path, *overrides).x.copy()
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert np.array_equal(load(tmp_path, *overrides).x, before)


def test_a_class_that_only_reads_processed_files_finds_them(tmp_path, monkeypatch):
    made = Chain(tmp_path)[0]
    monkeypatch.setattr(Chain, "process", lambda self: None)
    for _ in range(2):
        assert np.array_equal(load(tmp_path, *pyg("raw_files.Chain")).x, made.x)


def test_raw_files_that_cannot_be_read_are_named(tmp_path):
    write(tmp_path / "raw", raw_files.actor() | {"out1_graph_edges.txt": b"header\n1\tx\n"})
    with pytest.raises(UserError, match=f"Actor cannot read its raw files in {tmp_path}/raw"):
        load(tmp_path, *pyg("Actor"))


def test_ogb_follows_a_change_of_split(server, tmp_path):
    write(tmp_path / "ogbn_arxiv", raw_files.ogb() | raw_files.ogb(split="late", first_test_node=25))
    for split, num_test_nodes in [("time", 10), ("late", 5)]:
        assert (load(tmp_path, *arxiv(server), f"dataset.split={split}").labels.splits == 2).sum() == num_test_nodes
    with pytest.raises(UserError, match="It has late, time"):
        load(tmp_path, *arxiv(server), "dataset.split=early")


def test_ppi_has_its_official_split(train, tmp_path):
    write(tmp_path / "raw", raw_files.ppi([4, 2, 1]))
    data = load(tmp_path, *pyg("PPI"))
    assert data.num_graphs == 7
    assert np.array_equal(data.labels.splits[0], data.x[:, 0])
    job = train(*pyg("PPI"), f"data_dir={tmp_path}")
    assert job.result()["runs"][0]["sizes"] == {"train": 12, "val": 6, "test": 3}


def test_zinc_has_its_official_split_unless_one_part_is_asked_for(train, tmp_path):
    write(tmp_path / "raw", raw_files.zinc([20, 4, 3]))
    job = train(*pyg("ZINC"), "task=graph", f"data_dir={tmp_path}")
    assert job.result()["runs"][0]["sizes"] == {"train": 20, "val": 4, "test": 3}
    labels = load(tmp_path, *pyg("ZINC")).labels
    assert np.array_equal(labels.splits[0], labels.y[:, 0].astype(int))
    for part, count in [("train", 20), ("test", 3)]:
        data = load(tmp_path, *pyg("ZINC"), f"+dataset.split={part}")
        assert (data.num_graphs, data.labels.splits) == (count, None)


@pytest.mark.parametrize(
    ("overrides", "sizes"),
    [
        (pyg("raw_files.parts"), [20, 20, 20]),
        ((*pyg("raw_files.parts"), "+dataset.names=[train,valid,test]"), [20, 20, 20]),
        ((*pyg("raw_files.parts"), "+dataset.names=[train,holdout,test]"), [18, 2, 20]),
        (pyg("raw_files.two_parts"), [18, 2, 20]),
    ],
)
def test_any_source_in_parts_is_tested_on_its_test_part(tmp_path, overrides, sizes):
    data = load(tmp_path, *overrides)
    assert data.num_graphs == sum(sizes)
    assert np.bincount(data.labels.splits[0]).tolist() == sizes
    assert np.array_equal(data.labels.splits[0] == 2, data.x[::2, 0] >= 2)


def test_parts_with_no_labels_are_refused(tmp_path):
    triples = {f"{name}.txt": b"a\tr\tb\nb\tr\tc\n" * k for k, name in enumerate(("train", "valid", "test"), 1)}
    write(tmp_path / "raw", triples)
    with pytest.raises(UserError, match=r"add \+dataset.split=train"):
        load(tmp_path, *pyg("FB15k_237"), f"+dataset.root={tmp_path}")


@pytest.mark.parametrize("name", ["run=1", "a[1]", "a*", "why?", 'say "a"', "it's", "a%20b", "{a,b}", "ä b"])
def test_any_name_of_data_dir_works(server, tmp_path, name):
    server.files["arxiv.zip"] = raw_files.zipped(raw_files.ogb(), "arxiv/")
    server.files["MUTAG.zip"] = raw_files.zipped(raw_files.tu(), "MUTAG/")
    for neighbour in ("a1", "whyX"):  # which the name would match as a pattern
        write(tmp_path / neighbour / "ogbn_arxiv", raw_files.ogb(size=40))
    assert load(tmp_path / name, *arxiv(server)).x.shape == (30, 2)
    data = load(tmp_path / name, "dataset=mutag")
    assert (data.x.shape, len(data.labels.y)) == ((20, 3), 10)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_features_larger_than_memory_open(tmp_path):
    num_nodes = 2**16
    memory = psutil.virtual_memory().total + psutil.swap_memory().total
    shape = (num_nodes, 2 * memory // (4 * num_nodes))
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, shape)[-1, -1] = 7
    np.save(tmp_path / "edge_index.npy", [[0], [1]])
    try:
        x = arrays(ArraySettings(folder=tmp_path)).x
        assert (x.shape, x[-1, -1]) == (shape, 7)
    finally:
        (tmp_path / "x.npy").unlink()


READ_ONLY_SCRIPT = """
import sys
from raw_files import load, pyg
from torch_geometric.datasets import Actor, TUDataset
data_dir, url = sys.argv[1:]
Actor.url = TUDataset.url = url
sources = [["dataset=mutag"], ["dataset=ogbn_arxiv", f"dataset.url={url}"], pyg("Actor")]
print([load(data_dir, *source).num_nodes for source in sources])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's permissions and cache folder")
@pytest.mark.parametrize("cache", ["cache", "data/read-only-cache"])
def test_a_read_only_data_dir_works(server, tmp_path, cache):
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("permissions do not bind root")
    write(tmp_path / "data/MUTAG/raw", raw_files.tu())
    write(tmp_path / "data/ogbn_arxiv", raw_files.ogb())
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "data"], check=True)
    before = sorted((tmp_path / "data").rglob("*"))
    as_plain_user = ["setpriv", "--bounding-set=-dac_override"] if is_root else []
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [*as_plain_user, sys.executable, "-c", READ_ONLY_SCRIPT, tmp_path / "data", server.url]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", tmp_path / "data"], check=True)
    assert result.stdout.strip() == "[20, 30, 12]", result.stderr
    assert sorted((tmp_path / "data").rglob("*")) == before
