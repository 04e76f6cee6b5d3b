"""A classifier's confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

from gnnbench.pictures.canvas import canvas, shorten

MAX_WITH_COUNTS = 25  # classes
MAX_WITH_NAMES = 60


def draw_confusion(counts: np.ndarray, names: list[str], path: Path) -> None:
    """Draw `counts` [true class, predicted class]. Colour is the share of a row, so rare classes show."""
    size = len(names)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    labels = [shorten(name) for name in names] if size <= MAX_WITH_NAMES else []
    longest = max(map(len, labels), default=0)
    side = min(3.2 + 0.45 * size, 12) + 0.08 * longest
    with canvas(path, side + 1, side) as figure:
        figure.set_layout_engine("compressed")
        axes = figure.subplots()
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        figure.colorbar(image, label="Share of the true class", format=PercentFormatter(1))
        right, total = np.trace(counts), counts.sum()
        axes.set_title(f"{right:,.0f} of {total:,.0f} right" + (f" ({right / total:.1%})" if total else ""))
        axes.set(xlabel="Predicted class", ylabel="True class")
        if labels:
            axes.set_yticks(range(size), labels)
            if longest > 3 or size > MAX_WITH_COUNTS:
                axes.set_xticks(range(size), labels, rotation=45, ha="right", rotation_mode="anchor")
            else:
                axes.set_xticks(range(size), labels)
        if size <= MAX_WITH_COUNTS:
            font = 9 if counts.max(initial=0) < 10_000 else 6
            for row, column in np.argwhere(counts):
                colour = "white" if shares[row, column] > 0.55 else "black"
                text = f"{counts[row, column]:,.0f}"
                axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=font)
