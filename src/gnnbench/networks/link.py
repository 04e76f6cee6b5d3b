"""A network for links: a head reads the states of a pair's two ends, and perhaps those of their common neighbours."""

import math
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.data.edges import pair_keys
from gnnbench.graph.graph import Graph
from gnnbench.graph.sparse import Sparse
from gnnbench.links import ranking
from gnnbench.links.known import rows_of_both_ways
from gnnbench.links.suggesting import Ranker, among_all, among_candidates, with_similar
from gnnbench.models.heads import CommonNeighbourHead, PairDot, PairMLP
from gnnbench.networks.adapter import Step
from gnnbench.networks.network import Batch, Network
from gnnbench.networks.pairs import PairAdapter, PairNetwork
from gnnbench.tasks.link import LinkTask

SECONDS_FOR_ALL_PAIRS = 100  # by the guesses below; with more, only candidates are ranked
PAIRS_PER_CALL = 2**16  # of a head that keeps a state for each


class CommonNeighbourNetwork(Network):
    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states, batch.pairs, batch.common)


class LinkAdapter(PairAdapter[LinkTask]):
    hides_pairs = True

    def build_network(self) -> Network:
        settings = self.task.settings
        channels = settings.channels or self.options.model.width
        is_ordered = self.task.data.has_ordered_pairs
        if settings.head == "ncn":
            head = CommonNeighbourHead(channels, settings.dropout, is_ordered)
            return CommonNeighbourNetwork(self.build_encoder(channels), head)
        # A dot product has no direction. Between two types that is no loss, as a link can go only one way.
        needs_direction = is_ordered and not self.task.known.is_two_sided
        needs_mlp = settings.head == "mlp" or (settings.head == "auto" and needs_direction)
        pair_head = PairMLP(channels, 1, 0, is_ordered) if needs_mlp else PairDot()
        return PairNetwork(self.build_encoder(channels), pair_head)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        """Items with a rival become two runs of pairs: the links, and then the rivals."""
        pairs = items if items.shape[1] == 2 else np.concatenate([items[:, :2], items[:, ::2]])
        if training and self.task.settings.hidden_share and not self.loader.fanout:
            graph = self._without(graph, pairs)
        if self.task.settings.head != "ncn":
            return self._pair_batch(graph, pairs, None, training)
        common = _common_neighbours(graph, pairs)
        if not (training and self.loader.fanout):
            return Batch(self.all_nodes(graph), pairs=self.on_device(pairs), common=Sparse.of(common, graph.device))
        nodes = np.union1d(pairs, common.indices)
        pairs = nodes.searchsorted(pairs)
        view = self.view(graph, nodes, training, hidden_pairs=pairs)
        return Batch(view, pairs=self.on_device(pairs), common=Sparse.of(common[:, nodes], graph.device))

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        if not self.task.settings.pairwise:
            return super().loss(network, step)
        of_links, of_rivals = network(step.batch).chunk(2)
        return self.target_loss(of_links - of_rivals, step.y)

    def for_scores(self, network: Network, outputs: Tensor) -> ndarray:
        """The curves of `recall@K` and `ndcg@K` are for a fixed sample of the nodes."""
        scores = super().for_scores(network, outputs)
        top = ranking.longest_list(self.task.logged_metrics)
        return self.task.with_lists(scores, self.ranker(network), top, ranking.SECONDS_FOR_CURVES) if top else scores

    @torch.no_grad()
    def ranker(self, network: Network) -> Ranker:
        """The nodes are encoded once, and only the head runs for each pair."""
        known = self.task.known
        states = self.embeddings(network.eval())
        is_dot_product = isinstance(network.head, PairDot)
        target_states = states[self.on_device(known.targets)]

        @torch.no_grad()
        def score_pairs(pairs: ndarray) -> ndarray:
            parts = []
            for own in np.array_split(pairs, len(pairs) // PAIRS_PER_CALL + 1):
                parts.append(network.read_out(states, self.batch(self.graph, own, training=False)))
            return torch.cat(parts)[:, 0].numpy(force=True)

        def score_nodes(nodes: ndarray) -> ndarray:
            if is_dot_product:
                return (states[self.on_device(nodes)] @ target_states.T).numpy(force=True)
            pairs = np.stack([nodes.repeat(len(known.targets)), np.tile(known.targets, len(nodes))], axis=1)
            return score_pairs(pairs).reshape(len(nodes), -1)

        seconds = _seconds_per_pair(network.head, states.shape[1])
        if seconds * len(known.sources) * len(known.targets) <= SECONDS_FOR_ALL_PAIRS:
            return among_all(score_nodes, known, seconds)
        candidates = with_similar(known, states.numpy(force=True))
        return among_candidates(score_pairs, known, max(seconds, 1e-6), candidates)

    @cached_property
    def batch_size(self) -> int | None:
        settings = self.task.settings
        if self.loader.batch_size or not settings.hidden_share:
            return self.loader.batch_size
        num_examples = len(self.task.train_links) * (1 if settings.pairwise else 2)
        return math.ceil(settings.hidden_share * num_examples)

    def _without(self, graph: Graph, pairs: ndarray) -> Graph:
        data = graph.data
        is_asked_about = np.isin(pair_keys(data.edge_index, data.num_nodes), pair_keys(pairs.T, data.num_nodes))
        return graph.with_edges(~(is_asked_about & rows_of_both_ways(data)))


def _common_neighbours(graph: Graph, pairs: ndarray) -> sp.csr_array:
    """Return [P, real nodes], with a one for each."""
    return graph.neighbour_sets[pairs[:, 0]] * graph.neighbour_sets[pairs[:, 1]]


def _seconds_per_pair(head: nn.Module, channels: int) -> float:
    if isinstance(head, PairDot):
        return 1e-9 + 3e-11 * channels
    return 3e-9 * channels if isinstance(head, PairMLP) else 1e-6 + 2e-10 * channels**2
