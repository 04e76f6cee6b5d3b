"""Times `dataset=files` on large pairs of CSV files, beside DuckDB reading them into NumPy arrays."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import header, row

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files
from gnnbench.data.files.reading.cells import connect

MILLION = 1_000_000


class Case(NamedTuple):
    nodes: int
    edges: int
    id_prefix: str
    columns: list[str]  # SQL for each feature


def numbers(count: int) -> list[str]:
    return ["round(random() * 10 - 5, 4)"] * count


def letters(salt: int) -> str:
    return " || ".join(f"chr(97 + (hash(range, {salt}, {place}) % 26)::INT)" for place in range(3))


MIXED = [
    "'$' || format('{:,.2f}', random() * 1e5)",
    "DATE '2020-01-01' + (random() * 900)::INT",
    "'shop ' || hash(range) % 5000",
    f"{letters(1)} || ' ' || {letters(2)} || 'son'",
]
CASES = {
    "1M nodes, 32 numbers, 10M edges": Case(MILLION, 10 * MILLION, "", numbers(32)),
    "the same with text ids": Case(MILLION, 10 * MILLION, "user_", numbers(32)),
    "1M nodes, 2 numbers, 1M edges": Case(MILLION, MILLION, "", numbers(2)),
    "likewise with text ids": Case(MILLION, MILLION, "user_", numbers(2)),
    "1M nodes: money, date, category, name": Case(MILLION, MILLION, "", MIXED),
    "100 nodes, 5,000 numbers": Case(100, 300, "", numbers(5000)),
    "2,000 nodes, 5,000 numbers": Case(2000, 6000, "", numbers(5000)),
}


def generate(folder: Path, case: Case) -> None:
    """Ids have gaps and come in no order, as a user's do."""

    def id_of(number: str) -> str:
        return f"'{case.id_prefix}' || ({number}) * 7919 % 10000019"

    features = ", ".join(f"{column} AS f{number}" for number, column in enumerate(case.columns))
    topic = "'topic ' || hash(range, 0) % 7 AS topic"
    source, target = (id_of(f"hash(range + {offset}) % {case.nodes}") for offset in (0, case.edges))
    with connect() as db:
        nodes = db.sql(f"SELECT {id_of('range')} AS id, {features}, {topic} FROM range({case.nodes})")
        nodes.write_csv(str(folder / "nodes.csv"))
        edges = db.sql(f"SELECT {source} AS source, {target} AS target FROM range({case.edges})")
        edges.write_csv(str(folder / "edges.csv"))


def duckdb_alone(folder: Path) -> object:
    db = connect()
    files = [str(folder / name) for name in ("nodes.csv", "edges.csv")]
    return [db.execute("FROM read_csv(?)", [file]).fetchnumpy() for file in files]


def gnnbench(folder: Path) -> object:
    return read_files(FileSettings(edges=folder / "edges.csv", nodes=folder / "nodes.csv", target="topic"))


def measure(job: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory of the process in GB."""
    connect().execute("SELECT ?, 'a'", [1]).fetchnumpy()  # DuckDB imports pandas at its first query, if it is installed
    start = time.perf_counter()
    job(*arguments)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def alone(job: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """In a process of its own, so that one job's peak memory is not another's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, job, *arguments).result()


def main() -> None:
    header("Files", "DuckDB s", "gnnbench s", "Ratio", "GB")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            alone(generate, folder, case)
            rounds = [(alone(duckdb_alone, folder), alone(gnnbench, folder)) for _ in range(2)]
        (theirs, _), (ours, memory) = map(min, zip(*rounds, strict=True))
        row(name, theirs, ours, ours / theirs, memory)
