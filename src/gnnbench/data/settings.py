"""The settings of each source of data. Those of the user's own files are in file_settings.py."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator

from gnnbench.settings import Component, Count, NonNegative, Seed, Share

Level = Literal["node", "edge", "graph"]
Kind = Literal["classes", "labels", "values"]


def _as_text(path: object) -> object:
    return str(path) if isinstance(path, Path | int | float) else path


PathText = Annotated[str, BeforeValidator(_as_text)]  # a command line turns a name such as 2020 into a number


@dataclass(frozen=True)
class Needs:
    """What a task needs from its data."""

    task_name: str  # for messages only
    labels_on: Level | None  # None for a task that makes its own labels
    series: bool
    links: bool = False  # so a split in the table of edges is one of links
    is_format_1: bool = False  # a job of that format must read its files as release 0.1.0 did, or it could not resume


class DataSettings(Component):
    """The base of those below, and the settings of someone else's target."""

    def with_absolute_paths(self, cwd: Path) -> Self:
        """Return settings that name the same files from any folder, given that they were typed in `cwd`."""
        return self

    @property
    def has_labels(self) -> bool:
        """Whether the data has labels, as far as can be told before loading it."""
        return True

    @property
    def has_series(self) -> bool:
        """Whether the data has a time series, as far as can be told before loading it."""
        return False


class ArraySettings(DataSettings):
    """A folder of .npy files. The features stay on disk."""

    target = "gnnbench.data.arrays.arrays"

    folder: PathText
    directed: bool = False

    def with_absolute_paths(self, cwd: Path) -> Self:
        return self.model_copy(update={"folder": str(cwd / Path(self.folder).expanduser())})


class MemorySettings(DataSettings):
    """Data that was passed to `gnnbench.train` in Python."""

    target = "gnnbench.data.pyg.not_stored"


class PlanetoidSettings(DataSettings):
    """The three citation graphs of Planetoid."""

    target = "gnnbench.data.planetoid.planetoid"

    name: Literal["Cora", "CiteSeer", "PubMed"]


class CollectionSettings(DataSettings):
    """The base for one data set out of a public collection."""

    name: str
    root: PathText | None = None  # a folder for its files, in place of data_dir


class TUSettings(CollectionSettings):
    """Any set of the TU collection."""

    target = "gnnbench.data.collections.tu"

    attributes: bool = False  # real-valued features, beside the one-hot labels


class MoleculeSettings(CollectionSettings):
    """Any set of MoleculeNet."""

    target = "gnnbench.data.collections.molecules"


class HGBSettings(CollectionSettings):
    """A typed graph of the Heterogeneous Graph Benchmark."""

    target = "gnnbench.data.hgb.hgb"

    name: Literal["dblp", "imdb", "acm"]


class ListenSettings(DataSettings):
    """Users and the artists that they listened to on Last.fm."""

    target = "gnnbench.data.lastfm.listens"

    @property
    def has_labels(self) -> bool:
        return False


class OGBSettings(CollectionSettings):
    """A node data set of the Open Graph Benchmark."""

    target = "gnnbench.data.ogb.ogb"

    split: str  # OGB's name for the official split
    url: str  # of the zip file


class DigitSettings(DataSettings):
    """Scikit-learn's images of digits, as graphs."""

    target = "gnnbench.data.collections.digits"


class SyntheticSettings(DataSettings):
    """The base for generated data."""

    seed: Seed = 0


class SyntheticCitationSettings(SyntheticSettings):
    """Papers with words, topics and citations."""

    target = "gnnbench.data.synthetic.citations"

    num_nodes: Count = 2000
    num_classes: Count = 5
    num_features: Count = 500
    num_words: Count = 16  # per node
    degree: NonNegative = 12  # on average
    homophily: Share = 0.6  # the share of citations that go to the citing paper's topic on purpose


class SyntheticEdgeSettings(SyntheticSettings):
    """A graph with a class for each edge."""

    target = "gnnbench.data.synthetic.edges"

    num_nodes: Count = 300


class SyntheticGraphSettings(SyntheticSettings):
    """Small rings, with a class for each."""

    target = "gnnbench.data.synthetic.graphs"

    num_graphs: Count = 200


class SyntheticChainSettings(SyntheticSettings):
    """Paths along which a class has to be passed."""

    target = "gnnbench.data.synthetic.chains"

    num_chains: Count = 40
    length: Count = 10  # in nodes


class SyntheticSeriesSettings(SyntheticSettings):
    """A time series on a ring."""

    target = "gnnbench.data.synthetic.series"

    num_nodes: Count = 12
    num_steps: Count = 500

    @property
    def has_labels(self) -> bool:
        return False

    @property
    def has_series(self) -> bool:
        return True
