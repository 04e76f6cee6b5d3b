"""The settings of each transform and augmentation. docs/transforms.md explains the options and the limits."""

from typing import Annotated, ClassVar

from pydantic import Field

from gnnbench.settings import Component, Count, Share

WorkLimit = Annotated[float, Field(ge=1, allow_inf_nan=False)]  # a float, so that users can type 1e9


class TransformSettings(Component):
    """The base of the transforms' settings, and the settings of someone else's transform.

    Ours are called as `target(data, settings=...)`, and someone else's as `transforms/foreign.py` says.
    """

    uses_cache: ClassVar[bool] = False  # it is slow, and also takes a `cache_dir` to keep its results in
    identifies_nodes: ClassVar[bool] = False  # its columns say which node a row is, so they suit no other graph


class NormalizeSettings(TransformSettings):
    target = "gnnbench.transforms.normalize.normalize"


class StandardizeSettings(TransformSettings):
    target = "gnnbench.transforms.features.standardize"

    max_values: WorkLimit = 200_000_000  # dense values made from sparse features


class ConstantSettings(TransformSettings):
    target = "gnnbench.transforms.features.constant"


class OneHotIdSettings(TransformSettings):
    target = "gnnbench.transforms.features.one_hot_id"
    identifies_nodes = True

    width: Count | None = None  # None: the size of the largest graph


class DegreeSettings(TransformSettings):
    target = "gnnbench.transforms.features.degree"

    one_hot: bool = False
    max_degree: Count = 64  # for one_hot: higher degrees share the last column


class DegreeCentralitySettings(TransformSettings):
    target = "gnnbench.transforms.features.degree_centrality"


class EigenvectorCentralitySettings(TransformSettings):
    target = "gnnbench.transforms.centrality.eigenvector_centrality"
    uses_cache = True

    max_work: WorkLimit = 500_000_000  # visits to nodes and edges, for each graph


class BetweennessSettings(TransformSettings):
    target = "gnnbench.transforms.centrality.betweenness"
    uses_cache = True

    max_work: WorkLimit = 400_000_000  # visits to nodes and edges, for each graph


class ClosenessSettings(TransformSettings):
    target = "gnnbench.transforms.centrality.closeness"
    uses_cache = True

    max_work: WorkLimit = 400_000_000  # visits to nodes and edges, for each graph


class ClusteringSettings(TransformSettings):
    target = "gnnbench.transforms.cycles.clustering"
    uses_cache = True

    max_work: WorkLimit = 1_000_000_000  # paths followed


class PageRankSettings(TransformSettings):
    target = "gnnbench.transforms.centrality.pagerank"
    uses_cache = True

    damping: Annotated[float, Field(ge=0, le=0.99)] = 0.85  # the chance that the walk follows an edge


class CycleCountsSettings(TransformSettings):
    target = "gnnbench.transforms.cycles.cycle_counts"
    uses_cache = True

    max_length: Annotated[int, Field(ge=3, le=20)] = 6  # of the cycles that are counted
    max_work: WorkLimit = 1_000_000_000  # paths followed


class LaplacianPESettings(TransformSettings):
    target = "gnnbench.transforms.positional.laplacian_pe"
    uses_cache = True

    k: Count = 8  # eigenvectors; a component with no more nodes than this is padded with zeros
    flip_signs: bool = True  # at random, in training
    max_work: WorkLimit = 50_000_000_000  # operations of the solver, for each component


class RandomWalkPESettings(TransformSettings):
    target = "gnnbench.transforms.positional.random_walk_pe"
    uses_cache = True

    walk_length: Count = 16
    max_work: WorkLimit = 200_000_000_000  # nodes * (nodes + edges) * walk_length, for each component


class TwoHopEdgesSettings(TransformSettings):
    target = "gnnbench.transforms.structure.two_hop_edges"

    max_edges: WorkLimit = 20_000_000  # that may be added


class CompleteGraphSettings(TransformSettings):
    target = "gnnbench.transforms.structure.complete_graph"

    max_edges: WorkLimit = 20_000_000  # over all graphs


class VirtualNodeSettings(TransformSettings):
    target = "gnnbench.transforms.structure.virtual_node"


class AugmentationSettings(Component):
    """The base of the augmentations' settings, and the settings of someone else's augmentation.

    Ours are called as `target(data, rng, settings=...)`, and someone else's as `transforms/foreign.py` says.
    """


class DropEdgesSettings(AugmentationSettings):
    target = "gnnbench.transforms.augment.drop_edges"

    p: Share = 0.2  # the chance that an edge is dropped


class DropNodesSettings(AugmentationSettings):
    target = "gnnbench.transforms.augment.drop_nodes"

    p: Share = 0.1  # the chance that a node is dropped


class MaskFeaturesSettings(AugmentationSettings):
    target = "gnnbench.transforms.augment.mask_features"

    p: Share = 0.2  # the chance that a column is zero throughout a graph


# By the name in `transforms=[NAME]` and `transform.NAME.OPTION=VALUE`.
TRANSFORMS: dict[str, type[TransformSettings]] = {
    "normalize": NormalizeSettings,
    "standardize": StandardizeSettings,
    "constant": ConstantSettings,
    "one_hot_id": OneHotIdSettings,
    "degree": DegreeSettings,
    "degree_centrality": DegreeCentralitySettings,
    "eigenvector_centrality": EigenvectorCentralitySettings,
    "betweenness": BetweennessSettings,
    "closeness": ClosenessSettings,
    "clustering": ClusteringSettings,
    "pagerank": PageRankSettings,
    "cycle_counts": CycleCountsSettings,
    "laplacian_pe": LaplacianPESettings,
    "random_walk_pe": RandomWalkPESettings,
    "two_hop_edges": TwoHopEdgesSettings,
    "complete_graph": CompleteGraphSettings,
    "virtual_node": VirtualNodeSettings,
}

# By the name in `augment=[NAME]` and `augmentation.NAME.OPTION=VALUE`.
AUGMENTATIONS: dict[str, type[AugmentationSettings]] = {
    "drop_edges": DropEdgesSettings,
    "drop_nodes": DropNodesSettings,
    "mask_features": MaskFeaturesSettings,
}
