"""Data frames as tables: those of pandas and Polars, and any other that Narwhals knows."""

from typing import TYPE_CHECKING, Any

from gnnbench.data.files import limits
from gnnbench.data.files.reading.table import Table
from gnnbench.errors import UserError

if TYPE_CHECKING:
    import narwhals as nw

KEYS_WITH_ROWS_AS_IDS = ("nodes", "features", "graphs")


class _ArrowStream:
    """DuckDB would read a Polars frame through PyArrow, which Polars does not need."""

    def __init__(self, frame: Any) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def is_frame(data: object) -> bool:
    from narwhals.dependencies import is_into_dataframe, is_polars_lazyframe

    return is_into_dataframe(data) or is_polars_lazyframe(data)


def named_columns(native: Any, key: str) -> dict[str, "nw.Series[Any]"]:
    """Return a frame's columns. Pandas' index comes first, as it does in a CSV file, and may have no name."""
    import narwhals as nw

    try:
        frame = nw.from_native(native)
    except nw.exceptions.DuplicateError as error:
        raise UserError(f"The frame of {key} has two columns of one name. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    columns = {}
    index = nw.maybe_get_index(frame)
    if index is not None:
        only_numbers_rows = index.names == [None] and index.dtype.kind == "i"
        if key in KEYS_WITH_ROWS_AS_IDS or not only_numbers_rows:
            levels = index.to_frame(index=False)
            for name, (_, level) in zip(index.names, levels.items(), strict=True):
                columns["" if name is None else str(name)] = nw.from_native(level, series_only=True)
    # A column that the index was made from takes its place.
    return columns | {str(series.name).strip(): series for series in frame.iter_columns()}


def frame_table(native: Any, key: str) -> Table:
    columns = named_columns(native, key)
    name = f"the frame of {key}"
    limits.check(name, len(columns), limits.COLUMNS, "columns")
    if not columns or not len(next(iter(columns.values()))):
        raise UserError(f"The frame of {key} has no rows of data.")
    has_header = list(columns) != [str(column) for column in range(len(columns))]
    return series_table(name, columns, has_header)


def series_table(name: str, columns: dict[str, "nw.Series[Any]"], has_header: bool = True) -> Table:
    readable = {f"c{number}": _readable(series) for number, series in enumerate(columns.values())}
    frame = side_by_side(readable).to_native()
    source = frame if readable["c0"].implementation.is_pandas() else _ArrowStream(frame)
    return Table.of_object(name, source, list(columns), has_header)


def side_by_side(columns: dict[str, "nw.Series[Any]"]) -> "nw.DataFrame[Any]":
    """Make a frame, row by row. Pandas would align the columns by their indexes."""
    import narwhals as nw

    frames = [nw.maybe_reset_index(series).alias(name).to_frame() for name, series in columns.items()]
    return nw.concat(frames, how="horizontal")


def _readable(series: "nw.Series[Any]") -> "nw.Series[Any]":
    """Convert the types that DuckDB refuses, or would read as something else."""
    import narwhals as nw

    dtype = series.dtype
    if isinstance(dtype, nw.Duration):
        return series.dt.total_milliseconds() / 1000
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:  # DuckDB would give the hour in UTC
        return series.dt.to_string("%Y-%m-%d %H:%M:%S%z")
    is_polars_object = isinstance(dtype, nw.Object) and series.implementation.is_polars()
    if isinstance(dtype, nw.Categorical | nw.Enum):
        return series.cast(nw.String)
    if isinstance(dtype, nw.Unknown) or is_polars_object:  # such as periods and intervals
        cells = ["" if is_gap else str(cell) for cell, is_gap in zip(series.to_list(), series.is_null(), strict=True)]
        return nw.new_series("", cells, nw.String, backend=series.implementation)
    return series
