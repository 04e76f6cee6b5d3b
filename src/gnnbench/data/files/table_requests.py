"""The settings for one of a typed graph's tables: those of the data set, and over them the table's own."""

from dataclasses import replace

from gnnbench.data.file_settings import FileKey
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.table_settings import TableSettings
from gnnbench.errors import UserError


def table_request(whole: Request, key: FileKey, table: TableSettings, saved_as: str | None) -> Request:
    """It reads the table as `dataset.<key>`, with no labels. `saved_as` is its key in a trained model's encoding."""
    options = table.model_dump(exclude_none=True, exclude={"file", "types", "header", "sheet"})
    options |= {key: table.file, "tables": None, "to_predict": None}
    if whole.settings.tables is not None:
        options |= {"edges": table.file, "sheets": None if table.sheet is None else {key: table.sheet}}
    if table.header is not None:
        options |= {"header": key if table.header else None, "no_header": None if table.header else key}

    saved: Encoding = {}
    if whole.saved and saved_as is not None:
        if saved_as not in whole.saved.get("tables", {}):
            raise UserError(f"The model was not trained with a table {saved_as}. Name the tables as they were then.")
        saved = whole.saved["tables"][saved_as]
        name = saved_as.partition(".")[2]
        saved = saved | {"left_out": [own.removeprefix(f"{name}.") for own in whole.saved.get("left_out", [])]}
    needs = replace(whole.needs, labels_on=None)
    return Request(whole.settings.model_copy(update=options), needs, saved, whole.frames)


def target_of(tables: dict[str, Table], whole: Request) -> tuple[str, list[str]]:
    """Return the name of the table that has the target, and its columns there. `author.area` names both."""
    wanted = whole.settings.target_columns
    found = {}
    for name, table in tables.items():
        columns = [column.removeprefix(f"{name}.") for column in wanted]
        if all(table.match([column]) for column in columns):
            found[name] = columns
    if len(found) == 1:
        return next(iter(found.items()))
    level = whole.needs.labels_on
    if found:
        choices = " or ".join(f"dataset.target={name}.{wanted[0]}" for name in found)
        raise UserError(f"Several tables of {level}s have the column '{wanted[0]}'. Give {choices}.")
    columns = [f"{name}.{column}" for name, table in tables.items() for column in table.names[:12]]
    raise UserError(f"No table of {level}s has dataset.target={','.join(wanted)}. There are: {', '.join(columns)}.")
