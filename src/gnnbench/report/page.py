"""The report as one HTML page that needs no other file."""

import base64
import math
from collections.abc import Callable, Sequence
from importlib.resources import files

import jinja2
from matplotlib.figure import Figure

from gnnbench.report import plots
from gnnbench.report.effects import draw_effect
from gnnbench.report.jobs import JobWithoutResult
from gnnbench.report.ranking import Ranking
from gnnbench.report.spelling import printable, spell
from gnnbench.report.table import ScoreFormat, tabulate

WIDTH_INCHES = 11
CURVES_INCHES = 3.4
EFFECTS_ROW_INCHES = 3
EFFECTS_PER_ROW = 3


def html_page(rankings: Sequence[Ranking], without_result: Sequence[JobWithoutResult]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(printable=printable, spell=spell)
    source = files(__package__).joinpath("page.html").read_text("utf-8")
    template = environment.from_string(source)
    sections = [
        {
            "ranking": ranking,
            "table": tabulate(ranking),
            "curves": _curves_image(ranking),
            "effects": _effects_image(ranking),
        }
        for ranking in rankings
    ]
    return template.render(sections=sections, without_result=without_result, max_curves=plots.MAX_CURVES)


def _curves_image(ranking: Ranking) -> str | None:
    """Draw the learning curves of the best configs, if any of them has curves."""
    curves = plots.best_curves(ranking)
    if not any(curves):
        return None

    def draw(figure: Figure) -> None:
        loss_axes, score_axes = figure.subplots(1, 2)
        plots.draw_curves(loss_axes, score_axes, ranking, curves)
        lines = score_axes.lines or loss_axes.lines
        if lines:
            figure.legend(handles=list(lines), loc="outside right center")

    return _data_url(draw, CURVES_INCHES)


def _effects_image(ranking: Ranking) -> str | None:
    """Draw a panel for each setting that has several values, if there are any and the configs have scores."""
    keys = [key for key, texts in ranking.columns.items() if len(set(texts) - {""}) > 1]
    if not keys or not ranking.entries[0].val:
        return None
    num_columns = min(len(keys), EFFECTS_PER_ROW)
    num_rows = math.ceil(len(keys) / num_columns)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(num_rows, num_columns, squeeze=False, sharey=True)
        for axes, key in zip(panels.flat, keys, strict=False):
            draw_effect(axes, ranking, key)
        for axes in panels[:, 0]:
            axes.set_ylabel(f"validation {ScoreFormat.of(ranking).label}")
        for unused in panels.flatten()[len(keys) :]:
            unused.remove()

    return _data_url(draw, EFFECTS_ROW_INCHES * num_rows)


def _data_url(draw: Callable[[Figure], None], height: float) -> str:
    """Return the figure that `draw` fills, as a URL that holds the whole image."""
    svg = plots.render(draw, WIDTH_INCHES, height, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
