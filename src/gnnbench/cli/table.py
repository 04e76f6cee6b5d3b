"""What a training command prints at its end."""

import shlex
import statistics
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.records import Result


def print_job(job: JobFolder, failures: Mapping[JobFolder, str]) -> None:
    if job in failures:
        raise UserError(failures[job])
    print_result(job.result())
    _print_where(job.path)


def print_sweep(root: Path, jobs: Sequence[JobFolder], failures: Mapping[JobFolder, str]) -> None:
    if any(job.finished for job in jobs):
        from gnnbench.report import report

        print()
        report([root])
    _print_where(root)
    raise_if_failed(failures, len(jobs))


def raise_if_failed(failures: Mapping[JobFolder, str], num_jobs: int) -> None:
    if not failures:
        return
    names_by_reason = defaultdict(list)
    for job, reason in failures.items():
        names_by_reason[reason].append(job.path.name)
    lines = [f"{len(failures)} of {num_jobs} jobs failed."]
    for reason, names in names_by_reason.items():
        lines += [f"{', '.join(sorted(names))}:", f"  {reason}"]
    sys.stdout.flush()
    raise UserError("\n".join(lines))


def print_result(result: Result) -> None:
    runs = result["runs"]
    first = runs[0]
    main_metric = result["metric"]
    table = Table("", "train", "val", "test", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for metric in sorted(first["val"], key=lambda name: name != main_metric):
        train = _cell([run["train"].get(metric) for run in runs])
        val = _cell([run["val"].get(metric) for run in runs])
        test = _cell([run["test"].get(metric) for run in runs])
        table.add_row(metric, train, val, test)
    for name, by_split in first.get("baselines", {}).items():
        table.add_row(f"{main_metric} of {name}", *(_cell([scores[main_metric]]) for scores in by_split.values()))

    title = f"{result['model']} on {result['dataset']} ({result['device']}, {result['seconds']['train']:.1f} s)"
    if len(runs) > 1:
        title += f": {len(runs)} runs, mean ± standard deviation"
    elif first["epochs"]:
        title += f": epoch {first['best_epoch']} of {first['epochs']}"
    console = Console(markup=False, highlight=False)
    console.print(f"\n{title}")
    console.print(table)


def _print_where(root: Path) -> None:
    print(f"\nSaved in {root}\nCurves:  tensorboard --logdir {shlex.quote(str(root))}")


def _cell(scores: list[float | None]) -> str:
    defined = [score for score in scores if score is not None]
    if len(defined) < len(scores):
        return "undefined"
    if len(defined) == 1:
        return f"{defined[0]:.4f}"
    return f"{statistics.mean(defined):.4f} ± {statistics.stdev(defined):.4f}"
