"""The report as one HTML page that needs no other file."""

import base64
import math
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from matplotlib.figure import Figure

from gnnbench.report import plots
from gnnbench.report.jobs import Problem
from gnnbench.report.ranking import Ranking
from gnnbench.report.settings import printable, spell
from gnnbench.report.table import Scale, tabulate

WIDTH = 11  # inches
EFFECTS_PER_ROW = 3


def page(rankings: Sequence[Ranking], problems: Sequence[Problem]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(printable=printable, spell=spell)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    sections = [
        {
            "ranking": ranking,
            "table": tabulate(ranking),
            "curves": _curves(ranking),
            "effects": _effects(ranking),
        }
        for ranking in rankings
    ]
    return template.render(sections=sections, problems=problems, max_curves=plots.MAX_CURVES)


def _address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _curves(ranking: Ranking) -> str:
    def draw(figure: Figure) -> None:
        loss, score = figure.subplots(1, 2)
        plots.draw_curves(loss, score, ranking)
        if lines := score.lines or loss.lines:
            figure.legend(handles=list(lines), loc="outside right center")

    return _address(plots.picture(draw, WIDTH, 3.4, "svg"))


def _effects(ranking: Ranking) -> str | None:
    keys = [key for key, texts in ranking.shown.items() if len(set(texts) - {""}) > 1]
    if not keys or not ranking.entries[0].val:
        return None
    rows = math.ceil(len(keys) / EFFECTS_PER_ROW)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(rows, min(len(keys), EFFECTS_PER_ROW), squeeze=False, sharey=True)
        for axes, key in zip(panels.flat, keys, strict=False):
            plots.draw_effect(axes, ranking, key)
        for axes in panels[:, 0]:
            axes.set_ylabel(f"validation {Scale.of(ranking).label}")
        for axes in panels.flatten()[len(keys) :]:
            axes.remove()

    return _address(plots.picture(draw, WIDTH, 3 * rows, "svg"))
