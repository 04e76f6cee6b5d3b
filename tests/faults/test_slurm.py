"""Each Slurm task has its own outcome. A pretend Slurm stands behind `sbatch` and `sacct`."""

import os
import pickle
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from gnnbench.runs.folder import find_jobs

submitit = pytest.importorskip("submitit", reason="needs the slurm extra")

SLURM = "hydra/launcher=slurm"
SWEEP = ("-m", "dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2", "device=cpu", "seed=0,1,2", SLURM)


class PretendSlurm:
    """Whenever the command sleeps, the next event happens. With none left, the queued tasks run."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.states, self.scripts, self.events = {}, [], []
        self.sleep = time.sleep

    def sbatch(self, script):
        self.scripts.append(Path(script).read_text())
        number = str(100 + len(self.scripts))
        _, is_array, rest = self.scripts[-1].partition("--array=0-")
        tasks = [f"{number}_{task}" for task in range(int(rest.split("%")[0]) + 1)] if is_array else [number]
        self.states |= dict.fromkeys(tasks, "PENDING")
        return f"Submitted batch job {number}"

    def sacct(self):
        return "\n".join(["JobID|State|NodeList", *(f"{task}|{state}|node" for task, state in self.states.items())])

    def wait(self, seconds):
        if seconds < 1:
            return self.sleep(seconds)
        (self.events.pop(0) if self.events else self.run_queued)()
        submitit.SlurmJob.watcher.clear()

    def run_queued(self):
        queued = [task for task, state in self.states.items() if state == "PENDING"]
        assert queued, "The command waits for nothing."
        for task in queued:
            self.run(task)

    def run(self, task):
        submitted = next(self.folder.rglob(f"{task}_submitted.pkl"))
        with self.monkeypatch.context() as patch:
            patch.setenv("SUBMITIT_EXECUTOR", "slurm")
            patch.setenv("SLURM_JOB_ID", task)
            try:
                pickle.loads(submitted.read_bytes()).result()
                outcome, self.states[task] = ("success", None), "COMPLETED"
            except submitit.core.utils.UncompletedJobError as error:
                outcome, self.states[task] = ("error", str(error)), "FAILED"
        submitted.with_name(f"{task}_0_result.pkl").write_bytes(pickle.dumps(outcome))

    def time_out(self, task):
        self.states[task] = "TIMEOUT"


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    pretend = PretendSlurm(tmp_path, monkeypatch)
    (srun := tmp_path / "srun").touch(0o755)  # submitit only looks whether it is there
    monkeypatch.setenv("PATH", f"{srun.parent}{os.pathsep}{os.environ['PATH']}")
    check_output = subprocess.check_output
    monkeypatch.setattr(
        subprocess,
        "check_output",
        lambda line, **options: pretend.sacct() if line[0] == "sacct" else check_output(line, **options),
    )
    monkeypatch.setattr(submitit.core.utils.CommandFunction, "__call__", lambda self: pretend.sbatch(self.command[1]))
    monkeypatch.setattr(submitit.SlurmJob, "watcher", submitit.slurm.slurm.SlurmInfoWatcher())
    monkeypatch.setattr(submitit.SlurmJob, "_results_timeout_s", 0)
    monkeypatch.setattr(time, "sleep", pretend.wait)
    return pretend


def press_ctrl_c():
    raise KeyboardInterrupt


def test_a_task_that_times_out_fails_alone_and_is_the_only_one_to_be_resumed(slurm, cli, tmp_path):
    slurm.events = [lambda: slurm.time_out("101_0"), lambda: slurm.run("101_2")]
    code, output = cli(*SWEEP)
    jobs = list(find_jobs(tmp_path))
    assert [(job.finished, len(job.errors())) for job in jobs] == [(False, 1), (True, 0), (True, 0)]
    assert code == 1 and "1 of 3 jobs failed" in output and "101_0 ended as TIMEOUT" in output

    assert cli("resume", jobs[0].path.parent, SLURM)[0] == 0
    assert list(slurm.states) == ["101_0", "101_1", "101_2", "102"] and jobs[0].finished


def test_resume_waits_for_the_tasks_that_are_still_queued(slurm, cli, tmp_path):
    slurm.events = [press_ctrl_c]
    assert cli(*SWEEP)[0] == 130
    slurm.time_out("101_1")
    submitit.SlurmJob.watcher.clear()
    code, output = cli("resume", *tmp_path.glob("outputs/*"), SLURM)
    assert list(slurm.states) == ["101_0", "101_1", "101_2", "102"]
    assert code == 0 and all(job.finished for job in find_jobs(tmp_path)), output


def test_a_queued_task_leaves_a_run_that_was_finished_meanwhile(slurm, cli, tmp_path):
    slurm.events = [press_ctrl_c]
    cli(*SWEEP)
    assert cli("resume", *tmp_path.glob("outputs/*"))[0] == 0
    records = {path: path.read_bytes() for path in tmp_path.glob("outputs/*/*/seed*/run.json")}
    slurm.run_queued()
    assert len(records) == 3 and all(path.read_bytes() == record for path, record in records.items())


def test_a_run_that_another_process_trains_is_not_marked_as_failed(slurm, cli, tmp_path, monkeypatch):
    from gnnbench.runs import locks

    def take_over_the_first():
        slurm.time_out("101_0")
        others.enter_context(locks.locked(next(find_jobs(tmp_path)).run(0).path))

    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0)
    slurm.events = [take_over_the_first]
    with ExitStack() as others:
        code, output = cli(*SWEEP)
    assert code == 1 and "still working" in output
    assert not any(job.errors() for job in find_jobs(tmp_path))


def test_a_task_that_is_warned_of_its_time_limit_says_so(slurm, cli, tmp_path, monkeypatch):
    def run_into_the_limit(*arguments):
        raise submitit.core.utils.UncompletedJobError("timed-out too many times")

    def stop_the_first():
        with monkeypatch.context() as patch:
            patch.setattr("gnnbench.jobs.pool.Pool.run", run_into_the_limit)
            slurm.run("101_0")

    slurm.events = [stop_the_first]
    code, output = cli(*SWEEP)
    assert code == 1 and "timed-out" in output
    assert [job.finished for job in find_jobs(tmp_path)] == [False, True, True]


def test_the_launchers_options_reach_sbatch_from_a_folder_with_a_quote_in_its_name(slurm, cli):
    options = ("hydra.launcher.partition=gpu", "hydra.launcher.gpus_per_node=1", "hydra.launcher.array_parallelism=2")
    code, output = cli(*SWEEP, *options, 'output_dir="Ann\'s runs"')
    assert code == 0, output
    for flag in ("partition=gpu", "gpus-per-node=1", "array=0-2%2", "time=240", "mem=8GB", "job-name=gnnbench"):
        assert f"#SBATCH --{flag}\n" in slurm.scripts[0]
