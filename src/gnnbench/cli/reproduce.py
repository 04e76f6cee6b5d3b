"""Run published protocols, and print each published figure beside the measured one. Fails on drift.

  python -m gnnbench reproduce                     GCN, SAGE and GAT on Planetoid
  python -m gnnbench reproduce gae grand:cora      one protocol, and one row of another

A command that was stopped goes on where it was when it is typed again.
"""

import math
import statistics
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from scipy.special import stdtrit

from gnnbench.cli.arguments import add_overrides, new_parser
from gnnbench.cli.table import raise_if_failed
from gnnbench.config.compose import Composer
from gnnbench.config.job import JobConfig, Published
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.runs.plan import plan_sweep
from gnnbench.tree import Tree

DEFAULT_PROTOCOLS = ("gcn", "sage", "gat")
HEADINGS = ("Protocol", "Row", "Published", "Measured, 95%", "Runs", "Time", "")


class Comparison(NamedTuple):
    protocol: str
    row: str
    published: str
    measured: str
    runs: str
    time: str
    verdict: str


def main(arguments: list[str]) -> None:
    parser = new_parser("reproduce", __doc__)
    add_overrides(parser)
    args = parser.parse_intermixed_args(arguments)
    composer = Composer(ConfigSearch(tuple(args.config_dir)))
    overrides = [word for word in args.overrides if "=" in word]
    protocols = [word for word in args.overrides if "=" not in word] or DEFAULT_PROTOCOLS
    configs = [config for protocol in protocols for config in _configs(composer, protocol, overrides)]
    trees = [config.as_tree() for config in configs]
    root, jobs = _stopped_earlier(trees) or plan_sweep(trees, title="reproduce")

    from gnnbench.cli.execute import Workers, finish_jobs

    failures = finish_jobs(root, jobs, Workers())
    comparisons = [_compare(job) for job in jobs if job.finished]
    table = Table(*HEADINGS, box=box.SIMPLE_HEAD, show_edge=False)
    for comparison in comparisons:
        table.add_row(*comparison)
    Console(markup=False).print("", table, "")
    for source in dict.fromkeys(f"{config.names.experiment}: {_published(config).source}" for config in configs):
        print(source)
    print(f"\nSaved in {root}")
    raise_if_failed(failures, len(jobs))
    drifted = [f"{each.protocol}:{each.row}" for each in comparisons if each.verdict == "DRIFT"]
    if drifted:
        raise UserError(f"Beyond the tolerance: {', '.join(drifted)}")


def _published(config: JobConfig) -> Published:
    if config.published is None:
        raise UserError(f"experiment={config.names.experiment} has no published figures.")
    return config.published


def _configs(composer: Composer, protocol: str, overrides: list[str]) -> list[JobConfig]:
    """A config for each figure of a protocol, or for the one that follows a colon."""
    experiment, _, row = protocol.partition(":")
    published = _published(composer.compose([f"experiment={experiment}"]))
    if row and row not in published.scores:
        hint = did_you_mean(row, published.scores)
        raise UserError(f"{experiment} has {', '.join(published.scores)}, but no {row}.{hint}")
    shared = [f"experiment={experiment}", f"runs={published.runs}", "threads=1"]
    rows = [row] if row else published.scores
    return [composer.compose([*shared, f"{published.by}={name}", *overrides]) for name in rows]


def _stopped_earlier(configs: list[Tree]) -> tuple[Path, list[JobFolder]] | None:
    """The last folder of the same command, unless it has finished: its figures may be those of other code."""
    for root in sorted(Path(configs[0]["output_dir"]).expanduser().glob("*_reproduce*"), reverse=True):
        jobs = list(find_jobs(root))
        if [job.stored_config() for job in jobs] == configs:
            return None if all(job.finished for job in jobs) else (root, jobs)
    return None


def _compare(job: JobFolder) -> Comparison:
    config = JobConfig.of(job)
    published = _published(config)
    row = getattr(config.names, published.by)
    result = job.result()
    scores = [run["test"][result["metric"]] for run in result["runs"]]
    percentages = [math.nan if score is None else 100 * score for score in scores]
    return Comparison(
        protocol=str(config.names.experiment),
        row=row,
        published=f"{published.scores[row]:.1f}",
        measured=_with_interval(percentages),
        runs=str(len(scores)),
        time=f"{result['seconds']['train']:.0f} s",
        verdict=_verdict(statistics.fmean(percentages) - published.scores[row], published),
    )


def _with_interval(values: list[float]) -> str:
    mean = statistics.fmean(values)
    if len(values) == 1 or math.isnan(mean):
        return f"{mean:.1f}"
    margin = stdtrit(len(values) - 1, 0.975) * statistics.stdev(values) / math.sqrt(len(values))
    return f"{mean:.1f} ± {margin:.1f}"


def _verdict(difference: float, published: Published) -> str:
    if abs(difference) <= published.tolerance:
        return "ok"
    if difference > 0 and published.may_exceed:
        return "above"
    return "DRIFT"
