"""Run published protocols, and print each published figure beside the measured one. Fails on drift.

  python -m gnnbench reproduce                     GCN, SAGE and GAT on Planetoid
  python -m gnnbench reproduce gae grand:cora      one protocol, and one row of another

A command that was stopped goes on where it was when it is typed again.
"""

import math
import statistics
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from scipy.special import stdtrit

from gnnbench.cli.arguments import parser
from gnnbench.config.compose import Composer
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.runs.plan import plan

DEFAULT = ("gcn", "sage", "gat")


def main(arguments: list[str]) -> None:
    args = parser("reproduce", __doc__, overrides=True).parse_intermixed_args(arguments)
    composer, overrides = Composer(args.config_dir), [word for word in args.overrides if "=" in word]
    names = [word for word in args.overrides if "=" not in word] or DEFAULT
    configs = [config for name in names for config in _rows(composer, name, overrides)]
    root, jobs = _stopped_earlier(configs) or plan(configs, sweep=True, title="reproduce")

    from gnnbench.cli.execute import raise_if_failed, see_through

    errors = see_through(root, jobs)
    table = Table(
        "Protocol", "Row", "Published", "Measured, 95%", "Runs", "Time", "", box=box.SIMPLE_HEAD, show_edge=False
    )
    rows = [_compare(job) for job in jobs if job.finished]
    for row in rows:
        table.add_row(*row)
    Console(markup=False).print("", table, "")
    print("\n".join({f"{c['names']['experiment']}: {c['published']['source']}": None for c in configs}))
    print(f"\nSaved in {root}")
    raise_if_failed(errors, len(jobs))
    if drifted := [f"{row[0]}:{row[1]}" for row in rows if row[-1] == "DRIFT"]:
        raise UserError(f"Beyond the tolerance: {', '.join(drifted)}")


def _rows(composer: Composer, name: str, overrides: list[str]) -> list[dict[str, Any]]:
    """A config for each figure of a protocol, or for the one after a colon."""
    experiment, _, row = name.partition(":")
    published = composer.compose([f"experiment={experiment}"]).get("published")
    if not published:
        raise UserError(f"experiment={experiment} has no published figures.")
    if row and row not in published["scores"]:
        raise UserError(
            f"{experiment} has {', '.join(published['scores'])}, but no {row}.{did_you_mean(row, published['scores'])}"
        )
    start = [f"experiment={experiment}", f"runs={published['runs']}", "threads=1"]
    return [
        composer.compose([*start, f"{published['by']}={key}", *overrides])
        for key in ([row] if row else published["scores"])
    ]


def _stopped_earlier(configs: list[dict[str, Any]]) -> tuple[Path, list[JobFolder]] | None:
    """A finished folder is never used again: its figures may be those of other code."""
    for root in sorted(Path(configs[0]["output_dir"]).expanduser().glob("*_reproduce*"), reverse=True):
        jobs = list(find_jobs(root))
        if [job.config() for job in jobs] == configs:
            return None if all(job.finished for job in jobs) else (root, jobs)
    return None


def _compare(job: JobFolder) -> tuple[str, ...]:
    config, result = job.config(), job.result()
    published, row = config["published"], config["names"][config["published"]["by"]]
    scores: list[Any] = [run["test"][result["metric"]] for run in result["runs"]]
    mean, count, figure = 100 * statistics.fmean(scores), len(scores), published["scores"][row]
    margin = (
        f" ± {100 * stdtrit(count - 1, 0.975) * statistics.stdev(scores) / math.sqrt(count):.1f}" if count > 1 else ""
    )
    verdict = "ok" if abs(mean - figure) <= published["tolerance"] else "DRIFT"
    verdict = "above" if verdict == "DRIFT" and mean > figure and published.get("may_exceed") else verdict
    seconds = f"{result['seconds']['train']:.0f} s"
    return config["names"]["experiment"], row, f"{figure:.1f}", f"{mean:.1f}{margin}", str(count), seconds, verdict
