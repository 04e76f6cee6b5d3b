"""Sort jobs into sets that may be compared, pool the runs of each config, and rank on validation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gnnbench.report.jobs import Job, Outcome
from gnnbench.report.settings import Settings, differing, identity, printable, spell, spell_columns
from gnnbench.report.significance import Comparison, Summary, compare, holm, overlap, summarise
from gnnbench.runs.folder import lower_is_better


@dataclass
class Entry:
    """One config with all its runs."""

    settings: Settings
    runs: list[Outcome]
    val: Summary | None
    test: Summary | None
    rank: int | None = None  # None with no validation score
    versus: Comparison | None = None  # against the leader, with p adjusted

    @property
    def seconds(self) -> float:
        return sum(run.seconds for run in self.runs) / len(self.runs)


@dataclass
class Ranking:
    """Configs that were scored in the same way on the same data, best first."""

    title: str
    job: Job  # any one of them, for what they share
    entries: list[Entry]
    shown: dict[str, list[str]]  # by setting, its value in each entry
    implied: list[str]  # settings that differ too, but only along with the group choices shown
    repeats: int  # runs left out because their config and seed were found again


def rank(jobs: Sequence[Job]) -> list[Ranking]:
    sets = _comparable_sets(jobs)
    return [_ranking(title, members) for title, members in zip(_titles(sets), sets, strict=True)]


def _recipe(job: Job) -> Settings:
    """The settings that decide what is scored."""
    deciding = "split", "task.window", "task.horizon"
    shown_by_the_splits = "split.seed", "split.safeguards"
    return {k: value for k, value in job.settings.items() if k.startswith(deciding) and k not in shown_by_the_splits}


def _comparable_sets(jobs: Sequence[Job]) -> list[list[Job]]:
    sets: dict[tuple[str, ...], list[tuple[dict[int, str], list[Job]]]] = defaultdict(list)
    for job in jobs:
        candidates = sets[job.task, job.metric, job.data, identity(_recipe(job))]
        # One recipe gives one split per seed. If it gave two, something else changed the rows.
        for splits, members in candidates:
            if all(splits.get(run.seed, run.split) == run.split for run in job.runs):
                splits.update((run.seed, run.split) for run in job.runs)
                members.append(job)
                break
        else:
            candidates.append(({run.seed: run.split for run in job.runs}, [job]))
    return [members for candidates in sets.values() for _, members in candidates]


def _titles(sets: list[list[Job]]) -> list[str]:
    """Name each set, adding only what tells it from its namesakes."""
    jobs = [members[0] for members in sets]
    plain = [f"{job.dataset}, {job.task} task, {spell(job.settings.get('split'))} split" for job in jobs]
    titles = []
    for job, title in zip(jobs, plain, strict=True):
        namesakes = [o for o, t in zip(jobs, plain, strict=True) if t == title and o.metric == job.metric]
        recipe = _recipe(job)
        details = [f"{k}={spell(v)}" for k, v in recipe.items() if any(o.settings.get(k) != v for o in namesakes)]
        if any(other.data != job.data for other in namesakes):
            details.append(f"data {job.data[:8]}")
        if sum(other.data == job.data and _recipe(other) == recipe for other in namesakes) > 1:
            details.append(f"split {job.runs[0].split[:8]}")
        titles.append(printable(f"{title} ({', '.join(details)})" if details else title))
    return titles


def _ranking(title: str, jobs: list[Job]) -> Ranking:
    pooled: dict[str, tuple[Settings, dict[int, Outcome]]] = {}
    for job in jobs:
        _, by_seed = pooled.setdefault(identity(job.settings), (job.settings, {}))
        by_seed.update((run.seed, run) for run in job.runs)
    # Sorted by settings first, so that neither test scores nor the order of folders break a tie.
    entries = [_entry(settings, by_seed) for _, (settings, by_seed) in sorted(pooled.items())]
    sign = 1 if lower_is_better(jobs[0].metric) else -1
    entries.sort(key=lambda entry: (0, round(sign * entry.val.mean, 12)) if entry.val else (1, 0))
    for place, entry in enumerate(entries, 1):
        entry.rank = place if entry.val else None
    if entries[0].rank:
        _compare_with_leader(entries[0], entries[1:])

    configs = [entry.settings for entry in entries]
    keys, implied = differing(configs)
    if "model" not in keys and (not keys or entries[0].runs[0].baselines):
        keys.insert(0, "model")  # a row needs a name, and so do the baselines below it
    repeats = sum(len(job.runs) for job in jobs) - sum(len(entry.runs) for entry in entries)
    return Ranking(title, jobs[0], entries, spell_columns(keys, configs), implied, repeats)


def _entry(settings: Settings, by_seed: dict[int, Outcome]) -> Entry:
    runs = [by_seed[seed] for seed in sorted(by_seed)]
    val = summarise([run.val for run in runs], overlap(runs))
    test = summarise([run.test for run in runs], overlap(runs))
    return Entry(settings, runs, val, test)


def _compare_with_leader(leader: Entry, others: list[Entry]) -> None:
    tested = []
    for entry in others:
        entry.versus = compare(entry.runs, leader.runs)
        if entry.versus and entry.versus.p is not None:
            tested.append((entry, entry.versus, entry.versus.p))
    for (entry, versus, _), p in zip(tested, holm([p for _, _, p in tested]), strict=True):
        entry.versus = replace(versus, p=p)


def baselines(ranking: Ranking) -> list[tuple[str, Summary | None, Summary | None]]:
    """Name, validation and test of each baseline. All the entries share them, as they share their windows."""
    found = ranking.entries[0].runs[0].baselines
    return [(printable(name), summarise([val]), summarise([test])) for name, (val, test) in found.items()]
