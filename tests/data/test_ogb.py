import gzip
import shutil

import numpy as np
import pytest
from kit import config
from loopback import serving

from gnnbench.jobs import build


def is_on_disk(array):
    return isinstance(array, np.memmap) or (array is not None and is_on_disk(getattr(array, "base", None)))


@pytest.mark.parametrize(("name", "split"), [("arxiv", "time"), ("products", "sales_ranking")])
def test_a_folder_in_ogbs_layout(train, tmp_path, name, split):
    rng = np.random.default_rng(0)
    x, edges, order = rng.normal(size=(50, 4)).round(3), rng.integers(50, size=(90, 2)), rng.permutation(50)
    tables = {"raw/node-feat": x, "raw/edge": edges, "raw/node-label": np.arange(50) % 3}
    tables |= {
        f"split/{split}/{part}": ids
        for part, ids in zip(("train", "valid", "test"), np.split(order, [30, 38]), strict=True)
    }
    for file, table in tables.items():
        (path := tmp_path / f"zipped/{name}/{file}.csv.gz").parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(path, "wt") as out:
            np.savetxt(out, table, "%g", ",")
    shutil.make_archive(tmp_path / name, "zip", tmp_path / "zipped")
    with serving({f"{name}.zip": (tmp_path / f"{name}.zip").read_bytes()}) as server:
        options = (f"dataset=ogbn_{name}", f"data_dir={tmp_path}/data", f"dataset.url={server.url}/{name}.zip")
        data = build.dataset(config(*options))
    task = build.task(config(*options), data, 0)
    assert task.data.x == pytest.approx(x) and is_on_disk(task.data.x)
    assert task.examples["val"].items.tolist() == sorted(order[30:38])
    assert set(map(tuple, data.edge_index.T)) == {(a, b) for a, b in [*edges, *edges[:, ::-1]] if a != b}
    for source in (options, ("dataset=arrays", f"dataset.folder=data/ogbn_{name}/arrays")):
        assert train(*source, "model=sage", "loader=neighbor").result()["runs"][0]["sizes"] == {
            "train": 30,
            "val": 8,
            "test": 12,
        }
