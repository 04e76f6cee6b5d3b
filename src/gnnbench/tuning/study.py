"""A study: rounds of trials, each a job in the study's folder, and then the winner on fresh seeds."""

import sqlite3
import statistics
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import optuna
from optuna.trial import FrozenTrial, TrialState

from gnnbench.atomic import write_text
from gnnbench.config.compose import Composer, environment_hidden
from gnnbench.config.job import JobConfig
from gnnbench.config.overrides import key_of
from gnnbench.errors import UserError
from gnnbench.jobs.finish import Failures
from gnnbench.jobs.trust import check_allowed
from gnnbench.runs.files import damaged
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.migrations import with_rules_of_format_1
from gnnbench.runs.naming import job_name
from gnnbench.runs.plan import add_job
from gnnbench.runs.records import lower_is_better
from gnnbench.tuning.experiment import experiment_file
from gnnbench.tuning.pruning import pruning_thresholds
from gnnbench.tuning.request import StudyRequest
from gnnbench.tuning.space import draw

STUDY_NAME = "gnnbench"

FinishJobs = Callable[[Sequence[JobFolder]], Failures]


class Study:
    """Every step can be taken twice, so running a study again resumes it."""

    def __init__(self, root: Path, trust: bool) -> None:
        self.root = root
        self.trust = trust
        self.request = StudyRequest.load(root)
        search = self.request.search
        has_primary_config = search.config_name != "config" or any((f / "config.yaml").exists() for f in search.folders)
        if has_primary_config and not trust:
            raise UserError(
                "This study has a primary config of its own, which can import code. To use it, add --trust."
            )
        self.composer = Composer(search, self.request.cwd)
        self.while_composing = nullcontext if trust else environment_hidden
        with self.while_composing():
            self.config = self.composer.compose_first(self.request.arguments)
        assert self.config.tune is not None
        self.settings = self.config.tune

        self.arguments = list(self.request.arguments)
        # Format 1 had the papers' settings on all data, and its remaining trials must be like its earlier ones.
        self.preset = ["preset=published"] if self.request.format == 1 and self.config.own_data else []
        if self.config.split.seed is None:  # on one split for all seeds, no test row has helped to choose the winner
            self.arguments.insert(0, f"split.seed={self.config.seed}")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.storage = _open_storage(root.absolute() / "study.db")
        self.study = optuna.create_study(
            storage=self.storage, study_name=STUDY_NAME, direction="maximize", load_if_exists=True
        )

    def num_runs_left(self) -> int:
        done = len(list(self.root.glob("*/seed*/run.json")))
        return self.settings.trials * self.config.runs + self.settings.final_runs - done

    def run(self, finish: FinishJobs) -> tuple[JobFolder, Failures]:
        """Returns the winner's job. Rounds are of a fixed size, so the workers have no say in the search."""
        failures: Failures = {}
        for first in range(0, self.settings.trials, self.settings.round):
            numbers = range(first, min(first + self.settings.round, self.settings.trials))
            with self.while_composing():
                for number in numbers:
                    self._plan_trial(number, first)
            running = [number for number in numbers if self._trials()[number].state == TrialState.RUNNING]
            failures |= finish([self._job(number) for number in running])
            for number in running:
                self._report_to_optuna(number)
            whole_first_round_failed = first == 0 and not any(self._job(number).finished for number in numbers)
            if whole_first_round_failed:
                break
        if not self.study.get_trials(states=[TrialState.COMPLETE]):
            raise UserError(f"No trial finished. {next(iter(failures.values()), '')}")
        with self.while_composing():
            winner = self._plan_winner()
        return winner, failures | finish([winner])

    def summary(self) -> str:
        best = self.study.best_trial
        states = [trial.state for trial in self._trials()]
        score = _sign(self._job(best.number)) * best.values[0]
        return (
            f"Trial {best.number} is the best of {len(states)} ({states.count(TrialState.PRUNED)} pruned, "
            f"{states.count(TrialState.FAIL)} failed), with a validation score of {score:.4f}:\n"
            f"  {' '.join(best.user_attrs['drawn'])}\nOn fresh seeds:"
        )

    def _trials(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False)

    def _job(self, number: int) -> JobFolder:
        return JobFolder(self.root / job_name(number, self.settings.trials, ["trial"]))

    def _overrides_of(self, job: JobFolder) -> list[str]:
        return [argument for argument in job.stored_config()["overrides"] if argument not in self.preset]

    def _plan_trial(self, number: int, first_of_round: int) -> None:
        job = self._job(number)
        is_in_database = number < len(self._trials())
        if job.path.exists() and is_in_database and "drawn" in self._trials()[number].user_attrs:
            return
        # Seeded by the trial's number, or a resumed study would draw its first trials again.
        self.study.sampler = optuna.samplers.TPESampler(seed=self.config.seed + number, constant_liar=True)
        if not is_in_database:
            self.study.ask()
        study_id = self.storage.get_study_id_from_name(STUDY_NAME)
        trial = optuna.Trial(self.study, self.storage.get_trial_id_from_study_id_trial_number(study_id, number))
        fixed, drawn = draw(trial, self.composer, self.arguments)
        if job.path.exists():  # the database is being made anew, and the folder says what was trained
            trial.set_user_attr("drawn", self._overrides_of(job)[len(fixed) :])
            return
        trial.set_user_attr("drawn", drawn)

        config = self.composer.compose(self.preset + fixed + drawn)
        if self.settings.prune:
            earlier = self._trials()[:first_of_round]
            complete = [self._job(trial.number) for trial in earlier if trial.state == TrialState.COMPLETE]
            config = config.changed(pruning=pruning_thresholds(complete))
        self._add_job(job, config)

    def _report_to_optuna(self, number: int) -> None:
        job = self._job(number)
        if not job.finished:
            self.study.tell(number, state=TrialState.FAIL)
            return
        result = job.result()
        runs = result["runs"]
        scores = [score for run in runs if (score := run["val"][result["metric"]]) is not None]
        num_pruned = sum(run.get("pruned", False) for run in runs)
        if len(scores) < len(runs):
            self.study.tell(number, state=TrialState.FAIL)
        elif num_pruned > len(runs) / 2:
            self.study.tell(number, state=TrialState.PRUNED)
        else:
            self.study.tell(number, _sign(job) * statistics.fmean(scores))

    def _plan_winner(self) -> JobFolder:
        best = self._job(self.study.best_trial.number)
        overrides = [argument for argument in self._overrides_of(best) if key_of(argument).partition(".")[0] != "tune"]
        if self.composer.default_model(overrides).is_auto:  # only `tune` made the trials networks
            overrides.append(f"model={best.stored_config()['names']['model']}")
        fresh_seeds = [f"seed={self.config.seed + self.config.runs}", f"runs={self.settings.final_runs}"]
        config = self.composer.compose(self.preset + overrides + fresh_seeds)
        config = config.changed(tune=None, names=config.names.model_copy(update={"tune": None}))

        (self.root / "experiment").mkdir(exist_ok=True)
        comment = f"The best of {self.settings.trials} trials on validation."
        write_text(self.root / "experiment/best.yaml", experiment_file(config, comment))
        winner = JobFolder(self.root / "winner")
        if not winner.path.exists():
            self._add_job(winner, config)
        return winner

    def _add_job(self, job: JobFolder, config: JobConfig) -> None:
        check_allowed(config, self.trust)
        tree = config.with_fixed_threads().as_tree()
        if self.request.format == 1:
            tree = with_rules_of_format_1(tree) | {"own_data": False}
        add_job(job.path, tree)


def _sign(job: JobFolder) -> int:
    """Optuna maximises, so it gets a score that should be low with a minus."""
    return -1 if lower_is_better(job.result()) else 1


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
