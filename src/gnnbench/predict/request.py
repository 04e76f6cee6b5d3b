"""What the user asks `predict` for."""

from dataclasses import dataclass

from numpy import ndarray
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Request:
    pairs: ArrayLike | None = None  # links, [2, P]: score these pairs of nodes
    top: int = 10  # links: otherwise list this many new ones for each node
    nodes: ndarray | None = None  # links: and do so only for these
    examples: bool = False  # links and forecasts: give the examples behind the run's scores instead
