"""The panels of scores and of learning curves, and the style that the figure and the page share."""

import io
import warnings
from collections.abc import Callable

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gnnbench.report.curves import MeanCurve, MeanCurves, mean_curves
from gnnbench.report.ranking import Ranking
from gnnbench.report.spelling import short_names
from gnnbench.report.table import ScoreFormat

MAX_CURVES = 8
MAX_SCORES = 12
MAX_BASELINES = 4
MAX_LABEL_LENGTH = 40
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


def render(draw: Callable[[Figure], None], width: float, height: float, file_format: str) -> bytes:
    """Let `draw` fill a figure, sized in inches, and return the content of its file."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, dpi=150)
    return file.getvalue()


def truncate(text: str, length: int = MAX_LABEL_LENGTH) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def entry_label(ranking: Ranking, index: int) -> str:
    """Write an entry's settings in a few words, such as "gat lr=0.01"."""
    keys = list(ranking.columns)
    words = []
    for key, name in zip(keys, short_names(keys), strict=True):
        value = ranking.columns[key][index]
        if value:
            words.append(value if key == "model" else f"{name}={value}")
    return truncate(" ".join(words))


def _ranked_label(ranking: Ranking, index: int) -> str:
    rank = ranking.entries[index].rank or "-"
    return f"#{rank} {entry_label(ranking, index)}"


def _entry_colour(index: int) -> str:
    return f"C{index}" if index < MAX_CURVES else "black"


def best_curves(ranking: Ranking, count: int = MAX_CURVES) -> list[MeanCurves]:
    """Read the curves of the first `count` entries. An entry with no curves keeps its place, with an empty dict."""
    return [mean_curves(entry.runs) for entry in ranking.entries[:count]]


def draw_mean_curve(
    axes: Axes, curve: MeanCurve, *, colour: str, label: str, factor: int = 1, linestyle: str = "-", zorder: float = 2
) -> None:
    """Draw the mean times `factor` as a line, in a band of one standard deviation."""
    mean = curve.mean * factor
    std = curve.std * factor
    marker = "o" if len(mean) == 1 else ""  # one point makes no line
    axes.plot(
        curve.epochs, mean, color=colour, label=label, linestyle=linestyle, linewidth=1.4, marker=marker, zorder=zorder
    )
    axes.fill_between(curve.epochs, mean - std, mean + std, color=colour, alpha=0.15, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set_xlabel("epoch")


def draw_curves(loss_axes: Axes, score_axes: Axes, ranking: Ranking, curves: list[MeanCurves]) -> None:
    """Draw the training loss and the validation score from `curves`, which are those of the first entries."""
    score_format = ScoreFormat.of(ranking)
    _draw_curve_panel(loss_axes, ranking, curves, "loss/train", factor=1)
    loss_axes.set_title("Training loss")
    _draw_curve_panel(score_axes, ranking, curves, f"{ranking.metric}/val", score_format.factor)
    score_axes.set_title(f"Validation {score_format.label}")


def _draw_curve_panel(axes: Axes, ranking: Ranking, curves: list[MeanCurves], name: str, factor: int) -> None:
    for index, entry_curves in enumerate(curves):
        if name in entry_curves:
            draw_mean_curve(
                axes,
                entry_curves[name],
                colour=_entry_colour(index),
                label=_ranked_label(ranking, index),
                factor=factor,
                zorder=2 - index / 100,  # the leader on top
            )
    if not axes.lines:
        mark_as_without_curves(axes)
        axes.set_yticks([])


def mark_as_without_curves(axes: Axes) -> None:
    """Say that a panel has no curves. Its y ticks stay, since other panels may share them."""
    axes.text(0.5, 0.5, "No learning curves", ha="center", transform=axes.transAxes)
    axes.set_xticks([])
    axes.grid(False)


def draw_scores(axes: Axes, ranking: Ranking) -> None:
    """Draw the test scores with their intervals, in the colours of the curves, and the baselines below them."""
    score_format = ScoreFormat.of(ranking)
    labels = []
    for index, entry in enumerate(ranking.entries[:MAX_SCORES]):
        labels.append(_ranked_label(ranking, index))
        if entry.test is None:
            continue
        colour = _entry_colour(index)
        axes.plot(entry.test.mean * score_format.factor, index, "o", color=colour)
        if entry.test.interval:
            ends = np.array(entry.test.interval) * score_format.factor
            axes.plot(ends, [index, index], color=colour)
    for baseline in ranking.baselines[:MAX_BASELINES]:
        if baseline.test is not None:
            axes.plot(baseline.test * score_format.factor, len(labels), "D", color="black", fillstyle="none")
            labels.append(truncate(baseline.name))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)  # the leader on top
    axes.set_title(f"Test {score_format.label}, 95% CI")
    if len(ranking.entries) > MAX_SCORES:
        axes.set_xlabel(f"best {MAX_SCORES} of {len(ranking.entries)} on validation")
