"""A classifier's confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gnnbench.pictures.canvas import canvas, shorten

MAX_CLASSES_WITH_COUNTS = 25
MAX_CLASSES_WITH_NAMES = 60
MAX_UPRIGHT_NAME = 3  # characters; longer names would run into each other below the columns
DARK_SHARE = 0.55  # a cell with a larger share is too dark for black text


def draw_confusion(counts: np.ndarray, names: list[str], path: Path) -> None:
    """Draw `counts` [true class, predicted class]. Colour is the share of a row, so rare classes show."""
    num_classes = len(names)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown_names = [shorten(name) for name in names] if num_classes <= MAX_CLASSES_WITH_NAMES else []
    longest_name = max(map(len, shown_names), default=0)
    matrix_inches = min(3.2 + 0.45 * num_classes, 12)
    side_inches = matrix_inches + 0.08 * longest_name
    with canvas(path, side_inches + 1, side_inches) as figure:
        figure.set_layout_engine("compressed")
        axes = figure.subplots()
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        figure.colorbar(image, label="Share of the true class", format=PercentFormatter(1))
        axes.set(title=_title(counts), xlabel="Predicted class", ylabel="True class")
        if shown_names:
            _name_classes(axes, shown_names)
        if num_classes <= MAX_CLASSES_WITH_COUNTS:
            _write_counts(axes, counts, shares)


def _title(counts: np.ndarray) -> str:
    correct = np.trace(counts)
    total = counts.sum()
    title = f"{correct:,.0f} of {total:,.0f} right"
    if total:
        title += f" ({correct / total:.1%})"
    return title


def _name_classes(axes: Axes, names: list[str]) -> None:
    ticks = range(len(names))
    axes.set_yticks(ticks, names)
    is_crowded = max(map(len, names)) > MAX_UPRIGHT_NAME or len(names) > MAX_CLASSES_WITH_COUNTS
    if is_crowded:
        axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(ticks, names)


def _write_counts(axes: Axes, counts: np.ndarray, shares: np.ndarray) -> None:
    font_size = 9 if counts.max(initial=0) < 10_000 else 6
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > DARK_SHARE else "black"
        text = f"{counts[row, column]:,.0f}"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=font_size)
