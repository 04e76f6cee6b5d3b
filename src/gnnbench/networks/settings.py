"""The settings of the loader."""

from typing import Annotated, Literal

from pydantic import Field

from gnnbench.settings import Count, Settings

Fanout = Annotated[list[Count | Literal[-1]], Field(min_length=1)]


class LoaderSettings(Settings):
    batch_size: Count | None = None  # null is one step an epoch, on all the training items
    fanout: Fanout | None = None  # neighbours sampled at each hop; -1 is all; the last number goes for further hops
    replace: bool = False  # a node with too few neighbours fills up with repeats
