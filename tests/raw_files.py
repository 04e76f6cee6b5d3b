"""Small data sets in the raw formats of public ones, as `{file name: bytes}`."""

import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import scipy.sparse as sp
import torch
from kit import config
from torch_geometric.data import Data, InMemoryDataset, download_url

from gnnbench.jobs import build


def load(data_dir, *overrides):
    return build.dataset(config(*overrides).changed(data_dir=str(data_dir)))


def pyg(name):
    """The overrides for a class of PyG's, or for a dotted name."""
    return "dataset=pyg", f"dataset._target_={name if '.' in name else f'torch_geometric.datasets.{name}'}"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def zipped(files, folder=""):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(folder + name, content)
    return file.getvalue()


def lines(rows):
    return "".join(f"{row}\n" for row in rows).encode()


def actor(size=12):
    masks = {f"{name}_mask": np.arange(size) % 3 == k for k, name in enumerate(("train", "val", "test"))}
    return {
        "out1_node_feature_label.txt": lines(["header", *(f"{k}\t0,{1 + k % 3}\t{k % 2}" for k in range(size))]),
        "out1_graph_edges.txt": lines(["header", *(f"{k}\t{(k + 1) % size}" for k in range(size))]),
        **{f"film_split_0.6_0.2_{k}.npz": saved(np.savez, **masks) for k in range(10)},
    }


def graphsaint(size):
    """The files of Flickr, Yelp, Reddit2 and AmazonProducts."""
    return {
        "adj_full.npz": saved(sp.save_npz, sp.csr_matrix(sp.eye(size, k=1))),
        "feats.npy": saved(np.save, np.ones((size, 1), np.float32)),
        "class_map.json": json.dumps({k: k % 2 for k in range(size)}).encode(),
        "role.json": json.dumps({"tr": [0, 1], "va": [2, 3], "te": [4, 5]}).encode(),
    }


def tu(name="MUTAG", size=10):
    return {
        f"{name}_A.txt": lines(f"{2 * k + 1 + way}, {2 * k + 2 - way}" for k in range(size) for way in (0, 1)),
        f"{name}_graph_indicator.txt": lines(1 + k // 2 for k in range(2 * size)),
        f"{name}_graph_labels.txt": lines(k % 2 for k in range(size)),
        f"{name}_node_labels.txt": lines(k % 3 for k in range(2 * size)),
    }


def esol(size=40):
    return {"delaney-processed.csv": lines(["header", *(f"m,{k / 7:.3f},{'C' * 20}" for k in range(size))])}


def ogb(size=30, split="time", first_test_node=20):
    nodes = np.arange(size)
    tables = {
        "raw/node-feat": np.c_[nodes, -nodes],
        "raw/edge": np.c_[nodes[:-1], nodes[1:]],
        "raw/node-label": nodes % 3,
        f"split/{split}/train": nodes[:10],
        f"split/{split}/valid": nodes[10:first_test_node],
        f"split/{split}/test": nodes[first_test_node:],
    }
    return {f"{name}.csv.gz": gzip.compress(saved(np.savetxt, rows, "%d", ",")) for name, rows in tables.items()}


def ppi(graphs):
    """So many graphs of three nodes for train, valid and test."""
    files = {}
    for part, (name, count) in enumerate(zip(("train", "valid", "test"), graphs, strict=True)):
        nodes = np.arange(3 * count)
        links = [{"source": k, "target": k + 1} for k in nodes.tolist() if k % 3 < 2]
        graph = {"nodes": [{"id": k} for k in nodes.tolist()], "links": links, "multigraph": False}
        files[f"{name}_graph.json"] = json.dumps(graph).encode()
        files[f"{name}_feats.npy"] = saved(np.save, np.c_[np.full(len(nodes), part), nodes])
        files[f"{name}_labels.npy"] = saved(np.save, np.c_[nodes % 2, nodes % 3 == 0])
        files[f"{name}_graph_id.npy"] = saved(np.save, nodes // 3)
    return files


def zinc(graphs):
    """So many molecules for train, val and test. The whole part of a target is the number of its split."""
    files = {}
    for part, (name, count) in enumerate(zip(("train", "val", "test"), graphs, strict=True)):
        shape = {"atom_type": torch.tensor([0, 1]), "bond_type": torch.tensor([[0, 1], [1, 0]])}
        molecules = [shape | {"logP_SA_cycle_normalized": torch.tensor([part + k / 100])} for k in range(count)]
        files[f"{name}.pickle"] = pickle.dumps(molecules)
        files[f"{name}.index"] = b"0,\n"
    return files


class Chain(InMemoryDataset):
    """A user's class: a path with `scale` times as many nodes as its raw file says."""

    url = None

    def __init__(self, root, name="chain", scale=1, pre_transform=None):
        self.name = name
        self.scale = scale
        super().__init__(root, pre_transform=pre_transform)
        self.load(self.processed_paths[0])

    @property
    def raw_dir(self):
        return f"{self.root}/{self.name}/raw"

    @property
    def processed_dir(self):
        return f"{self.root}/{self.name}/processed"

    raw_file_names = processed_file_names = "size"

    def download(self):
        download_url(f"{self.url}/size", self.raw_dir)

    def process(self):
        nodes = torch.arange(self.scale * int(np.loadtxt(self.raw_paths[0])))
        data = Data(torch.rand(len(nodes), 1), torch.stack([nodes[:-1], nodes[1:]]), y=nodes % 2)
        self.save([self.pre_transform(data) if self.pre_transform else data], self.processed_paths[0])


class OtherChain(Chain):
    pass


def parts(split="train", names=("train", "val", "test")):
    """A user's function: twenty graphs in each part, whose feature is the part's place in `names`."""
    x = torch.full((2, 1), float(names.index(split)))
    return [Data(x + k / 100, torch.tensor([[0, 1], [1, 0]]), y=torch.tensor([k % 2])) for k in range(20)]


def two_parts(train=True):
    return parts("train" if train else "test")
