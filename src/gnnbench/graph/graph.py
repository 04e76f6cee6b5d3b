"""A whole graph on the host, with its edges sorted by their target node."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnbench.data.dataset import Dataset, Features
from gnnbench.graph.operators import UNWEIGHTED, EdgeList, Operator
from gnnbench.graph.sparse import Matrix, Sparse

MAX_SPARSE_DENSITY = 0.4  # above this a dense product is faster
MIN_SPARSE_COLUMNS = 64  # fewer columns cost next to nothing when dense

UNNUMBERED = -1  # in `Graph.position`


class Graph:
    """A data set's graph in CSR form: node i gets messages from the nodes `source[ptr[i]:ptr[i + 1]]`.

    It stays on the host. Only what a batch needs is cut out and sent to `device`.
    """

    piece_size = 2**19  # the most nodes and edges in one piece of an evaluation layer by layer

    def __init__(self, data: Dataset, device: torch.device) -> None:
        self.data = data
        self.device = device
        self.num_nodes = data.num_nodes

        target = data.edge_index[1]
        is_sorted = bool((target[1:] >= target[:-1]).all())
        order = slice(None) if is_sorted else np.argsort(target, kind="stable")
        self._order = order
        self.edge_index = np.ascontiguousarray(data.edge_index[:, order])
        self.edge_weight = None if data.edge_weight is None else data.edge_weight[order]
        self.edge_attr = None if data.edge_attr is None else data.edge_attr[order]
        self.source = self.edge_index[0]
        in_degree = np.bincount(target, minlength=self.num_nodes)
        self.ptr = np.concatenate([[0], in_degree.cumsum()])

        # Scratch space for `neighbourhood`: each node's position in the block that is being built.
        self.position = np.full(self.num_nodes, UNNUMBERED, np.int32)
        self.names_read: set[str] = set()  # of the attributes that a model has asked for
        self._weights: dict[tuple[Hashable, ...], tuple[np.ndarray, np.ndarray]] = {}
        self._whole_features: list[Sparse] = []  # empty until they are made; a list, so that copies share it

    def with_edges(self, kept: np.ndarray) -> "Graph":
        """The graph with only the edges that `kept` marks among those of `data`. The features are not made again."""
        graph = Graph(self.data.with_edges(kept), self.device)
        graph.names_read = self.names_read
        if self.data.x is not None:
            graph._fastest_features = self._fastest_features
            graph._whole_features = self._whole_features
        return graph

    @cached_property
    def neighbour_sets(self) -> sp.csr_array:
        """bool [real nodes, real nodes]: who is joined to whom, in either direction."""
        source, target = self.edge_index[:, self.edge_index[0] != self.edge_index[1]]
        matrix = sp.csr_array((np.ones(len(source), bool), (target, source)), (self.num_nodes,) * 2)
        real = slice(self.num_nodes - self.data.num_virtual)
        return sp.csr_array(matrix + matrix.T if self.data.directed else matrix)[real, real]

    def edges_as_given(self, edges: np.ndarray) -> np.ndarray:
        """Where some of the sorted edges are in `data`."""
        return edges if isinstance(self._order, slice) else self._order[edges]

    def weights(self, operator: Operator, *options: Hashable) -> tuple[np.ndarray, np.ndarray]:
        """An operator's matrix, as a value for each edge [E] and a diagonal [N]. It is computed once.

        Self-loops have the value 0, since the diagonal holds their weight.
        """
        key = (operator, *options)
        if key not in self._weights:
            if operator not in UNWEIGHTED:
                self.names_read.add("edge_weight")
            edge_index, edge_weight = operator(self._edge_list(), *options)
            self._weights[key] = self._split_off_diagonal(edge_index.numpy(), edge_weight.numpy())
        return self._weights[key]

    def _edge_list(self) -> EdgeList:
        edge_index = torch.from_numpy(self.edge_index)
        return EdgeList(edge_index, _as_tensor(self.edge_weight), self.num_nodes, _as_tensor(self.data.batch))

    def _split_off_diagonal(self, edge_index: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        source, target = edge_index
        on_diagonal = source == target
        diagonal = np.bincount(source[on_diagonal], entries[on_diagonal], self.num_nodes)
        joins_two_nodes = self.edge_index[0] != self.edge_index[1]
        values = np.zeros(len(self.source), np.float32)
        values[joins_two_nodes] = entries[~on_diagonal]
        return values, diagonal.astype(np.float32)

    def features(self, nodes: np.ndarray | None, sparse: bool) -> Matrix:
        """The features of `nodes`, or of all for None. They are `Sparse` if `sparse` allows it and that is faster."""
        x = self.data.x
        if sparse or not isinstance(x, np.ndarray):
            x = self._fastest_features
        if isinstance(x, np.ndarray):
            rows = x if nodes is None else x.take(nodes, axis=0)
            return torch.from_numpy(np.ascontiguousarray(rows)).to(self.device)
        if nodes is not None:
            x = x[nodes]
        if sparse and nodes is None:
            if not self._whole_features:
                self._whole_features.append(Sparse.of(x, self.device))
            return self._whole_features[0]
        if sparse:
            return Sparse.from_csr(x.indptr, x.indices, x.data, x.shape[1], self.device)
        return torch.from_numpy(x.toarray()).to(self.device)

    @property
    def has_sparse_features(self) -> bool:
        return not isinstance(self._fastest_features, np.ndarray)

    @cached_property
    def _fastest_features(self) -> Features:
        """The features in whichever form, dense or CSR, is faster to multiply by."""
        x = self.data.x
        assert x is not None, "a task gives features to a graph that has none"
        num_rows, num_columns = x.shape
        if num_columns >= MIN_SPARSE_COLUMNS:
            num_entries = np.count_nonzero(x) if isinstance(x, np.ndarray) else x.nnz
            if num_entries < MAX_SPARSE_DENSITY * num_rows * num_columns:
                return sp.csr_array(x)
        return x if isinstance(x, np.ndarray) else x.toarray()


def _as_tensor(array: np.ndarray | None) -> Tensor | None:
    return None if array is None else torch.from_numpy(array)
