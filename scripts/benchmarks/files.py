"""Times `dataset=files` on a large pair of CSV files, beside DuckDB reading them into NumPy arrays."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from gnnbench.data.files import read_files
from gnnbench.data.files.cells import connect
from gnnbench.data.settings import FileSettings

NODES, COLUMNS, EDGES = 1_000_000, 32, 10_000_000


def generate(folder: Path) -> None:
    """Ids have gaps and come in no order, as a user's do."""

    def id_of(number: str) -> str:
        return f"({number}) * 7919 % 10000019"

    numbers = ", ".join(f"round(random() * 10 - 5, 4) AS f{i}" for i in range(COLUMNS))
    topic = "'topic ' || hash(range) % 7 AS topic"
    source, target = (id_of(f"hash(range + {offset}) % {NODES}") for offset in (0, EDGES))
    with connect() as db:
        nodes = db.sql(f"SELECT {id_of('range')} AS id, {numbers}, {topic} FROM range({NODES})")
        nodes.write_csv(str(folder / "nodes.csv"))
        edges = db.sql(f"SELECT {source} AS source, {target} AS target FROM range({EDGES})")
        edges.write_csv(str(folder / "edges.csv"))


def duckdb_alone(folder: Path) -> object:
    db = connect()
    files = [str(folder / name) for name in ("nodes.csv", "edges.csv")]
    return [db.execute("FROM read_csv(?)", [file]).fetchnumpy() for file in files]


def gnnbench(folder: Path) -> object:
    return read_files(FileSettings(edges=folder / "edges.csv", nodes=folder / "nodes.csv", target="topic"))


def measure(job: Callable[[Path], object], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak memory of the process in GB."""
    start = time.perf_counter()
    job(folder)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for job in (generate, *[duckdb_alone, gnnbench] * 3):
            # A process each, so that one job's peak memory is not another's.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results.append(pool.submit(measure, job, Path(folder)).result())
    alone, ours = min(results[1::2]), min(results[2::2])
    print(f"{NODES:,} nodes with {COLUMNS} number columns, {EDGES:,} edges")
    print(f"DuckDB alone   {alone[0]:5.1f} s  {alone[1]:.1f} GB")
    print(f"dataset=files  {ours[0]:5.1f} s  {ours[1]:.1f} GB  {ours[0] / alone[0]:.1f}x the time")
