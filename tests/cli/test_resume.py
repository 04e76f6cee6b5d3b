import errno
import os
import signal
import time

import psutil
import pytest
from kit import same, weights

from gnnbench.jobs import pool
from gnnbench.runs.folder import find_jobs
from gnnbench.training import checkpoint

SMALL = ("dataset=synthetic", "dataset.num_nodes=200")


def fail_after_checkpoint(monkeypatch, epoch, error):
    save = checkpoint.save

    def saving(state, path):
        save(state, path)
        if state.epoch == epoch:
            raise error

    monkeypatch.setattr(checkpoint, "save", saving)


@pytest.mark.parametrize(
    "options",
    [
        "model=gat scheduler=cosine augment=[drop_edges]",
        "model=sse scheduler=plateau scheduler.patience=1 optimizer=sgd",
        "model=vgae",
        "model=sage loader=neighbor loader.batch_size=50 model.norm=batch",
    ],
)
def test_ten_and_ten_epochs_equal_twenty(cli, train, tmp_path, monkeypatch, options):
    options = (*SMALL, *options.split(), "trainer.epochs=20", "trainer.select=last")
    whole = train(*options)
    with monkeypatch.context() as patch:
        fail_after_checkpoint(patch, 10, KeyboardInterrupt)
        code, output = cli(*options, "checkpoint_seconds=0", "output_dir=stopped")
    (job,) = find_jobs(tmp_path / "stopped")
    assert code == 130 and "gnnbench resume" in output and not job.finished
    assert "goes on from epoch 10" in cli("resume", job.path)[1]
    assert same(weights(job), weights(whole)) and job.run(0).curves() == whole.run(0).curves()


def test_a_full_disk_is_named_and_can_be_resumed(cli, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fail_after_checkpoint(patch, 2, OSError(errno.ENOSPC, "No space left on device"))
        code, output = cli("-m", *SMALL, "trainer.epochs=1,4", "checkpoint_seconds=0")
    done, failed = find_jobs(tmp_path)
    before = (done.run(0).path / "run.json").stat().st_mtime_ns
    assert code == 1 and "No space left" in output and failed.errors()
    assert cli("resume", done.path.parent)[0] == 0 and failed.finished and not failed.errors()
    assert (done.run(0).path / "run.json").stat().st_mtime_ns == before


def test_a_killed_worker_fails_its_job_alone(cli, tmp_path, monkeypatch):
    attempt = pool.attempt
    monkeypatch.setattr(
        pool, "attempt", lambda run, *rest: os.kill(os.getpid(), 9) if run.id.seed == 1 else attempt(run, *rest)
    )
    code, output = cli("-m", *SMALL, "trainer.epochs=2", "seed=0,1,2,3")
    assert code == 1 and "1_seed=1:\n  Its process was killed" in output
    assert [job.finished for job in find_jobs(tmp_path)] == [True, False, True, True]


def test_results_do_not_depend_on_the_workers(train):
    one, three = (train("-m", "model=gcn,gat", "runs=2", f"workers={workers}") for workers in (1, 3))
    assert all(same(weights(a, seed), weights(b, seed)) for a, b in zip(one, three, strict=True) for seed in (0, 1))


def test_no_worker_is_added_without_memory_for_it(cli, monkeypatch, tmp_path):
    attempt = pool.attempt
    monkeypatch.setattr(pool, "attempt", lambda *args: (tmp_path / f"pid{os.getpid()}").touch() or attempt(*args))
    monkeypatch.setattr(pool, "cores", lambda: 4)
    monkeypatch.setattr(pool, "free_memory", lambda: 1000)
    assert cli(*SMALL, "trainer.epochs=3", "runs=4", "device=cpu")[0] == 0 and len(list(tmp_path.glob("pid*"))) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_process_and_resumes_to_the_same_weights(command, cli, train, tmp_path, stop):
    options = ("-m", *SMALL, "model=gcn,gat", "runs=3", "trainer.epochs=40", "workers=2")
    # A shell's background job ignores Ctrl-C, and would hand that down.
    as_on_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = command(*options, "checkpoint_seconds=0", "output_dir=stopped", **as_on_a_terminal)
    while process.poll() is None and not list(tmp_path.glob("stopped/*/*/seed2/checkpoint.*")):
        time.sleep(0.01)
    workers = psutil.Process(process.pid).children()
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # Ctrl-C goes to the whole group
    assert "Traceback" not in process.communicate(timeout=60)[0] and process.returncode
    _, left = psutil.wait_procs(workers, timeout=2)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
    assert cli("resume", *tmp_path.glob("stopped/*"))[0] == 0
    for resumed, whole in zip(find_jobs(tmp_path / "stopped"), train(*options), strict=True):
        assert resumed.finished and all(same(weights(resumed, seed), weights(whole, seed)) for seed in range(3))


def test_a_job_does_not_go_on_with_other_data(cli, train):
    job = train("runs=2", "workers=1")
    (job.path / "result.json").unlink()
    (job.run(1).path / "run.json").unlink()
    config = job.path / "config.yaml"
    config.write_text(config.read_text().replace("num_nodes: 300", "num_nodes: 301"))
    code, output = cli("resume", job.path)
    assert code == 1 and "data has changed" in output and not job.finished
