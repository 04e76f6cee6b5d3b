"""Sort jobs into sets that may share a table, because they were scored in the same way on the same items."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gnnbench.report.differences import FlatConfig, identity
from gnnbench.report.jobs import FINGERPRINT_DIGITS, JobScores
from gnnbench.report.spelling import printable, spell

SCORING_PREFIXES = (
    "split",
    "task.look_back",
    "task.clip",
    "task.window",
    "task.horizon",
)  # of the keys that decide what is scored
SHOWN_BY_FINGERPRINTS = ("split.seed", "split.safeguards")  # whatever these change, the splits' fingerprints show


@dataclass
class ComparableJobs:
    jobs: list[JobScores] = field(default_factory=list)
    split_of_seed: dict[int, str] = field(default_factory=dict)

    def has_same_splits(self, job: JobScores) -> bool:
        """Say whether each seed of `job` that these jobs have too gave the same split."""
        shared_runs = [run for run in job.runs if run.seed in self.split_of_seed]
        return all(run.split == self.split_of_seed[run.seed] for run in shared_runs)

    def add(self, job: JobScores) -> None:
        self.jobs.append(job)
        self.split_of_seed.update((run.seed, run.split) for run in job.runs)


def comparable_sets(jobs: Sequence[JobScores]) -> list[list[JobScores]]:
    sets_by_scoring: dict[tuple[str, ...], list[ComparableJobs]] = defaultdict(list)
    for job in jobs:
        scoring = (job.task, job.metric, job.data_fingerprint, identity(_scoring_settings(job)))
        candidates = sets_by_scoring[scoring]
        # The same settings give one split per seed. If they gave two, something else changed the rows.
        match = next((candidate for candidate in candidates if candidate.has_same_splits(job)), None)
        if match is None:
            match = ComparableJobs()
            candidates.append(match)
        match.add(job)
    return [candidate.jobs for candidates in sets_by_scoring.values() for candidate in candidates]


def table_title(job: JobScores, one_of_each_set: Sequence[JobScores]) -> str:
    """Name the set that `job` stands for, with only the details that tell it from other sets of the same name."""
    title = _plain_title(job)
    namesakes = [other for other in one_of_each_set if _plain_title(other) == title and other.metric == job.metric]
    scoring_settings = _scoring_settings(job)
    details = []
    for key, value in scoring_settings.items():
        if any(other.config.get(key) != value for other in namesakes):
            details.append(f"{key}={spell(value)}")
    on_same_data = [other for other in namesakes if other.data_fingerprint == job.data_fingerprint]
    if len(on_same_data) < len(namesakes):
        details.append(f"data {job.data_fingerprint[:FINGERPRINT_DIGITS]}")
    with_same_settings = [other for other in on_same_data if _scoring_settings(other) == scoring_settings]
    if len(with_same_settings) > 1:
        details.append(f"split {job.runs[0].split[:FINGERPRINT_DIGITS]}")
    if details:
        title += f" ({', '.join(details)})"
    return printable(title)


def _plain_title(job: JobScores) -> str:
    target = str(job.config.get("split._target_", "gnnbench."))
    split = spell(job.config.get("split") if target.startswith("gnnbench.") else target)
    return f"{job.dataset}, {job.task} task, {split} split"


def _scoring_settings(job: JobScores) -> FlatConfig:
    prefixes = (*SCORING_PREFIXES, f"own_metric.{job.metric}.")
    return {
        key: value for key, value in job.config.items() if key.startswith(prefixes) and key not in SHOWN_BY_FINGERPRINTS
    }
