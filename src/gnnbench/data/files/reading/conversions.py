"""Sheets of workbooks and text in other encodings, written out as UTF-8 so that one reader takes them all."""

import csv
import gzip
import logging
from pathlib import Path

from gnnbench.data.files import limits
from gnnbench.data.files.words import first_few, fold
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)

# Among all the encodings that it knows, the library picks a wrong one for most tables of place names.
USUAL_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


def decode(path: Path, encoding: str | None, copy: Path) -> None:
    """Write a text file again as UTF-8."""
    from charset_normalizer import from_bytes

    raw = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    if encoding is None:
        match = from_bytes(raw, cp_isolation=USUAL_ENCODINGS).best()
        if match is None:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8, or name its encoding in dataset.encoding.")
        encoding = match.encoding
        log.info("%s: not UTF-8, and read as %s (dataset.encoding)", path.name, encoding)
    try:
        copy.write_bytes(raw.decode(encoding).encode())
    except (LookupError, UnicodeError) as error:
        raise UserError(f"{path} cannot be read with dataset.encoding={encoding}: {error}") from None


def export_sheet(path: Path, key: str, sheet: str | None, copy: Path) -> None:
    """Write a workbook's sheet as CSV: the one that is named, or called like `key`, or the only one with cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            by_name = {fold(name): name for name in book.sheet_names}
            if sheet is not None and fold(sheet) not in by_name:
                hint = f"Its sheets are {first_few(book.sheet_names)}.{did_you_mean(sheet, book.sheet_names)}"
                raise UserError(f"{path} has no sheet '{sheet}' (dataset.sheets). {hint}")
            wanted = by_name.get(fold(sheet or key))
            sheets = [book.get_sheet_by_name(name) for name in ([wanted] if wanted else book.sheet_names)]
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook: {error}") from None
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise UserError(f"{path} is empty.")
    if len(filled) > 1:
        raise UserError(
            f"{path} has the sheets {first_few([sheet.name for sheet in filled])}. "
            f"Choose one, as in 'dataset.sheets={{{key}:{filled[0].name}}}'."
        )
    [chosen] = filled
    limits.check(str(path), chosen.height * chosen.width, limits.WORKBOOK_CELLS, "cells")
    log.info("%s: the sheet '%s' is read", path.name, chosen.name)
    with copy.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, quoting=csv.QUOTE_ALL)
        writer.writerows([_as_shown(cell) for cell in row] for row in chosen.to_python())


def _as_shown(cell: object) -> object:
    """A workbook keeps the id 7 as the float 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
