import hashlib
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from kit import config
from loopback import serving
from torch_geometric.datasets import Planetoid

from gnnbench.data.planetoid import fetch, planetoid
from gnnbench.data.settings import PlanetoidSettings
from gnnbench.errors import UserError
from gnnbench.jobs import build

FILES = {"a": b"first" * 1000, "b": b"second" * 1000}
DIGESTS = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}


@pytest.fixture
def server(monkeypatch):
    with serving(FILES) as made:
        monkeypatch.setattr(Planetoid, "url", made.url)
        yield made


@pytest.mark.parametrize("fault", ["cut", "html"])
def test_a_bad_download_leaves_nothing_and_a_retry_works(server, tmp_path, fault):
    server.cut, server.files["b"] = (["b"], FILES["b"]) if fault == "cut" else ((), b"<html>Sign in</html>")
    with pytest.raises(UserError, match="cut short"):
        fetch(DIGESTS, tmp_path, server.url)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    server.cut, server.files = (), FILES
    fetch(DIGESTS, tmp_path, server.url)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == FILES


def test_two_processes_fill_an_empty_folder_at_once(server, tmp_path):
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(fetch, [DIGESTS] * 2, [tmp_path] * 2, [server.url] * 2))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == FILES


def test_with_no_source_it_says_what_to_do_and_unpickles_nothing(server, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("gnnbench.data.planetoid.read_planetoid_data", lambda *args: pytest.fail("unpickled"))
    (raw := tmp_path / "data/Cora/raw").mkdir(parents=True)
    (raw / "ind.cora.x").write_bytes(b"not the real file")
    code, output = cli("data_dir=data", f"mirror={server.url}")
    assert code == 1
    for words in ("ind.cora.graph", "ind.cora.x (there, but", str(raw), "mirror=", "dataset=synthetic"):
        assert words in output


def test_a_mirror_gives_what_pyg_reads(server, real_data, tmp_path):
    server.files = {path.name: path.read_bytes() for path in (real_data("Cora") / "Cora/raw").iterdir()}
    data = planetoid(PlanetoidSettings(name="Cora"), tmp_path, server.url)
    oracle = Planetoid(tmp_path, "Cora")[0]
    assert np.array_equal(data.x.toarray(), oracle.x) and np.array_equal(data.edge_index, oracle.edge_index)
    assert np.array_equal(data.labels.y, oracle.y) and np.array_equal(data.labels.splits[0] == 2, oracle.test_mask)


@pytest.mark.parametrize("split", ["public", "random", "per_class", "kfold"])
def test_citeseers_unlabelled_nodes_are_in_no_split(real_data, split):
    settings = config("dataset=citeseer", f"split={split}", f"data_dir={real_data('CiteSeer')}")
    data = build.dataset(settings)
    unlabelled = np.flatnonzero(data.labels.y < 0)
    assert len(unlabelled) == 15
    assert not any(np.isin(unlabelled, part.items).any() for part in build.task(settings, data, 0).examples.values())
