"""The report as one PNG or PDF figure."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from gnnbench.errors import UserError
from gnnbench.report import plots
from gnnbench.report.curves import MeanCurves, mean_curves
from gnnbench.report.ranking import Ranking
from gnnbench.report.table import ScoreFormat

MAX_RANKINGS = 20
MAX_PANELS = 12
PANELS_PER_ROW = 3
MAX_TITLE_LENGTH = 110
WIDTH_INCHES = 12
ROW_INCHES = 3.8
SPLIT_COLOURS = {"train": "C0", "val": "C1", "test": "C2"}


def figure_file(rankings: Sequence[Ranking], file_format: str) -> bytes:
    """Draw a strip for each ranking: its scores and curves, or for the tutorial a panel per model."""
    if not rankings:
        raise UserError("There is nothing to draw, as no job has a result. Mend or resume the jobs listed.")
    if len(rankings) > MAX_RANKINGS:
        raise UserError(
            f"One figure holds {MAX_RANKINGS} data sets and splits, and these folders have {len(rankings)}. "
            "Give fewer folders, or write an .html page."
        )
    rows_per_strip = [_num_rows(ranking) for ranking in rankings]

    def draw(figure: Figure) -> None:
        strips = figure.subfigures(len(rankings), squeeze=False, height_ratios=rows_per_strip)
        for strip, ranking in zip(strips.flat, rankings, strict=True):
            strip.suptitle(plots.truncate(ranking.title, MAX_TITLE_LENGTH), fontweight="bold")
            if _gets_panel_per_entry(ranking):
                _draw_panel_per_entry(strip, ranking)
            else:
                _draw_scores_and_curves(strip, ranking)

    return plots.render(draw, WIDTH_INCHES, ROW_INCHES * sum(rows_per_strip), file_format)


def _gets_panel_per_entry(ranking: Ranking) -> bool:
    """The tutorial's lesson is in each model's own curves, so it shows them apart, if there are any."""
    is_tutorial = all(entry.config.get("experiment") == "tutorial" for entry in ranking.entries)
    return is_tutorial and any(mean_curves(entry.runs) for entry in ranking.entries[:MAX_PANELS])


def _num_rows(ranking: Ranking) -> int:
    if not _gets_panel_per_entry(ranking):
        return 1
    num_panels = min(len(ranking.entries), MAX_PANELS)
    return math.ceil(num_panels / PANELS_PER_ROW)


def _draw_scores_and_curves(strip: SubFigure, ranking: Ranking) -> None:
    curves = plots.best_curves(ranking)
    if not any(curves):
        plots.draw_scores(strip.subplots(), ranking)
        return
    test_axes, loss_axes, validation_axes = strip.subplots(1, 3)
    plots.draw_scores(test_axes, ranking)
    plots.draw_curves(loss_axes, validation_axes, ranking, curves)


def _draw_panel_per_entry(strip: SubFigure, ranking: Ranking) -> None:
    """Give each entry a panel, with its scores on the left axis and its training loss on the right."""
    score_format = ScoreFormat.of(ranking)
    curves = plots.best_curves(ranking, MAX_PANELS)
    num_panels = len(curves)
    num_columns = min(num_panels, PANELS_PER_ROW)
    panels = strip.subplots(_num_rows(ranking), num_columns, squeeze=False, sharey=True).flatten()
    loss_panels = [axes.twinx() for axes in panels[:num_panels]]
    for unused in panels[num_panels:]:
        unused.remove()

    for index, entry in enumerate(ranking.entries[:num_panels]):
        score_axes = panels[index]
        loss_axes = loss_panels[index]
        _draw_entry_curves(score_axes, loss_axes, curves[index], ranking)
        test_score = score_format.write(entry.test.mean) if entry.test else "-"
        score_axes.set_title(f"{plots.entry_label(ranking, index)}: test {test_score}")
        if index > 0:
            loss_axes.sharey(loss_panels[0])
        starts_row = index % num_columns == 0
        ends_row = index % num_columns == num_columns - 1 or index == num_panels - 1
        score_axes.set_ylabel(score_format.label if starts_row else "")
        loss_axes.set_ylabel("training loss" if ends_row else "")
        loss_axes.tick_params(labelright=ends_row)
        loss_axes.spines["right"].set_visible(True)
        loss_axes.grid(False)

    line_of_label = {line.get_label(): line for axes in strip.axes for line in axes.lines}
    if line_of_label:
        strip.legend(handles=list(line_of_label.values()), loc="outside lower center", ncols=4)


def _draw_entry_curves(score_axes: Axes, loss_axes: Axes, curves: MeanCurves, ranking: Ranking) -> None:
    if not curves:
        plots.mark_as_without_curves(score_axes)
        return
    score_format = ScoreFormat.of(ranking)
    for split, colour in SPLIT_COLOURS.items():
        score = curves.get(f"{ranking.metric}/{split}")
        if score:
            label = f"{split} {score_format.label}"
            plots.draw_mean_curve(score_axes, score, colour=colour, label=label, factor=score_format.factor)
    loss = curves.get("loss/train")
    if loss:
        plots.draw_mean_curve(loss_axes, loss, colour="0.25", label="training loss (right axis)", linestyle="--")
