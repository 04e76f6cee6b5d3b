"""The panel that shows how the validation score depends on one setting."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter
from numpy.typing import ArrayLike

from gnnbench.report.differences import GROUPS
from gnnbench.report.plots import truncate
from gnnbench.report.ranking import Ranking
from gnnbench.report.spelling import printable
from gnnbench.report.table import ScoreFormat, as_number

MAX_LEVELS = 8  # a numeric setting with more values than this gets a numeric axis
MANY_DOTS = 50  # from here on they are small and translucent
MAX_UPRIGHT_CHARACTERS = 30  # in all the tick labels of a panel
GOLDEN_RATIO_STEP = 0.618

ScoresByLevel = dict[str, list[float]]  # a level is one value of the setting, as the table writes it


def draw_effect(axes: Axes, ranking: Ranking, key: str) -> None:
    """Draw each config's validation score against its value of `key`."""
    factor = ScoreFormat.of(ranking).factor
    scores: ScoresByLevel = defaultdict(list)
    number_of_level: dict[str, float] = {}
    for entry, level in zip(ranking.entries, ranking.columns[key], strict=True):
        if entry.val and level:
            scores[level].append(entry.val.mean * factor)
            number = as_number(entry.config[key])
            if number is not None:
                number_of_level[level] = number

    is_numeric = key not in GROUPS and len(number_of_level) == len(scores)
    levels = sorted(scores, key=lambda level: number_of_level[level] if is_numeric else level)
    has_many_dots = len(ranking.entries) >= MANY_DOTS
    axes.set_xlabel(truncate(printable(key)))
    if is_numeric and len(levels) > MAX_LEVELS:
        scores_by_number = {number_of_level[level]: scores[level] for level in levels}
        _draw_on_numeric_axis(axes, scores_by_number, has_many_dots)
    else:
        _draw_side_by_side(axes, {level: scores[level] for level in levels}, has_many_dots)


def _draw_on_numeric_axis(axes: Axes, scores_by_number: dict[float, list[float]], has_many_dots: bool) -> None:
    x = []
    y = []
    for number, scores in scores_by_number.items():
        x += [number] * len(scores)
        y += scores
    _draw_dots(axes, x, y, has_many_dots)
    numbers = sorted(scores_by_number)
    median = numbers[len(numbers) // 2]
    looks_log_uniform = numbers[0] > 0 and median < numbers[-1] / 4
    if looks_log_uniform:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")  # the default is mathtext, which is off
        axes.xaxis.set_minor_formatter(NullFormatter())


def _draw_side_by_side(axes: Axes, scores_by_level: ScoresByLevel, has_many_dots: bool) -> None:
    """Draw a column of dots for each level, with a bar at their mean."""
    for place, scores in enumerate(scores_by_level.values()):
        _draw_dots(axes, place + _jitter(len(scores)), scores, has_many_dots)
        axes.hlines(np.mean(scores), place - 0.3, place + 0.3, color="C1", linewidth=1.5, zorder=4)
    ticks = range(len(scores_by_level))
    labels = [truncate(level, 24) for level in scores_by_level]
    if sum(map(len, scores_by_level)) > MAX_UPRIGHT_CHARACTERS:
        axes.set_xticks(ticks, labels, rotation=40, ha="right")
    else:
        axes.set_xticks(ticks, labels)


def _jitter(count: int) -> np.ndarray:
    """Return offsets around zero. Steps of the golden ratio need no random state, and give ranked dots no slope."""
    fractions = (np.arange(count) * GOLDEN_RATIO_STEP + 0.5) % 1
    return (fractions - 0.5) * 0.3


def _draw_dots(axes: Axes, x: ArrayLike, y: ArrayLike, has_many_dots: bool) -> None:
    area = 10 if has_many_dots else 30
    opacity = 0.4 if has_many_dots else None
    axes.scatter(x, y, s=area, alpha=opacity, color="C0", linewidths=0, zorder=3)
