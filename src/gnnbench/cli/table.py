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
from gnnbench.runs.records import Result, RunRecord
from gnnbench.runs.verdict import verdict_of

LARGE_SCORE = 1000  # from here on, decimals say nothing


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
        _print_verdicts(root)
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
    table = _table("", "train", "val", "test")
    for metric in sorted(first["val"], key=lambda name: name != main_metric):
        train = _cell([run["train"].get(metric) for run in runs])
        val = _cell([run["val"].get(metric) for run in runs])
        test = _cell([run["test"].get(metric) for run in runs])
        table.add_row(metric, train, val, test)

    title = f"{result['model']} on {result['dataset']} ({result['device']}, {result['seconds']['train']:.1f} s)"
    if len(runs) > 1:
        title += f": {len(runs)} runs, mean ± standard deviation"
    elif first["epochs"]:
        title += f": epoch {first['best_epoch']} of {first['epochs']}"
    console = Console(markup=False, highlight=False)
    console.print(f"\n{title}")
    console.print(table)
    for others in (_members_table(runs, main_metric), _baselines_table(runs, main_metric)):
        if others.rows:
            console.print()
            console.print(others)
    if "verdict" in result:
        console.print(f"\n{result['verdict']['text']}", soft_wrap=not console.is_terminal)


def _members_table(runs: list[RunRecord], metric: str) -> Table:
    table = _table(f"{metric} of the members", "val", "test", "weight")
    for name in _in_every_run([run.get("members", {}) for run in runs]):
        members = [run["members"][name] for run in runs]
        val = _cell([member["val"].get(metric) for member in members])
        test = _cell([member["test"].get(metric) for member in members])
        table.add_row(name, val, test, f"{statistics.mean(member['weight'] for member in members):.0%}")
    return table


def _baselines_table(runs: list[RunRecord], metric: str) -> Table:
    table = _table(f"{metric} of the baselines", "val", "test")
    for name in _in_every_run([run.get("baselines", {}) for run in runs]):
        val = _cell([run["baselines"][name]["val"].get(metric) for run in runs])
        test = _cell([run["baselines"][name]["test"].get(metric) for run in runs])
        table.add_row(name, val, test)
    return table


def _in_every_run(by_run: Sequence[Mapping[str, object]]) -> list[str]:
    return [name for name in by_run[0] if all(name in names for names in by_run)]


def _table(*headings: str) -> Table:
    return Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _print_verdicts(root: Path) -> None:
    """One for each of the sweep's tables, on its leader. That may pool the runs of several jobs."""
    from gnnbench.report.jobs import read_jobs
    from gnnbench.report.ranking import rank

    rankings = rank(read_jobs([root])[0])
    for ranking in rankings:
        leader = ranking.entries[0].runs
        records = [record for run in leader for record in run.folder.result()["runs"] if record["seed"] == run.seed]
        if verdict := verdict_of(records, leader[0].folder.result()):
            where = f" ({ranking.title})" if len(rankings) > 1 else ""
            print(f"\nThe first row{where}: {verdict['text']}")


def _print_where(root: Path) -> None:
    print(f"\nSaved in {root}\nCurves:  tensorboard --logdir {shlex.quote(str(root))}")


def _cell(scores: list[float | None]) -> str:
    defined = [score for score in scores if score is not None]
    if len(defined) < len(scores):
        return "undefined"
    mean = statistics.mean(defined)
    style = ",.0f" if abs(mean) >= LARGE_SCORE else ".4f"
    if len(defined) == 1:
        return f"{mean:{style}}"
    return f"{mean:{style}} ± {statistics.stdev(defined):{style}}"
