"""Pool the runs of each config, rank the configs on validation, and compare each with the leader on test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gnnbench.report.comparable import comparable_sets, table_title
from gnnbench.report.differences import FlatConfig, differing_keys, identity, setting_columns
from gnnbench.report.jobs import BaselineScores, JobScores, RunScores
from gnnbench.report.significance import Comparison, MeanScore, compare, holm, mean_score, overlap
from gnnbench.report.spelling import printable

TIE_DECIMALS = 12  # means that agree this far differ only by rounding


@dataclass
class Entry:
    """One config with all its runs: a row of the table."""

    config: FlatConfig
    runs: list[RunScores]
    val: MeanScore | None
    test: MeanScore | None
    rank: int | None = None  # None with no validation score
    versus_leader: Comparison | None = None  # with p adjusted for the other comparisons

    @property
    def seconds_per_run(self) -> float:
        return sum(run.seconds for run in self.runs) / len(self.runs)


@dataclass
class Ranking:
    """Configs that were scored in the same way on the same data, best first."""

    title: str
    dataset: str
    task: str
    metric: str
    lower_is_better: bool
    is_own_metric: bool  # so its range is unknown
    entries: list[Entry]
    columns: dict[str, list[str]]  # for each setting that is shown, its value in each entry
    implied_keys: list[str]  # settings that differ too, but only along with a group choice or the release
    baselines: list[BaselineScores]
    num_repeats: int  # runs left out because their config and seed were found again


def rank(jobs: Sequence[JobScores]) -> list[Ranking]:
    """Return a ranking for each set of jobs that may be compared."""
    sets = comparable_sets(jobs)
    one_of_each_set = [members[0] for members in sets]
    return [_ranking(table_title(members[0], one_of_each_set), members) for members in sets]


def _ranking(title: str, jobs: list[JobScores]) -> Ranking:
    first_job = jobs[0]
    entries = _ranked(_pooled(jobs), first_job.lower_is_better)
    leader, *others = entries
    if leader.rank:
        _compare_with_leader(leader, others)
    baselines = _mean_baselines(entries)

    configs = [entry.config for entry in entries]
    shown_keys, implied_keys = differing_keys(configs)
    needs_name_column = not shown_keys or bool(baselines)
    if needs_name_column and "model" not in shown_keys:
        shown_keys.insert(0, "model")

    num_found = sum(len(job.runs) for job in jobs)
    num_counted = sum(len(entry.runs) for entry in entries)
    return Ranking(
        title=title,
        dataset=first_job.dataset,
        task=first_job.task,
        metric=first_job.metric,
        lower_is_better=first_job.lower_is_better,
        is_own_metric=f"own_metric.{first_job.metric}._target_" in first_job.config,
        entries=entries,
        columns=setting_columns(shown_keys, configs),
        implied_keys=implied_keys,
        baselines=baselines,
        num_repeats=num_found - num_counted,
    )


def _mean_baselines(entries: list[Entry]) -> list[BaselineScores]:
    """Average each baseline over the runs of the best entry that has baselines, and so over that entry's splits."""
    runs = next((entry.runs for entry in entries if all(run.baselines for run in entry.runs)), [])
    by_name = defaultdict(list)
    for run in runs:
        for baseline in run.baselines:
            by_name[baseline.name].append(baseline)

    def mean(scores: list[float | None]) -> float | None:
        average = mean_score(scores)
        return average.mean if average else None

    return [
        BaselineScores(printable(name), mean([own.val for own in scores]), mean([own.test for own in scores]))
        for name, scores in by_name.items()
        if len(scores) == len(runs)
    ]


def _pooled(jobs: list[JobScores]) -> list[Entry]:
    """Return an entry for each config, sorted by config so that neither test scores nor folder names break a tie."""
    jobs_by_config = defaultdict(list)
    for job in jobs:
        jobs_by_config[identity(job.config)].append(job)
    return [_entry(jobs_by_config[config]) for config in sorted(jobs_by_config)]


def _entry(jobs: list[JobScores]) -> Entry:
    """Pool jobs that have the same config. Of two runs with one seed, the last one counts."""
    run_of_seed = {run.seed: run for job in jobs for run in job.runs}
    runs = [run_of_seed[seed] for seed in sorted(run_of_seed)]
    val = mean_score([run.val for run in runs], overlap(runs))
    test = mean_score([run.test for run in runs], overlap(runs))
    return Entry(jobs[0].config, runs, val, test)


def _ranked(entries: list[Entry], lower_is_better: bool) -> list[Entry]:
    """Sort by validation score, best first, and set the ranks. Entries with no such score come last, unranked."""

    def validation_score(entry: Entry) -> float:
        assert entry.val is not None
        return round(entry.val.mean, TIE_DECIMALS)

    scored = [entry for entry in entries if entry.val]
    unscored = [entry for entry in entries if not entry.val]
    scored.sort(key=validation_score, reverse=not lower_is_better)
    for place, entry in enumerate(scored, start=1):
        entry.rank = place
    return scored + unscored


def _compare_with_leader(leader: Entry, others: list[Entry]) -> None:
    """Set `versus_leader` in each of `others`, with Holm's correction over those that could be tested."""
    tested = []
    p_values = []
    for entry in others:
        comparison = compare(entry.runs, leader.runs)
        entry.versus_leader = comparison
        if comparison and comparison.p is not None:
            tested.append((entry, comparison))
            p_values.append(comparison.p)
    for (entry, comparison), adjusted_p in zip(tested, holm(p_values), strict=True):
        entry.versus_leader = replace(comparison, p=adjusted_p)
