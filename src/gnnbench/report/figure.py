"""The report as one PNG or PDF figure."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure, SubFigure

from gnnbench.errors import UserError
from gnnbench.report import plots
from gnnbench.report.curves import bands
from gnnbench.report.ranking import Ranking
from gnnbench.report.table import Scale

MAX_RANKINGS = 20
MAX_PANELS = 12
COLUMNS = 3


def figure(rankings: Sequence[Ranking], file_format: str) -> bytes:
    """A strip for each ranking: its scores and curves, or for the tutorial a panel per model."""
    if not rankings:
        raise UserError("There is nothing to draw, as no job has a result. Mend or resume the jobs listed.")
    if len(rankings) > MAX_RANKINGS:
        raise UserError(
            f"One figure holds {MAX_RANKINGS} data sets and splits, and these folders have {len(rankings)}. "
            "Give fewer folders, or write an .html page."
        )
    rows = [_panel_rows(ranking) if _is_tutorial(ranking) else 1 for ranking in rankings]

    def draw(whole: Figure) -> None:
        strips = whole.subfigures(len(rankings), squeeze=False, height_ratios=rows)
        for strip, ranking in zip(strips.flat, rankings, strict=True):
            strip.suptitle(plots.shorten(ranking.title, 110), fontweight="bold")
            if _is_tutorial(ranking):
                _draw_tutorial(strip, ranking)
            else:
                scores, loss, score = strip.subplots(1, 3)
                plots.draw_scores(scores, ranking)
                plots.draw_curves(loss, score, ranking)

    return plots.picture(draw, 12, 3.8 * sum(rows), file_format)


def _is_tutorial(ranking: Ranking) -> bool:
    return all(entry.settings.get("experiment") == "tutorial" for entry in ranking.entries)


def _panel_rows(ranking: Ranking) -> int:
    return math.ceil(min(len(ranking.entries), MAX_PANELS) / COLUMNS)


def _draw_tutorial(strip: SubFigure, ranking: Ranking) -> None:
    scale = Scale.of(ranking)
    entries = ranking.entries[:MAX_PANELS]
    columns = min(len(entries), COLUMNS)
    panels = strip.subplots(_panel_rows(ranking), columns, squeeze=False, sharey=True).flatten()
    losses = [axes.twinx() for axes in panels[: len(entries)]]
    for axes in panels[len(entries) :]:
        axes.remove()
    for index, (entry, axes, loss) in enumerate(zip(entries, panels, losses, strict=False)):
        curves = bands(entry.runs)
        for colour, split in enumerate(("train", "val", "test")):
            if band := curves.get(f"{ranking.job.metric}/{split}"):
                name = f"{split} {scale.label}"
                plots.draw_band(axes, band, scale.factor, color=f"C{colour}", label=name)
        if band := curves.get("loss/train"):
            plots.draw_band(loss, band, 1, color="0.25", linestyle="--", label="training loss (right axis)")
        if not curves:
            plots.say_no_curves(axes)
        axes.set_title(f"{plots.label(ranking, index)}: test {scale.mean(entry.test).text}")
        if index:
            loss.sharey(losses[0])
        last = index % columns == columns - 1 or index == len(entries) - 1
        axes.set_ylabel("" if index % columns else scale.label)
        loss.set_ylabel("training loss" if last else "")
        loss.tick_params(labelright=last)
        loss.spines["right"].set_visible(True)
        loss.grid(False)
    if lines := {line.get_label(): line for axes in strip.axes for line in axes.lines}:
        strip.legend(handles=list(lines.values()), loc="outside lower center", ncols=4)
