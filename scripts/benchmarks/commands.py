"""Whole commands, from the shell's point of view."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.cells import by_hand
from benchmarks.timing import alone, chosen, header, row

SWEEP = "-m model=gcn,sage,gat optimizer.lr=0.01,0.005 runs=10 trainer.epochs=200 trainer.patience=null"
TRANSFORMS = """normalize standardize constant one_hot_id degree degree_centrality eigenvector_centrality betweenness
closeness clustering pagerank cycle_counts two_hop_edges complete_graph virtual_node"""


def seconds(*line: str, repeat: int = 1, fails: bool = False, **variables: str) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *line], capture_output=True, text=True, env=os.environ | variables)
        times.append(time.perf_counter() - start)
        if bool(done.returncode) != fails:
            raise RuntimeError(f"{line}: {done.stderr}")
    return min(times)


def transform_seconds(name: str) -> float:
    """Negative if it is refused."""
    from gnnbench.config.compose import Composer
    from gnnbench.errors import UserError
    from gnnbench.jobs import build

    config = Composer().compose(["dataset=pubmed", f"transforms=[{name}]"])
    data, start = build.dataset(config), time.perf_counter()
    try:
        config.transform[name].factory()(data)
    except UserError:
        return start - time.perf_counter()
    return time.perf_counter() - start


def main(only: str, device: str) -> None:
    with tempfile.TemporaryDirectory() as out:

        def train(words: str, folder: str = "other", **options: object) -> float:
            return seconds(
                "-m", "gnnbench", f"output_dir={out}/{folder}", f"device={device}", *words.split(), **options
            )

        def compare(name: str, taken: float, other: str, reference: float) -> None:
            row(name, taken, other, reference, taken / reference)

        header("Command", "s", "Beside", "s", "Share")
        both = "importing torch and PyG", seconds("-c", "import torch, torch_geometric", repeat=3)
        if chosen(["start"], only):
            compare("`--help`", train("--help", repeat=3), *both)
            compare("a config error", train("model.dropout=abc", repeat=3, fails=True), *both)
            compare("`model=gat trainer.epochs=200`", train("model=gat trainer.epochs=200", repeat=3), *both)
            compare(
                "the same, first after installing",
                train("model=gat trainer.epochs=200", NUMBA_CACHE_DIR=f"{out}/numba"),
                *both,
            )
            train("", "one")
            compare(
                "`predict` on Cora", seconds("-m", "gnnbench", "predict", f"{out}/one", "--out", f"{out}/p.csv"), *both
            )
            compare("`inspect` on Cora", seconds("-m", "gnnbench", "inspect", f"output_dir={out}"), *both)
        if chosen(["sweep"], only):
            shapes = [(16, "gcn"), (16, "sage"), (64, "gat")]
            loops = sum(20 * 200 * alone(by_hand, "tuned", "Cora", 2, *shape, 200, device).ms / 1e3 for shape in shapes)
            compare("60 runs of 200 epochs", train(SWEEP), "60 `tuned` loops, from one of each model", loops)
        if chosen(["overhead"], only):
            few, many = (train(f"-m trainer.epochs=1 seed=range({jobs})", str(jobs)) for jobs in (4, 200))
            row("each of 200 one-epoch jobs, in ms", 1e3 * (many - few) / 196, "", "", "")
            train(
                "-m dataset=synthetic dataset.num_nodes=100 trainer.epochs=1 optimizer.lr=range(0.01,1.005,0.01) "
                "runs=10",
                "1000",
            )
            torch = seconds("-c", "import torch", repeat=3)
            compare(
                "`report` over 1,000 runs",
                seconds("-m", "gnnbench", "report", f"{out}/1000", repeat=3),
                "importing torch",
                torch,
            )
    if chosen(["transforms"], only):
        print()
        header("Transform on PubMed", "s")
        for name in TRANSFORMS.split():
            taken = alone(transform_seconds, name).ms
            row(name, taken if taken >= 0 else f"refused in {-taken:.2f}")
