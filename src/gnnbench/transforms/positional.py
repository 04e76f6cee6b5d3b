"""Positional encodings, by PyG's transforms. They ignore the edges' directions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackNoConvergence
from torch_geometric.data import Data
from torch_geometric.transforms import AddLaplacianEigenvectorPE, AddRandomWalkPE

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, out_degrees, row_of_entries, subgraphs
from gnnbench.transforms.cache import cached
from gnnbench.transforms.columns import append_columns
from gnnbench.transforms.seeding import seeded
from gnnbench.transforms.settings import LaplacianPESettings, RandomWalkPESettings

MAX_DENSE_NODES = 500  # up to here, dense matrices are the fastest
LANCZOS_VECTORS = 64  # more than SciPy's default, since the smallest eigenvalues lie close together
LANCZOS_TOLERANCE = 1e-6
WALKS_AT_ONCE = 64


def laplacian_pe(data: Dataset, cache_dir: Path | None = None, *, settings: LaplacianPESettings) -> Dataset:
    """Append the first `k` eigenvectors of the normalised Laplacian that follow the trivial one.

    Each connected component has its own. Those of a whole graph in several pieces would only tell the pieces apart.
    """

    def compute() -> np.ndarray:
        columns = np.zeros((data.num_nodes, settings.k), np.float32)
        for nodes, matrix in _components(data):
            vectors = _eigenvectors(matrix, settings)
            columns[nodes, : vectors.shape[1]] = vectors
        return columns

    columns = cached(compute, cache_dir, "laplacian_pe", data, settings.k)
    first = 0 if data.x is None else data.x.shape[1]
    flipped = tuple(range(first, first + settings.k)) if settings.flip_signs else ()
    data = append_columns(data, columns, unscaled=False)
    return replace(data, eigenvector_columns=data.eigenvector_columns + flipped)


def random_walk_pe(data: Dataset, cache_dir: Path | None = None, *, settings: RandomWalkPESettings) -> Dataset:
    """Append the chances that a random walk from the node is back there after 1, 2, ... steps."""
    length = settings.walk_length

    def compute() -> np.ndarray:
        columns = np.zeros((data.num_nodes, length), np.float32)
        transform = AddRandomWalkPE(length, attr_name="pe")
        for nodes, matrix in _components(data):
            work = len(nodes) * (len(nodes) + matrix.nnz) * length
            if work > settings.max_work:
                raise UserError(
                    f"random_walk_pe would visit {work:,} nodes and edges; the limit is {settings.max_work:,.0f}. "
                    "Lower transform.random_walk_pe.walk_length, or raise transform.random_walk_pe.max_work."
                )
            is_small = len(nodes) <= MAX_DENSE_NODES
            columns[nodes] = transform(_as_pyg(matrix)).pe.numpy() if is_small else _return_chances(matrix, length)
        return columns

    return append_columns(data, cached(compute, cache_dir, "random_walk_pe", data, length), unscaled=False)


def _components(data: Dataset) -> list[tuple[np.ndarray, sp.csr_array]]:
    """The nodes and the adjacency of each connected component that has an edge."""
    matrix = adjacency(data, both_ways=True)
    _, component_of = connected_components(matrix, directed=False)
    return [(nodes, part) for nodes, part in subgraphs(component_of, matrix) if len(nodes) > 1]


def _as_pyg(matrix: sp.csr_array) -> Data:
    edge_index = np.stack([row_of_entries(matrix), matrix.indices]).astype(np.int64)
    return Data(edge_index=torch.from_numpy(edge_index), num_nodes=matrix.shape[0])


def _eigenvectors(matrix: sp.csr_array, settings: LaplacianPESettings) -> np.ndarray:
    """[N, at most k], each with its largest entry positive."""
    size = matrix.shape[0]
    k = min(settings.k, size - 1)
    num_vectors = min(max(LANCZOS_VECTORS, 2 * k + 3), size)
    work_per_restart = num_vectors * (matrix.nnz + size * num_vectors)
    too_much_work = UserError(
        f"laplacian_pe does not converge on {size:,} connected nodes within the limit of {settings.max_work:,.0f} "
        "operations. Raise transform.laplacian_pe.max_work, or leave it out."
    )
    max_restarts = int(settings.max_work // work_per_restart)
    is_dense = size <= max(MAX_DENSE_NODES, 2 * k)
    if not is_dense and not max_restarts:
        raise too_much_work

    start = np.random.default_rng(0).normal(size=size)  # or the solver would draw its own
    transform = AddLaplacianEigenvectorPE(
        k, "pe", is_undirected=True, v0=start, ncv=num_vectors, tol=LANCZOS_TOLERANCE, maxiter=max_restarts
    )
    transform.SPARSE_THRESHOLD = size + 1 if is_dense else 0
    graph = _as_pyg(matrix)
    graph.edge_weight = torch.ones(matrix.nnz, dtype=torch.float64)  # for double precision
    try:
        with seeded(0):  # PyG draws signs
            vectors = np.asarray(transform(graph).pe)
    except ArpackNoConvergence as error:
        raise too_much_work from error
    largest = vectors[np.abs(vectors).round(6).argmax(axis=0), np.arange(k)]  # rounded, so that ties go to the first
    return vectors * np.sign(largest)


def _return_chances(matrix: sp.csr_array, length: int) -> np.ndarray:
    """PyG's values, a few start nodes at a time: PyG holds whole powers of the matrix, which fill up.

    The walk's matrix has the same diagonals as the symmetric S = D^-1/2 A D^-1/2. Entry i of the diagonal of S^(a + b)
    is the inner product of column i of S^a and of S^b, so half the steps are enough.
    """
    size = matrix.shape[0]
    scale = sp.diags_array(out_degrees(matrix) ** -0.5)
    symmetric = sp.csr_array(scale @ matrix @ scale, dtype=np.float32)
    chances = np.empty((size, length), np.float32)
    for first in range(0, size, WALKS_AT_ONCE):
        starts = np.arange(first, min(first + WALKS_AT_ONCE, size))
        ahead = np.zeros((size, len(starts)), np.float32)
        ahead[starts, np.arange(len(starts))] = 1
        behind = ahead
        for step in range(length):
            if step % 2 == 0:
                ahead = symmetric @ ahead
            else:
                behind = ahead
            chances[starts, step] = np.einsum("ij,ij->j", ahead, behind)
    return chances
