"""Colours for nodes, edges or graphs, and the key that explains them."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gnnbench.data.dataset import Labels
from gnnbench.pictures.canvas import shorten

GREY, PALE = to_rgba("0.45"), to_rgba("0.85")
# The strong colours of tab20, then its light ones. Its greys are left for what has no colour of its own.
PALETTE = colormaps["tab20"]([i for i in [*range(0, 20, 2), *range(1, 20, 2)] if i not in (14, 15)])


@dataclass(frozen=True)
class Colours:
    rgba: np.ndarray  # [M, 4]
    title: str = ""
    legend: list[tuple[str, tuple]] = field(default_factory=list)
    scale: ScalarMappable | None = None

    def add_key(self, figure: Figure) -> None:
        if self.scale is not None:
            figure.colorbar(self.scale, ax=figure.axes, label=self.title, shrink=0.5)
        elif self.legend:
            marks = [Line2D([], [], ls="", marker="o", ms=8, color=colour) for _, colour in self.legend]
            names = [name for name, _ in self.legend]
            figure.legend(marks, names, title=self.title, loc="outside right center", frameon=False)


def by_labels(labels: Labels, items: np.ndarray) -> Colours:
    """The colours of `items`: their class, or else their first target column."""
    if labels.kind == "classes":
        return by_class(labels.y[items], labels.names, f"{labels.level.capitalize()} class")
    column, title = labels.y[items, 0], shorten(labels.names[0])
    if labels.kind == "labels":
        return by_class(np.nan_to_num(column, nan=-1).astype(int), ["no", "yes"], title)
    return by_value(column, title)


def by_class(classes: np.ndarray, names: list[str], title: str) -> Colours:
    """`classes` [M] has -1 where missing. With too many for the palette, the rarest share a grey."""
    sizes = np.bincount(classes[classes >= 0], minlength=len(names))
    chosen = np.arange(len(names))
    if len(names) > len(PALETTE):
        chosen = np.sort(np.argsort(-sizes, kind="stable")[: len(PALETTE)])
    table = np.array([GREY] * len(names) + [PALE])
    table[chosen] = PALETTE[: len(chosen)]
    legend = [(shorten(names[i]), tuple(table[i])) for i in chosen if sizes[i]]
    if sizes[chosen].sum() < sizes.sum():
        legend.append(("other classes", GREY))
    if (classes < 0).any():
        legend.append(("no label", PALE))
    return Colours(table[classes], title, legend)


def by_value(values: np.ndarray, title: str) -> Colours:
    known = values[np.isfinite(values)]
    limits = (known.min(), known.max()) if known.size else (0, 1)
    scale = ScalarMappable(Normalize(*limits), colormaps["viridis"].with_extremes(bad=PALE))
    return Colours(scale.to_rgba(values), title, scale=scale)
