"""Colours for nodes, edges or graphs, and the key that explains them."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from gnnbench.data.dataset import Labels
from gnnbench.pictures.canvas import shorten

Legend = list[tuple[str, ColorType]]  # names and their colours

GREY = to_rgba("0.45")
PALE = to_rgba("0.85")

# tab20 has a strong and a light shade of each hue. Its greys, 14 and 15, would look like GREY and PALE.
_STRONG_SHADES = [0, 2, 4, 6, 8, 10, 12, 16, 18]
_LIGHT_SHADES = [1, 3, 5, 7, 9, 11, 13, 17, 19]
PALETTE = colormaps["tab20"](_STRONG_SHADES + _LIGHT_SHADES)


@dataclass(frozen=True)
class Colours:
    """A colour for each of M items, with either a legend or a colour scale to explain them."""

    rgba: np.ndarray  # [M, 4]
    title: str = ""
    legend: Legend = field(default_factory=list)
    scale: ScalarMappable | None = None

    def add_key(self, figure: Figure) -> None:
        if self.scale is not None:
            figure.colorbar(self.scale, ax=figure.axes, label=self.title, shrink=0.5)
        elif self.legend:
            dots = [Line2D([], [], linestyle="", marker="o", markersize=8, color=colour) for _, colour in self.legend]
            names = [name for name, _ in self.legend]
            figure.legend(dots, names, title=self.title, loc="outside right center", frameon=False)


def by_labels(labels: Labels, items: np.ndarray) -> Colours:
    """Colour `items` by their class, or else by their first target column."""
    if labels.kind == "classes":
        return by_class(labels.y[items], labels.names, f"{labels.level.capitalize()} class")
    column = labels.y[items, 0]
    title = shorten(labels.names[0])
    if labels.kind == "labels":
        classes = np.nan_to_num(column, nan=-1).astype(int)
        return by_class(classes, ["no", "yes"], title)
    return by_value(column, title)


def by_class(classes: np.ndarray, names: list[str], title: str) -> Colours:
    """Colour by `classes` [M], which has -1 where missing. With too many for the palette, the rarest share a grey."""
    sizes = np.bincount(classes[classes >= 0], minlength=len(names))
    largest_first = np.argsort(-sizes, kind="stable")
    coloured = np.sort(largest_first[: len(PALETTE)])
    colour_of_class = np.array([GREY] * len(names) + [PALE])  # class -1 takes the last row
    colour_of_class[coloured] = PALETTE[: len(coloured)]
    legend: Legend = [(shorten(names[index]), tuple(colour_of_class[index])) for index in coloured if sizes[index]]
    if sizes[coloured].sum() < sizes.sum():
        legend.append(("other classes", GREY))
    if (classes < 0).any():
        legend.append(("no label", PALE))
    return Colours(colour_of_class[classes], title, legend)


def by_value(values: np.ndarray, title: str) -> Colours:
    """Colour `values` [M] on a scale from their lowest to their highest. Gaps are pale."""
    known = values[np.isfinite(values)]
    limits = Normalize(known.min(), known.max()) if known.size else Normalize(0, 1)
    scale = ScalarMappable(limits, colormaps["viridis"].with_extremes(bad=PALE))
    return Colours(scale.to_rgba(values), title, scale=scale)
