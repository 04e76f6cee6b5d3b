"""The YAML file of `dataset.tables`, which names a table for each type of node and of edge."""

from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, ValidationError

from gnnbench.data.settings import PathText
from gnnbench.errors import UserError
from gnnbench.settings import Settings

# A command line turns a name such as 2020 or true into a number or a boolean.
ColumnName = str | int | float | bool
ColumnNames = ColumnName | list[ColumnName]


class TableSettings(Settings):
    """The options are those of `FileSettings`, for this table alone."""

    file: PathText
    header: bool | None = None
    sheet: ColumnName | None = None
    encoding: str | None = None
    split: ColumnName | None = None
    time: ColumnName | None = None
    columns: ColumnNames | None = None
    ignore: ColumnNames | None = None
    categories: ColumnNames | None = None
    numbers: ColumnNames | None = None
    dates: ColumnNames | None = None
    text: ColumnNames | None = None


class NodeTableSettings(TableSettings):
    id: ColumnName | None = None


class EdgeTableSettings(TableSettings):
    types: Annotated[list[str], Field(min_length=2, max_length=2)]  # of the source and of the destination
    source: ColumnName | None = None
    destination: ColumnName | None = None
    weight: ColumnName | None = None
    directed: bool | None = None  # between nodes of one type
    repeated_edges: Literal["sum", "first"] | None = None


def _file_alone(entry: object) -> object:
    return {"file": entry} if isinstance(entry, str) else entry


class Tables(Settings):
    nodes: dict[str, Annotated[NodeTableSettings, BeforeValidator(_file_alone)]] = Field(default_factory=dict)
    edges: Annotated[dict[str, EdgeTableSettings], Field(min_length=1)]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Its files are named from its own folder."""
        try:
            tables = cls.model_validate(yaml.safe_load(path.read_bytes()))
        except OSError as error:
            raise UserError(f"Cannot read {path} (dataset.tables): {error.strerror}.") from error
        except yaml.YAMLError as error:
            raise UserError(f"{path} (dataset.tables) is not valid YAML: {error}") from error
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, own['loc'])) or 'the file'}: {own['msg']}" for own in error.errors()]
            raise UserError(f"{path} (dataset.tables): {'; '.join(faults)}. See docs/types.md.") from error
        return tables.with_absolute_paths(path.parent)

    def with_absolute_paths(self, folder: Path) -> Self:
        sections = {
            section: {
                name: table.model_copy(update={"file": str(folder / Path(table.file).expanduser())})
                for name, table in getattr(self, section).items()
            }
            for section in ("nodes", "edges")
        }
        return self.model_copy(update=sections)
