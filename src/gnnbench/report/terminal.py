"""The report as rich prints it. Everything goes in as `Text`, which is never read as markup."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.console import Console, JustifyMethod
from rich.text import Text

from gnnbench.report.jobs import JobWithoutResult
from gnnbench.report.ranking import Ranking
from gnnbench.report.spelling import printable
from gnnbench.report.table import RankingTable, tabulate

MAX_ROWS = 100  # rich needs over a second for a thousand, and nobody reads them in a terminal
MIN_SETTINGS_WIDTH = 16


def print_report(rankings: Sequence[Ranking], without_result: Sequence[JobWithoutResult]) -> None:
    console = Console()
    for ranking in rankings:
        table = tabulate(ranking)
        console.print()
        console.print(_text(console, table.title, "bold"))
        console.print(_fitted_to_console(console, table), crop=False)
        num_hidden = len(table.rows) - MAX_ROWS
        if num_hidden > 0:
            console.print(Text(f"... and {num_hidden} more. For all of them: report DIR --out report.html"))
        console.print(_text(console, "\n".join(table.notes), "dim"))
    if without_result:
        descriptions = "\n".join(job.description for job in without_result)
        console.print()
        console.print(Text(f"Jobs with no result: {len(without_result)}", "bold red"))
        console.print(_text(console, descriptions), soft_wrap=True)


def print_line(line: str) -> None:
    console = Console()
    console.print(_text(console, printable(line)), soft_wrap=True)


def _text(console: Console, text: str, style: str = "") -> Text:
    """Wrap `text` for rich, with escapes for any characters that the console cannot show."""
    if console.options.ascii_only:
        text = text.replace("±", "+-")
        text = text.encode(console.encoding, "backslashreplace").decode(console.encoding)
    return Text(text, style)


def _fitted_to_console(console: Console, table: RankingTable) -> rich.table.Table:
    """Numbers must never be cut short, so in a narrow console the settings share one column, and wrap."""
    header = table.header
    rows = [[cell.text for cell in row] for row in table.rows[:MAX_ROWS] + table.baseline_rows]
    setting_columns = table.setting_columns
    widths = [_column_width(console, column) for column in zip(header, *rows, strict=True)]

    rank_width = widths[0]
    score_widths = widths[setting_columns.stop :]
    spare_width = console.width - rank_width - sum(score_widths)
    num_gaps = 1 + len(score_widths)
    gap = 2 if spare_width - 2 * num_gaps >= MIN_SETTINGS_WIDTH else 1
    room_for_settings = max(MIN_SETTINGS_WIDTH, spare_width - gap * num_gaps)
    settings_width = _total_width([widths[index] for index in setting_columns], gap)
    if settings_width > room_for_settings:
        heading = "settings" if len(setting_columns) > 1 else header[1]
        header = [header[0], heading, *header[setting_columns.stop :]]
        rows = [[row[0], _settings_in_one_cell(table, row), *row[setting_columns.stop :]] for row in rows]
        widths = [rank_width, room_for_settings, *score_widths]
        setting_columns = range(1, 2)

    grid = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, gap - 1, 0, 0), pad_edge=False)
    grid.width = _total_width(widths, gap)
    for index, (heading, width) in enumerate(zip(header, widths, strict=True)):
        side: JustifyMethod = "left" if index in setting_columns else "right"
        grid.add_column(_text(console, heading), justify=side, width=width, overflow="fold")
    for row in rows:
        cells = [_text(console, text) for text in row]
        grid.add_row(*cells, style=_row_style(rank=row[0]))
    return grid


def _column_width(console: Console, texts: Sequence[str]) -> int:
    return max(_text(console, text).cell_len for text in texts)


def _total_width(widths: list[int], gap: int) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _row_style(rank: str) -> str:
    """The leader is bold. Baselines, which have no rank, are italic."""
    if rank == "1":
        return "bold"
    return "" if rank else "italic"


def _settings_in_one_cell(table: RankingTable, row: list[str]) -> str:
    is_baseline = not row[0]
    words = []
    for index in table.setting_columns:
        name = table.header[index]
        value = row[index]
        if not value:
            continue
        is_clear_alone = is_baseline or name == "model" or len(table.setting_columns) == 1
        words.append(value if is_clear_alone else f"{name}={value}")
    return " ".join(words)
