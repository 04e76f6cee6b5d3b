"""The table that ends a single job."""

import statistics

from rich import box
from rich.console import Console
from rich.table import Table

from gnnbench.runs.folder import Result


def print_result(result: Result) -> None:
    runs = result["runs"]
    first = runs[0]
    about = (
        f"{len(runs)} runs, mean ± standard deviation"
        if len(runs) > 1
        else f"epoch {first['best_epoch']} of {first['epochs']}"
    )
    table = Table("", "train", "val", "test", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for metric in sorted(first["val"], key=lambda name: name != result["metric"]):
        table.add_row(metric, *(_cell([run[split][metric] for run in runs]) for split in ("train", "val", "test")))
    for name, scores in first.get("baselines", {}).items():
        table.add_row(f"{result['metric']} of {name}", *(_cell([part[result["metric"]]]) for part in scores.values()))
    console = Console(markup=False, highlight=False)
    cost = f"{result['device']}, {result['seconds']['train']:.1f} s"
    console.print(f"\n{result['model']} on {result['dataset']} ({cost}): {about}")
    console.print(table)


def _cell(scores: list[float | None]) -> str:
    known = [score for score in scores if score is not None]
    if len(known) < len(scores):
        return "undefined"
    return f"{statistics.mean(known):.4f}" + (f" ± {statistics.stdev(known):.4f}" if len(known) > 1 else "")
