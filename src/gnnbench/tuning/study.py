"""A study: rounds of trials, each a job in the study's folder, and then the winner on fresh seeds."""

import sqlite3
import statistics
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import optuna
from optuna.trial import TrialState

from gnnbench.atomic import write_text
from gnnbench.config.compose import Composer, environment_hidden
from gnnbench.config.overrides import parse
from gnnbench.errors import UserError
from gnnbench.jobs.trust import admit
from gnnbench.runs.folder import JobFolder, damaged, lower_is_better, read_json
from gnnbench.runs.migrations import FORMAT, with_rules_of_format_1
from gnnbench.runs.plan import add_job, job_name
from gnnbench.tuning.experiment import experiment_file
from gnnbench.tuning.pruning import bars
from gnnbench.tuning.space import draw

Finish = Callable[[Sequence[JobFolder]], dict[JobFolder, str]]


def _open_storage(path: Path) -> optuna.storages.RDBStorage:
    try:
        with closing(sqlite3.connect(path)) as database:
            is_whole = database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        raise damaged(path) from error
    if not is_whole:
        raise damaged(path)
    # The path is not put into the URL, where characters such as ? and % have a meaning.
    return optuna.storages.RDBStorage("sqlite://", engine_kwargs={"creator": lambda: sqlite3.connect(path)})


class Study:
    """Every step can be taken twice, so running a study again resumes it."""

    def __init__(self, root: Path, trust: bool) -> None:
        asked = read_json(root / "study.json")
        self.root, self.trust = root, trust
        self.format = asked.get("format", 1)
        if self.format > FORMAT:
            raise UserError(f"{root} was written by a newer gnnbench. Upgrade to open it.")
        config_dirs = [Path(folder) for folder in asked["config_dirs"]]
        if not trust and any((folder / "config.yaml").exists() for folder in config_dirs):
            raise UserError("This study has a config.yaml of its own, which can import code. To use it, add --trust.")
        self.composer = Composer(config_dirs, Path(asked["cwd"]))
        self.guard = nullcontext if trust else environment_hidden
        with self.guard():
            self.config = self.composer.compose_first(asked["arguments"])
        # On one split for all seeds, no test row of the winner has helped to choose it.
        one_split = [f"split.seed={self.config['seed']}"] * (self.config["split"]["seed"] is None)
        self.arguments = one_split + asked["arguments"]
        self.options = self.config["tune"]
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.storage = _open_storage(root.absolute() / "study.db")
        self.study = optuna.create_study(
            storage=self.storage, study_name="gnnbench", direction="maximize", load_if_exists=True
        )

    def runs_left(self) -> int:
        done = len(list(self.root.glob("*/seed*/run.json")))
        return self.options["trials"] * self.config["runs"] + self.options["final_runs"] - done

    def run(self, finish: Finish) -> tuple[JobFolder, dict[JobFolder, str]]:
        """The winner's job, and the failures. Rounds are of a fixed size, so the workers have no say in the search."""
        errors: dict[JobFolder, str] = {}
        trials, size = self.options["trials"], self.options["round"]
        for start in range(0, trials, size):
            with self.guard():
                jobs = {number: self._start(number, start) for number in range(start, min(start + size, trials))}
            running = {number: job for number, job in jobs.items() if self._state(number) == TrialState.RUNNING}
            errors |= finish(list(running.values()))
            for number, job in running.items():
                self._tell(number, job)
            if not start and not any(job.finished for job in jobs.values()):
                break
        if not self.study.get_trials(states=[TrialState.COMPLETE]):
            raise UserError(f"No trial finished. {next(iter(errors.values()), '')}")
        with self.guard():
            winner = self._winner()
        return winner, errors | finish([winner])

    def summary(self) -> str:
        best, states = self.study.best_trial, [trial.state for trial in self.study.trials]
        score = best.values[0] * (-1 if lower_is_better(self._job(best.number).result()["metric"]) else 1)
        return (
            f"Trial {best.number} is the best of {len(states)} ({states.count(TrialState.PRUNED)} pruned, "
            f"{states.count(TrialState.FAIL)} failed), with a validation score of {score:.4f}:\n"
            f"  {' '.join(best.user_attrs['drawn'])}\nOn fresh seeds:"
        )

    def _state(self, number: int) -> TrialState:
        return self.study.get_trials(deepcopy=False)[number].state

    def _job(self, number: int) -> JobFolder:
        return JobFolder(self.root / job_name(number, self.options["trials"], ["trial"]))

    def _start(self, number: int, first_of_round: int) -> JobFolder:
        job = self._job(number)
        trials = self.study.get_trials(deepcopy=False)
        if job.path.exists() and number < len(trials) and "drawn" in trials[number].user_attrs:
            return job
        # Seeded by the trial's number, or a resumed study would draw its first trials again.
        self.study.sampler = optuna.samplers.TPESampler(seed=self.config["seed"] + number, constant_liar=True)
        if number == len(self.study.get_trials(deepcopy=False)):
            self.study.ask()
        study_id = self.storage.get_study_id_from_name("gnnbench")
        trial = optuna.Trial(self.study, self.storage.get_trial_id_from_study_id_trial_number(study_id, number))
        fixed, drawn = draw(trial, self.composer, self.arguments)
        if job.path.exists():  # the database is being made anew, and the folder says what was trained
            trial.set_user_attr("drawn", job.config()["overrides"][len(fixed) :])
            return job
        trial.set_user_attr("drawn", drawn)
        complete = [
            self._job(earlier) for earlier in range(first_of_round) if self._state(earlier) == TrialState.COMPLETE
        ]
        self._add(
            job, self.composer.compose(fixed + drawn) | {"pruning": bars(complete) if self.options["prune"] else {}}
        )
        return job

    def _tell(self, number: int, job: JobFolder) -> None:
        result = job.result() if job.finished else None
        scores = [run["val"][result["metric"]] for run in result["runs"]] if result else [None]
        if result is None or None in scores:
            self.study.tell(number, state=TrialState.FAIL)
        elif 2 * sum(run.get("pruned", False) for run in result["runs"]) > len(scores):
            self.study.tell(number, state=TrialState.PRUNED)
        else:
            sign = -1 if lower_is_better(result["metric"]) else 1
            self.study.tell(number, sign * statistics.fmean(scores))  # type: ignore[arg-type]

    def _winner(self) -> JobFolder:
        best, job = self.study.best_trial, JobFolder(self.root / "winner")
        overrides = [
            o for o in self._job(best.number).config()["overrides"] if parse(o).key_or_group.split(".")[0] != "tune"
        ]
        fresh = [f"seed={self.config['seed'] + self.config['runs']}", f"runs={self.options['final_runs']}"]
        config = self.composer.compose(overrides + fresh)
        config["tune"] = config["names"]["tune"] = None
        (self.root / "experiment").mkdir(exist_ok=True)
        comment = f"The best of {self.options['trials']} trials on validation."
        write_text(self.root / "experiment/best.yaml", experiment_file(config, comment))
        if not job.path.exists():
            self._add(job, config)
        return job

    def _add(self, job: JobFolder, config: dict) -> None:
        admit(config, self.trust)
        if self.format == 1:
            config = with_rules_of_format_1(config)
        add_job(job, config | {"threads": 1 if config["threads"] == "auto" else config["threads"]})
