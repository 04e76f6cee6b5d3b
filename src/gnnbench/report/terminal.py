"""The report as rich prints it. Everything goes in as `Text`, which is never read as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from gnnbench.report.jobs import Problem
from gnnbench.report.ranking import Ranking
from gnnbench.report.settings import printable
from gnnbench.report.table import Table, describe, tabulate

MAX_ROWS = 100  # rich needs over a second for a thousand, and nobody reads them in a terminal
MIN_SETTINGS_WIDTH = 16


def show(rankings: Sequence[Ranking], problems: Sequence[Problem]) -> None:
    console = Console()
    for table in map(tabulate, rankings):
        console.print()
        console.print(_text(console, table.title, "bold"))
        console.print(_grid(console, table), crop=False)
        if (hidden := len(table.rows) - MAX_ROWS) > 0:
            console.print(Text(f"... and {hidden} more. For all of them: report DIR --out report.html"))
        console.print(_text(console, "\n".join(table.notes), "dim"))
    if problems:
        console.print()
        console.print(Text(f"Jobs with no result: {len(problems)}", "bold red"))
        console.print(_text(console, "\n".join(map(describe, problems))), soft_wrap=True)


def say(line: str) -> None:
    console = Console()
    console.print(_text(console, printable(line)), soft_wrap=True)


def _text(console: Console, text: str, style: str = "") -> Text:
    if console.options.ascii_only:
        text = text.replace("±", "+-").encode(console.encoding, "backslashreplace").decode(console.encoding)
    return Text(text, style)


def _grid(console: Console, table: Table) -> Grid:
    ranked = table.rows[:MAX_ROWS]
    lines = [table.header] + [[cell.text for cell in row] for row in ranked + table.baselines]
    settings = table.settings
    widths = [max(_text(console, line[i]).cell_len for line in lines) for i in range(len(table.header))]
    numbers = widths[:1] + widths[settings.stop :]
    spare = console.width - sum(numbers)
    gap = 2 if spare - 2 * len(numbers) >= MIN_SETTINGS_WIDTH else 1
    room = max(MIN_SETTINGS_WIDTH, spare - gap * len(numbers))
    if sum(widths[i] + gap for i in settings) - gap > room:
        # Numbers must never be cut short, so the settings give way: they share one column, and wrap.
        lines = [[line[0], _merged(table, line, ranked=bool(line[0])), *line[settings.stop :]] for line in lines]
        lines[0][1] = "settings" if len(settings) > 1 else table.header[1]
        widths = [numbers[0], room, *numbers[1:]]
        settings = range(1, 2)

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, gap - 1, 0, 0), pad_edge=False)
    grid.width = sum(widths) + gap * (len(widths) - 1)
    for index, (name, width) in enumerate(zip(lines[0], widths, strict=True)):
        side: JustifyMethod = "left" if index in settings else "right"
        grid.add_column(_text(console, name), justify=side, width=width, overflow="fold")
    for line in lines[1:]:
        style = "bold" if line[0] == "1" else "" if line[0] else "italic"
        grid.add_row(*(_text(console, text) for text in line), style=style)
    return grid


def _merged(table: Table, line: list[str], ranked: bool) -> str:
    named = [(table.header[i], line[i]) for i in table.settings if line[i]]
    return " ".join(
        f"{name}={value}" if ranked and name != "model" and len(table.settings) > 1 else value for name, value in named
    )
