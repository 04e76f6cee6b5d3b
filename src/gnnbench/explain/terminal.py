"""Rankings and explanations as tables in the terminal."""

import math
from collections import defaultdict
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from gnnbench.data.files.words import first_few
from gnnbench.explain.effect import Effect
from gnnbench.explain.prediction import Explanation
from gnnbench.explain.ranking import Ranking
from gnnbench.pictures.canvas import shorten

MAX_FALLS = 25
MAX_EFFECTS = 12  # in each table
MAX_LEFT_OUT = 20
CELL_LENGTH = 44
LINE_LENGTH = 1000
USUAL_DECIMALS = 4
MAX_DECIMALS = 10


def print_ranking(ranking: Ranking) -> None:
    decimals = _decimals([ranking.score, *(fall.mean for fall in ranking.falls)])
    table = _table(["without", "kind"], [ranking.measure, "spread", "margin"], ["verdict"])
    for fall in ranking.falls[:MAX_FALLS]:
        numbers = [_number(number, decimals) for number in (fall.mean, fall.spread, fall.margin)]
        table.add_row(shorten(fall.name, CELL_LENGTH), fall.kind, *numbers, fall.verdict)

    names_by_reason = defaultdict(list)
    for name, reason in ranking.left_out.items():
        names_by_reason[reason].append(name)
    left_out = [f"Left out ({reason}): {first_few(names, MAX_LEFT_OUT)}" for reason, names in names_by_reason.items()]
    _print(ranking.title, [(table, len(ranking.falls))], [*left_out, *ranking.notes])


def print_explanation(explanation: Explanation) -> None:
    effects = explanation.of_columns + explanation.of_neighbours
    decimals = _decimals([effect.effect for effect in effects])
    tables = []
    if explanation.of_columns:
        tables.append(_of_effects(explanation.of_columns, "column", "value", decimals))
    if explanation.of_neighbours:
        noun = explanation.of_neighbours[0].kind.removesuffix("s")
        tables.append(_of_effects(explanation.of_neighbours, noun, "training label", decimals))
    meaning = f"An effect is the {explanation.outcome}, less what it would be without that row."
    _print(explanation.title, tables, [meaning, *explanation.notes])


def _of_effects(effects: list[Effect], name: str, value: str, decimals: int) -> tuple[Table, int]:
    shown = effects[:MAX_EFFECTS]
    has_values = any(effect.value for effect in shown)
    table = _table([name, value if has_values else ""], ["effect"], [""])
    for effect in shown:
        direction = "raises it" if effect.effect > 0 else "lowers it" if effect.effect < 0 else "no effect"
        texts = [shorten(text, CELL_LENGTH) for text in (effect.name, effect.value)]
        is_tiny = 0 < abs(effect.effect) < 10**-decimals
        table.add_row(*texts, f"{effect.effect:+.0e}" if is_tiny else f"{effect.effect:+.{decimals}f}", direction)
    return table, len(effects)


def _table(texts: Sequence[str], numbers: Sequence[str], remarks: Sequence[str]) -> Table:
    """From the headings of its columns. In a narrow terminal, only the `texts` are folded."""
    return Table(
        *(Column(heading, overflow="fold") for heading in texts),
        *(Column(heading, justify="right", no_wrap=True) for heading in numbers),
        *(Column(heading, no_wrap=True) for heading in remarks),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )


def _print(title: str, tables: list[tuple[Table, int]], notes: list[str]) -> None:
    """Each table comes with the number of rows that it would have in full."""
    console = Console(markup=False, highlight=False, emoji=False)
    print(f"\n{shorten(title, LINE_LENGTH)}\n")
    for table, num_rows in tables:
        console.print(table)
        if num_rows > table.row_count:
            print(f"and {num_rows - table.row_count:,} more, which --out writes")
        print()
    for note in notes:
        print(shorten(note, LINE_LENGTH))


def _decimals(numbers: list[float]) -> int:
    """Enough for four digits of the largest, or for three if it is tiny."""
    largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0)
    if not largest:
        return USUAL_DECIMALS
    power = math.floor(math.log10(largest))
    return max(3 - power, 0) if power >= 0 else min(max(2 - power, USUAL_DECIMALS), MAX_DECIMALS)


def _number(number: float, decimals: int) -> str:
    return "" if math.isnan(number) else f"{number:.{decimals}f}"
