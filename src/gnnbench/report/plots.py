"""The panels of the figure and of the page."""

import io
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from gnnbench.report.curves import Band, bands
from gnnbench.report.ranking import Ranking, baselines
from gnnbench.report.settings import GROUPS, printable, short_names
from gnnbench.report.table import Scale

MAX_CURVES = 8
MAX_SCORES = 12
MAX_LEVELS = 8  # a numeric setting with more values than this gets a numeric axis
_STYLE = {
    "text.parse_math": False,  # a dollar sign in a user's text is a dollar sign
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
}


def picture(draw: Callable[[Figure], None], width: float, height: float, file_format: str) -> bytes:
    """The file of a figure that `draw` fills, with sizes in inches."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, dpi=150)
    return file.getvalue()


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def label(ranking: Ranking, index: int) -> str:
    """An entry's settings in a few words."""
    words = [
        texts[index] if key == "model" else f"{name}={texts[index]}"
        for name, (key, texts) in zip(short_names(list(ranking.shown)), ranking.shown.items(), strict=True)
        if texts[index]
    ]
    return shorten(" ".join(words), 40)


def _ranked_label(ranking: Ranking, index: int) -> str:
    return f"#{ranking.entries[index].rank or '-'} {label(ranking, index)}"


def draw_band(axes: Axes, band: Band, factor: int, **style: Any) -> None:
    mean, std = band.mean * factor, band.std * factor
    axes.plot(band.epochs, mean, linewidth=1.4, marker="o" if len(mean) == 1 else "", **style)
    axes.fill_between(band.epochs, mean - std, mean + std, color=style["color"], alpha=0.15, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set_xlabel("epoch")


def draw_curves(loss: Axes, score: Axes, ranking: Ranking) -> None:
    """Training loss and validation score of the best configs."""
    scale = Scale.of(ranking)
    for index, entry in enumerate(ranking.entries[:MAX_CURVES]):
        curves = bands(entry.runs)
        for axes, key, factor in (loss, "loss/train", 1), (score, f"{ranking.job.metric}/val", scale.factor):
            if key in curves:
                name, layer = _ranked_label(ranking, index), 2 - index / 100  # the leader on top
                draw_band(axes, curves[key], factor, color=f"C{index}", label=name, zorder=layer)
    for axes, title in (loss, "Training loss"), (score, f"Validation {scale.label}"):
        axes.set_title(title)
        if not axes.lines:
            say_no_curves(axes)


def say_no_curves(axes: Axes) -> None:
    axes.text(0.5, 0.5, "No curves were saved", ha="center", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def draw_scores(axes: Axes, ranking: Ranking) -> None:
    """Test scores with their intervals, in the colours of `draw_curves`."""
    scale = Scale.of(ranking)
    entries = ranking.entries[:MAX_SCORES]
    labels = [_ranked_label(ranking, index) for index in range(len(entries))]
    for index, entry in enumerate(entries):
        colour = f"C{index}" if index < MAX_CURVES else "black"
        if entry.test:
            axes.plot(entry.test.mean * scale.factor, index, "o", color=colour)
            if entry.test.interval:
                axes.plot(np.array(entry.test.interval) * scale.factor, [index, index], color=colour)
    for name, _, test in baselines(ranking)[:4]:
        if test:
            axes.plot(test.mean * scale.factor, len(labels), "D", color="black", fillstyle="none")
            labels.append(shorten(name, 40))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_title(f"Test {scale.label}, 95% CI")
    if len(ranking.entries) > MAX_SCORES:
        axes.set_xlabel(f"best {MAX_SCORES} of {len(ranking.entries)} on validation")


def draw_effect(axes: Axes, ranking: Ranking, key: str) -> None:
    """Each config's validation score against one of its settings."""
    factor = Scale.of(ranking).factor
    levels, values = defaultdict(list), {}
    for entry, text in zip(ranking.entries, ranking.shown[key], strict=True):
        if entry.val and text:
            levels[text].append(entry.val.mean * factor)
            values[text] = entry.settings[key]
    numeric = key not in GROUPS and all(type(value) in (int, float) for value in values.values())
    order = sorted(levels, key=lambda text: values[text] if numeric else text)
    dots: dict[str, Any] = {"color": "C0", "linewidths": 0, "zorder": 3}
    dots |= {"s": 30} if len(ranking.entries) < 50 else {"s": 10, "alpha": 0.4}
    axes.set_xlabel(shorten(printable(key), 40))
    if numeric and len(order) > MAX_LEVELS:
        axes.scatter(*zip(*((values[t], score) for t in order for score in levels[t]), strict=True), **dots)
        low, middle, high = (values[order[i]] for i in (0, len(order) // 2, -1))
        if low > 0 and middle < high / 4:  # bunched at the low end, as when drawn on a log scale
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")  # the default is mathtext, which is off
            axes.xaxis.set_minor_formatter(NullFormatter())
        return
    for place, text in enumerate(order):
        # Spread evenly by the golden ratio: no random state, and no slope from the order of rank.
        offsets = ((np.arange(len(levels[text])) * 0.618 + 0.5) % 1 - 0.5) * 0.3
        axes.scatter(place + offsets, levels[text], **dots)
        axes.hlines(np.mean(levels[text]), place - 0.3, place + 0.3, color="C1", linewidth=1.5, zorder=4)
    crowded = sum(map(len, order)) > 30
    names = [shorten(text, 24) for text in order]
    axes.set_xticks(range(len(order)), names, rotation=40 * crowded, ha="right" if crowded else "center")
