"""gnnbench's Hydra sweeper. It takes the same sweeps as Hydra's basic one, and differs in three ways.

It plans every job's folder first, so that a sweep can be resumed or extended. A job that fails stops no other.
And unless a job needs Hydra around it, it runs in gnnbench's own workers, which cost milliseconds.
"""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins import sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from gnnbench.cli.starting import UnchangedCheck, is_default_folder, start_jobs, start_study
from gnnbench.cli.table import print_sweep
from gnnbench.config.compose import Composer, refers_to_hydra, resolve_with_hydra
from gnnbench.config.default_model import AUTO
from gnnbench.config.defaults import USE_OUR_RUNTIME
from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.config.overrides import expand, key_of, last_of_each_key, literal, parse
from gnnbench.config.search import active_search
from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.locks import locked
from gnnbench.runs.plan import is_sweep, plan_sweep, plan_sweep_in
from gnnbench.tuning.request import StudyRequest


class Sweeper(sweeper.Sweeper):
    TARGET = "hydra_plugins.gnnbench._sweeper.Sweeper"  # the name by which Hydra knows it

    def __init__(self, params: dict[str, object] | None, max_batch_size: int | None) -> None:
        self.params = params or {}
        self.max_batch_size = max_batch_size

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.context = hydra_context
        self.task_function = task_function
        self.whole = config  # the composed config, with its `hydra` section
        self.composer = Composer(active_search())

    def sweep(self, arguments: list[str]) -> None:
        from_file = [str(parse(f"{key}={value}").input_line) for key, value in self.params.items()]
        arguments = last_of_each_key([*from_file, *(a for a in arguments if a != USE_OUR_RUNTIME)])
        launcher = Launcher.chosen_in(self.whole.hydra.launcher)
        if self.whole.get("tune"):
            self._search(arguments, launcher)
            return
        overrides_of_jobs = expand(arguments, self.composer.loader)
        root, jobs = self._plan(overrides_of_jobs)
        if num_kept := sum(job.finished for job in jobs):
            print(f"{num_kept} of the {len(jobs)} jobs have finished already, and are kept.")
        if self._hydra_features() or (launcher and not launcher.is_submitit):
            self._launch_through_hydra(root, jobs, overrides_of_jobs)
        else:
            start_jobs(root, jobs, launcher)

    def _search(self, arguments: list[str], launcher: Launcher | None) -> None:
        for feature in self._hydra_features():
            raise UserError(f"The trials of tune=optuna are no Hydra jobs, so they cannot have {feature}.")
        config = self.composer.compose_first(arguments)
        for models in (argument for argument in arguments if key_of(argument) == "model"):
            if [AUTO] in expand([models], self.composer.loader):
                self.composer.compose_first([*arguments, AUTO])  # to be refused now, and not at some later trial
        request = StudyRequest(arguments, self.composer.search, Path.cwd())
        start_study(request, config, self._given_folder(), launcher)

    def _hydra_features(self) -> list[str]:
        """The settings in use that only Hydra's own way of running a job can honour."""
        hydra = self.whole.hydra
        in_use = {
            "hydra.callbacks": hydra.callbacks,
            "hydra.job.chdir": hydra.job.chdir,
            "hydra.job.env_set": hydra.job.env_set,
            "hydra.output_subdir": hydra.output_subdir,
            "hydra.verbose": hydra.verbose,
            "hydra/job_logging": hydra.job_logging.get("root"),
        }
        return [name for name, value in in_use.items() if value]

    def _given_folder(self) -> Path | None:
        """`hydra.sweep.dir` if it is set, or `output_dir` if that is the folder of an earlier sweep."""
        if not is_default_folder(self.whole.hydra.sweep):
            return Path(self.whole.hydra.sweep.dir)
        output_dir = Path(str(self.whole.output_dir)).expanduser()
        return output_dir if is_sweep(output_dir) else None

    def _plan(self, overrides_of_jobs: list[list[str]]) -> tuple[Path, list[JobFolder]]:
        root = self._given_folder()
        names = None
        has_default_names = "gnnbench.job_name" in str(OmegaConf.to_container(self.whole.hydra.sweep))
        if has_default_names and not refers_to_hydra(self.whole):
            configs = [self.composer.compose(overrides) for overrides in overrides_of_jobs]
        else:
            root = root or Path(self.whole.hydra.sweep.dir)
            composed = [self._compose_with_hydra(job, number, root) for number, job in enumerate(overrides_of_jobs)]
            configs = [config for config, _ in composed]
            names = [name for _, name in composed]
        trees = [config.with_fixed_threads().as_tree() for config in configs]
        if root is None:
            return plan_sweep(trees)
        root.mkdir(parents=True, exist_ok=True)
        with locked(root):
            return root, plan_sweep_in(root, trees, names, UnchangedCheck())

    def _compose_with_hydra(self, overrides: list[str], number: int, root: Path) -> tuple[JobConfig, str]:
        """A job's config and the name of its folder, where either reads `hydra.job`."""
        whole = self.context.config_loader.load_sweep_config(self.whole, self._for_hydra(overrides))
        with open_dict(whole):
            whole.hydra.job.num = number
            whole.hydra.job.id = str(number)
            name = str(whole.hydra.sweep.subdir)
            whole.hydra.runtime.output_dir = str((root / name).absolute())
        config = resolve_with_hydra(whole, Path.cwd())
        return self.composer.default_model(overrides).noted_in(config), name

    def _for_hydra(self, overrides: list[str]) -> list[str]:
        """A job's overrides, with what Hydra needs beside them to compose it as gnnbench does."""
        is_saved_config = "cwd" in self.whole
        if is_saved_config:
            return [USE_OUR_RUNTIME, *overrides]
        return [*overrides, *self.composer.default_model(overrides).overrides()]

    def _launch_through_hydra(self, root: Path, jobs: Sequence[JobFolder], overrides_of_jobs: list[list[str]]) -> None:
        """Hydra's launcher calls the task function for each unfinished job, in the folder that was planned for it."""
        with read_write(self.whole.hydra.sweep):
            self.whole.hydra.sweep.dir = str(root).replace("${", r"\${")
        launcher = Plugins.instance().instantiate_launcher(self.context, self.task_function, self.whole)
        left = {
            job: [
                *self._for_hydra(overrides),
                f"hydra.sweep.dir={literal(str(root))}",
                f"hydra.sweep.subdir={literal(str(job.path.relative_to(root)))}",
            ]
            for job, overrides in zip(jobs, overrides_of_jobs, strict=True)
            if not job.finished
        }
        waiting = list(left)
        batch_size = self.max_batch_size or max(len(waiting), 1)
        failures = {}
        with locked(root):
            for first in range(0, len(waiting), batch_size):
                batch = waiting[first : first + batch_size]
                outcomes = launcher.launch([left[job] for job in batch], initial_job_idx=first)
                for job, outcome in zip(batch, outcomes, strict=True):
                    if outcome.status != JobStatus.COMPLETED:
                        failures[job] = next(iter(job.errors()), None) or _reason(outcome)
        print_sweep(root, jobs, failures)


def _reason(outcome: JobReturn) -> str:
    try:
        return str(outcome.return_value)
    except Exception as error:  # Hydra raises what the job raised
        return str(error)
