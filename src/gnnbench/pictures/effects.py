"""Bars for what a run relies on, and for what moved one prediction."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gnnbench.pictures.canvas import canvas, shorten

MAX_FALLS = 25
MAX_EFFECTS = 12  # in each panel
WIDTH = 8.5  # inches, as are the next two
BAR_HEIGHT = 0.3
FRAME_HEIGHT = 1.5
NAME_LENGTH = 44
VALUE_LENGTH = 26
TITLE_LENGTH = 100

BLUE = "#4c8fc7"
ORANGE = "#e8913a"
GREY = "0.75"
VERDICT_COLOURS = {"helps": BLUE, "hurts": ORANGE, "within noise": GREY}


class FallRow(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def repeats(self) -> np.ndarray: ...
    @property
    def margin(self) -> float: ...
    @property
    def verdict(self) -> str: ...


class EffectRow(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def value(self) -> str: ...
    @property
    def effect(self) -> float: ...


def draw_falls(falls: Sequence[FallRow], title: str, measure: str, path: Path) -> None:
    """The `falls` come with the largest first. `measure` is such as "fall in accuracy"."""
    shown = falls[:MAX_FALLS]
    if len(shown) < len(falls):
        title += f"\nThe first {len(shown)} of {len(falls)} rows"
    means = [fall.repeats.mean() for fall in shown]
    margins = [fall.margin if np.isfinite(fall.margin) else 0 for fall in shown]
    with canvas(path, WIDTH, FRAME_HEIGHT + BAR_HEIGHT * max(len(shown), 2)) as figure:
        axes = figure.subplots()
        colours = [VERDICT_COLOURS.get(fall.verdict, GREY) for fall in shown]
        _draw_bars(axes, [_fall_label(fall) for fall in shown], means, colours)
        axes.errorbar(means, range(len(shown)), xerr=margins, fmt="none", ecolor="0.15", elinewidth=1, capsize=3)
        for row, fall in enumerate(shown):
            axes.plot(fall.repeats, [row] * len(fall.repeats), ".", color="0.15", markersize=4)
        axes.set_xlabel(f"{measure[0].upper()}{measure[1:]} without it")
        figure.suptitle(title)

        verdicts = {fall.verdict for fall in shown}
        key = [
            *(Patch(color=colour, label=name) for name, colour in VERDICT_COLOURS.items() if name in verdicts),
            Line2D([], [], color="0.15", marker=".", linestyle="", label="a repeat"),
            Line2D([], [], color="0.15", linewidth=1, label="margin of error"),
        ]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)


def draw_effects(
    of_columns: Sequence[EffectRow], of_neighbours: Sequence[EffectRow], title: str, outcome: str, path: Path
) -> None:
    """Two panels on one scale. The effects come with the strongest first."""
    are_edges = any(effect.kind in ("edge", "edges") for effect in of_neighbours)
    panels = {"Its columns": of_columns, "Its edges" if are_edges else "Its neighbours": of_neighbours}
    panels = {heading: effects for heading, effects in panels.items() if effects} or {"No columns or neighbours": []}
    sizes = [min(len(effects), MAX_EFFECTS) + 0.4 for effects in panels.values()]
    with canvas(path, WIDTH, FRAME_HEIGHT + BAR_HEIGHT * (sum(sizes) + len(sizes))) as figure:
        all_axes = figure.subplots(len(panels), sharex=True, height_ratios=sizes, squeeze=False)[:, 0]
        for axes, (heading, effects) in zip(all_axes, panels.items(), strict=True):
            shown = effects[:MAX_EFFECTS]
            lengths = [effect.effect for effect in shown]
            colours = [BLUE if length > 0 else ORANGE for length in lengths]
            _draw_bars(axes, [_effect_label(effect) for effect in shown], lengths, colours)
            if len(shown) < len(effects):
                heading += f": the strongest {len(shown)} of {len(effects)} rows"
            axes.set_title(heading, loc="left", fontsize="medium")
        all_axes[-1].set_xlabel(f"Effect on the {shorten(outcome, NAME_LENGTH)}")
        figure.suptitle(shorten(title, TITLE_LENGTH))
        key = [Patch(color=ORANGE, label="lowers it"), Patch(color=BLUE, label="raises it")]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)


def _draw_bars(axes: Axes, labels: list[str], lengths: Sequence[float], colours: list[str]) -> None:
    rows = range(len(labels))
    axes.use_sticky_edges = False
    axes.barh(rows, lengths, color=colours, height=0.7)
    axes.set_yticks(rows, labels)
    axes.set_ylim(len(labels) - 0.3, -0.7)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _fall_label(fall: FallRow) -> str:
    name = shorten(fall.name, NAME_LENGTH)
    if fall.kind == "edges":
        return f"Edges: {name}"
    return name if fall.kind.startswith("node") else f"{name} ({fall.kind})"


def _effect_label(effect: EffectRow) -> str:
    name = shorten(effect.name, NAME_LENGTH)
    value = shorten(effect.value, VALUE_LENGTH)
    if not value:
        return name
    return f"{name}, labelled {value}" if effect.kind == "neighbour" else f"{name} = {value}"
