"""A row for each pair of nodes that could be a link."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Features
from gnnbench.data.edges import pair_keys
from gnnbench.links import paths
from gnnbench.links.known import Known, distinct_links, link_rows, rows_of_both_ways
from gnnbench.links.suggesting import Candidates, as_pairs, num_candidates, unit_rows, with_similar
from gnnbench.tables.neighbours import row_normalised
from gnnbench.tables.nodes import has_training_nodes
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Examples
from gnnbench.tasks.timeline import Timeline

NUM_EXERCISES = 10  # at most; each hides that part of the training links
TIMED_SHARE = 0.05  # of the training events, in each exercise that goes by time
RANKS = (8, 24, 64)  # of the low-rank approximations of the graph
MOST_NODES_FOR_LOW_RANK = 100_000
MOST_OWN_COLUMNS = 16  # that each end adds as they are; of more, only their likeness counts
RECENT_SHARES = (0.003, 0.03, 0.3)  # of the events, for how lately a pair or a node was active


class PairColumns:
    """The columns of pairs in one graph. They read no ids, so they mean the same in any other."""

    def __init__(self, known: Known, features: ndarray, has_low_rank: bool) -> None:
        self.known = known
        self.features = features  # [N, F]
        self.has_low_rank = has_low_rank

    def rows(self, pairs: ndarray) -> ndarray:
        source, target = pairs.T
        scores = self.known.paths.scores(pairs)
        degrees = self.known.paths.degree[pairs].clip(min=1)
        two_steps = scores[:, [paths.COMMON_NEIGHBOURS, paths.RESOURCE_ALLOCATION]]
        three_steps = scores[:, [paths.THREE_STEPS, paths.ROOT_THREE_STEPS, paths.LIKENESS_SQUARED]]
        counts = np.hstack([two_steps, three_steps])
        columns = [scores, counts / degrees[:, :1], counts / np.sqrt(degrees[:, 1:]), counts / degrees[:, 1:]]
        columns.append(counts / np.sqrt(degrees.prod(axis=1, keepdims=True)))
        columns += [self._of_nodes[source], self._of_nodes[target]]
        columns += [np.einsum("ij,ij->i", left[source], right[target])[:, None] for left, right in self._vectors]
        for matrix in self._ties:
            columns += [matrix[source, target][:, None], matrix[target, source][:, None]]
        return np.hstack(columns, dtype=np.float32)

    @cached_property
    def candidates(self) -> Candidates:
        return with_similar(self.known, self.features + self._mean @ self.features)

    @cached_property
    def _mean(self) -> sp.csr_array:
        return row_normalised(self.known.paths.matrix)

    @cached_property
    def _of_nodes(self) -> ndarray:
        degree = self.known.paths.degree
        columns = [degree, self.known.paths.strength, self._mean @ np.log1p(degree)]
        for matrix in self._ties:
            columns += [matrix.sum(axis=1), matrix.sum(axis=0)]
        own = self.features if self.features.shape[1] <= MOST_OWN_COLUMNS else self.features[:, :0]
        return np.column_stack([*columns, own]).astype(np.float32)

    @cached_property
    def _ties(self) -> list[sp.csr_array]:
        """The links themselves, by direction and by how recent they are, where they can tell of further ones."""
        data = self.known.data
        if not (data.has_ordered_pairs or data.edge_time is not None):
            return []
        is_link = link_rows(data)
        weights = [np.ones(np.count_nonzero(is_link), np.float32)]
        if data.edge_time is not None:
            weights += [paths.recency(data.edge_time[is_link], share) for share in RECENT_SHARES]
        return [sp.csr_array((own, tuple(data.edge_index[:, is_link])), (data.num_nodes,) * 2) for own in weights]

    @cached_property
    def _vectors(self) -> list[tuple[ndarray, ndarray]]:
        """Each is a vector for every source and one for every target, whose product is a column."""
        vectors = self._low_rank() if self.has_low_rank else []
        if self.features.shape[1]:
            own = unit_rows(self.features)
            around = self._mean @ own
            vectors += [(own, own), (around, own), (own, around), (around, around)]
        return vectors

    def _low_rank(self) -> list[tuple[ndarray, ndarray]]:
        from sklearn.utils.extmath import randomized_svd

        known = self.known
        nodes = np.flatnonzero(known.exists)  # so that later ones do not change the random start
        scale = (known.paths.degree + 1) ** -0.25
        of_rows = scale * known.is_source if known.is_two_sided else scale
        matrix = sp.csr_array(sp.diags_array(of_rows) @ known.paths.matrix.sign() @ sp.diags_array(scale))
        first, sizes, second = randomized_svd(matrix[nodes][:, nodes], RANKS[-1], n_iter=3, random_state=0)
        left, right = np.zeros((2, len(scale), len(sizes)), np.float32)
        left[nodes] = first * np.sqrt(sizes)
        right[nodes] = second.T * np.sqrt(sizes)
        vectors = [(np.ascontiguousarray(left[:, :rank]), np.ascontiguousarray(right[:, :rank])) for rank in RANKS]
        return vectors + [(unit_rows(of_sources), unit_rows(of_targets)) for of_sources, of_targets in vectors]


class LinkTable(Table[LinkTask]):
    """Trees cannot learn from links that are in the graph, since the paths would give those away. So they learn from
    exercises: some training links are hidden, and are to be found among the candidates of the rest."""

    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        """In `training`, the items are those of `exercises`."""
        return self._exercise_rows[items] if training else self.columns.rows(items)

    def prepare(self, scope: Scope) -> None:
        self._columns(self.task.train_known, self.task.train_data.x)
        self.columns.rows(self.task.examples["val"].items[:1])

    @cached_property
    def columns(self) -> PairColumns:
        return self._columns(self.task.known, self.task.data.x)

    @property
    def knows_nodes(self) -> bool:
        return has_training_nodes(self.task.data)

    def exercises(self, most_rows: int, seed: int) -> Examples:
        """The candidates of the nodes that have a hidden link, and whether each is one. An item is a row's number."""
        known = self.task.train_known
        whole = self._columns(known, self.task.train_data.x)
        rng = np.random.default_rng(seed)
        count = num_candidates(known)
        nodes_left = max(most_rows // count, 1)
        rows, y = [], []
        for is_hidden, is_asked in self._hidden_edges(rng):
            rest = known.with_data(known.data.with_edges(~is_hidden))
            wanted = rest.as_matrix(distinct_links(known.data, is_asked))
            nodes = np.sort(rng.permutation(np.flatnonzero(np.diff(wanted.indptr)))[:nodes_left])
            columns = PairColumns(rest, whole.features, whole.has_low_rank)
            pairs = as_pairs(nodes, columns.candidates(nodes, count, rest.taken))
            if len(pairs):
                rows.append(columns.rows(pairs))
                y.append(wanted[pairs[:, 0], pairs[:, 1]])
            nodes_left -= len(nodes)
            if nodes_left <= 0:
                break
        self._exercise_rows = np.concatenate(rows)
        return Examples(np.arange(len(self._exercise_rows)), np.concatenate(y).astype(np.float32)[:, None])

    def _hidden_edges(self, rng: np.random.Generator) -> list[tuple[ndarray, ndarray]]:
        """For each exercise, the edges [E] that are gone and those that are to be found. With times, the next ones."""
        data = self.task.train_known.data
        if self.task.train_known is self.task.known:
            _, pair_of_edge = np.unique(pair_keys(data.edge_index, data.num_nodes), return_inverse=True)
            fold = rng.permutation(pair_of_edge.max() + 1)[pair_of_edge] % NUM_EXERCISES
            can_hide = rows_of_both_ways(data)
            hidden = [can_hide & (fold == number) for number in range(NUM_EXERCISES)]
            return [(edges, edges) for edges in hidden]
        times = Timeline.of(data).edges
        shares = 1 - TIMED_SHARE * np.arange(1, NUM_EXERCISES + 1)
        starts = np.unique(np.quantile(times[link_rows(data)], shares, method="lower"))[::-1]
        ends = [times.max() + 1, *starts]
        return [(times >= start, (times >= start) & (times < end)) for start, end in zip(starts, ends, strict=False)]

    def _columns(self, known: Known, x: Features | None) -> PairColumns:
        """`x` is as the task has scaled it."""
        num_nodes = known.data.num_nodes
        features = np.zeros((num_nodes, 0), np.float32)
        if x is not None:
            features = self.reduced("x", x[:num_nodes], lambda: np.flatnonzero(known.exists))
        has_low_rank = self.get_or_fit("low rank", lambda: np.array([num_nodes <= MOST_NODES_FOR_LOW_RANK]))
        return PairColumns(known, features, bool(has_low_rank[0]))
