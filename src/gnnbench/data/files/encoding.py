"""How a user's columns became arrays. A run stores this as JSON, so that new files are read in the same way."""

from typing import Literal, NotRequired, TypedDict

from gnnbench.data.calendars import Frequency
from gnnbench.data.cycles import Cycle
from gnnbench.data.settings import Kind


class ColumnEncoding(TypedDict):
    name: str
    type: Literal["number", "binary", "category", "date", "text", "vector"]
    decimal: NotRequired[Literal["point", "comma"]]  # of a number: the mark before its decimals
    categories: NotRequired[list[str]]
    pieces: NotRequired[Literal["letters", "words"]]  # what a text is cut into; `categories` lists those that count
    size: NotRequired[int]  # of a vector
    date_format: NotRequired[str]  # of a date
    origin: NotRequired[float]  # of a date: the seconds since 1970 from which its time is counted
    cycles: NotRequired[list[Cycle]]  # of a date: its calendar parts


class WideEncoding(TypedDict):
    """Node features from a table with a row for each node."""

    columns: list[ColumnEncoding]
    array: list[bool]  # for each feature that came as an array beside the table, whether it is unscaled


class LongEncoding(TypedDict):
    """Node features from a table with a row for each node and feature."""

    vocabulary: list[str]
    unscaled: list[int]  # positions in the vocabulary


class TargetEncoding(TypedDict):
    columns: list[str]
    kind: Kind
    names: list[str]  # as `Labels.names`


class SeriesEncoding(TypedDict):
    nodes: list[str]
    date_format: str | None
    frequency: NotRequired[Frequency]  # if the series has dates


class Encoding(TypedDict, total=False):
    series: SeriesEncoding
    target: TargetEncoding
    node_features: dict[str, WideEncoding | LongEncoding]  # by the key of the file
    edge_features: list[ColumnEncoding]
    graph_features: list[ColumnEncoding]  # from the table of graphs
    directed: bool  # only if the edges showed it, with no setting
    weight: str | None  # the column of edge weights
    id: str  # the column of ids in the table of nodes or molecules
    ends: list[str]  # the columns of sources and destinations
    sides: list[str]  # the types of those two, where they share one list of ids
    tables: dict[str, "Encoding"]  # of a graph with a table for each type, by names such as nodes.user
    time_steps: int  # to each unit of `dataset.time`
    left_out: list[str]  # columns that the trained model does not use, so that new files need not have them
