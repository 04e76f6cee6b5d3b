"""Other people's machines: stray variables, narrow encodings, and limits on cores and memory."""

import builtins
import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import proclimits
import psutil
import pytest

from gnnbench import machine
from gnnbench.jobs import pool
from gnnbench.runs.folder import find_jobs

SMALL = ("dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2", "device=cpu")
PROTOCOL = "# @package _global_\npublished: {source: a test, by: model, scores: {gcn: 50}, tolerance: 50, runs: 2}\n"
MB = 2**20
GB = 2**30

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_ranks_in_the_environment_mean_nothing_without_torchrun(command, tmp_path):
    process = command(*SMALL, env=os.environ | {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "4"})
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 0 and "Saved in" in output, output
    assert [job.finished for job in find_jobs(tmp_path)] == [True]


@pytest.mark.parametrize("rank", ["1", "captain", ""])
def test_a_stray_rank_does_not_silence_a_command(train, cli, monkeypatch, rank):
    job = train()
    monkeypatch.setenv("RANK", rank)
    monkeypatch.setattr(sys, "stdout", sys.stdout)  # put back afterwards
    code, output = cli("report", job.path)
    assert code == 0 and "accuracy" in output


@pytest.mark.parametrize("name", ["train", "sweep", "inspect", "predict", "report", "resume", "reproduce"])
def test_output_can_be_redirected_in_cp1252(cli, tmp_path, monkeypatch, name):
    folder = "output_dir='结果'"
    Path("edges.csv").write_text("source,target\n" + "".join(f"{i},{(i + 1) % 30}\n" for i in range(30)))
    Path("nodes.csv").write_text(
        "id,高さ,τύπος\n" + "".join(f"{i},{i % 7},{'猫犬'[i % 2]}\n" for i in range(30)), "utf-8"
    )
    files = ("dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv", "dataset.target='τύπος'", folder)
    Path("experiment").mkdir()
    Path("experiment/mine.yaml").write_text(PROTOCOL)
    if name in ("predict", "report", "resume"):
        assert cli(*files, "trainer.epochs=2")[0] == 0
    run = next(tmp_path.glob("结果/*"), None)
    arguments = {
        "train": (*files, "trainer.epochs=2"),
        "sweep": ("-m", *files, "trainer.epochs=1,2"),
        "inspect": ("inspect", *files),
        "predict": ("predict", run, "--out", "予測.csv"),
        "report": ("report", run, "--out", "報告.csv"),
        "resume": ("resume", run),
        "reproduce": ("reproduce", "--config-dir", ".", "mine", *SMALL, folder),
    }
    redirected = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", redirected)
    code, errors = cli(*arguments[name])
    assert code == 0 and "Traceback" not in errors, errors
    assert b"\\u" in redirected.buffer.getvalue()


@pytest.fixture
def kernel_files(tmp_path, monkeypatch):
    """A machine of 64 cores and 256 GB, whose cgroups are the files that the test gives."""
    pretended = ("/sys/fs/cgroup", "/sys/devices/system/cpu/online", "/proc/self/cgroup", "/proc/self/mountinfo")

    def redirecting(function):
        def redirected(path, *arguments, **options):
            is_pretended = str(path).startswith((*pretended, "/proc/meminfo"))
            return function(f"{tmp_path}{path}" if is_pretended else path, *arguments, **options)

        return redirected

    def install(files):
        whole_machine = {"/sys/devices/system/cpu/online": "0-63", "/proc/meminfo": f"MemTotal: {256 * MB} kB"}
        for name, text in (whole_machine | files).items():
            path = Path(f"{tmp_path}{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        for module, name in ((builtins, "open"), (io, "open"), (os, "stat")):
            monkeypatch.setattr(module, name, redirecting(getattr(module, name)))
        proclimits.clear_cache()

    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=200 * GB))
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)
    yield install
    proclimits.clear_cache()


def cgroup_v2(own, limited):
    """`limited` allows 3 cores and 8 GB. Processes hold 1 GB of that, and cached files 6 GB."""
    folder = f"/sys/fs/cgroup{limited}"
    usage = {"memory.current": 7 * GB, "memory.stat": f"anon {GB}\nactive_file {4 * GB}\ninactive_file {2 * GB}"}
    unlimited = {"memory.max": "max", "cpu.max": "max 100000", **usage}
    limits = {"memory.max": 8 * GB, "cpu.max": "300000 100000", **usage}
    return {
        "/proc/self/cgroup": f"0::{own or '/'}",
        "/proc/self/mountinfo": "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
        "/sys/fs/cgroup/cgroup.controllers": "cpu memory",
        **{f"/sys/fs/cgroup{own}/{name}": text for name, text in unlimited.items()},
        **{f"{folder}/{name}": text for name, text in limits.items()},
    }


def cgroup_v1(own, limited):
    """The same limits and usage as `cgroup_v2`."""
    stat = f"active_file 0\ntotal_rss {GB}\ntotal_active_file {4 * GB}\ntotal_inactive_file {2 * GB}"
    files = {
        "/proc/self/cgroup": f"4:memory:{own or '/'}\n1:cpu:{own or '/'}",
        "/proc/self/mountinfo": "37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
        "40 36 0:36 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory",
    }
    for group, memory, quota in ((own, 2**63 - 4096, -1), (limited, 8 * GB, 300000)):
        files[f"/sys/fs/cgroup/memory{group}/memory.limit_in_bytes"] = memory
        files[f"/sys/fs/cgroup/memory{group}/memory.usage_in_bytes"] = 7 * GB
        files[f"/sys/fs/cgroup/memory{group}/memory.stat"] = stat
        files[f"/sys/fs/cgroup/cpu{group}/cpu.cfs_quota_us"] = quota
        files[f"/sys/fs/cgroup/cpu{group}/cpu.cfs_period_us"] = 100000
    return files


@on_linux
@pytest.mark.parametrize("version", [cgroup_v1, cgroup_v2])
@pytest.mark.parametrize("groups", [("", ""), ("/slurm/job_7/step_0", "/slurm/job_7")], ids=["docker", "slurm"])
def test_the_limits_of_a_cgroup_are_kept_to(kernel_files, version, groups):
    kernel_files(version(*groups))
    assert (machine.cores(), machine.free_memory()) == (3, 7 * GB)


@on_linux
def test_slurms_share_of_the_cores_is_kept_to_where_nothing_enforces_it(kernel_files, monkeypatch):
    kernel_files({})
    assert (machine.cores(), machine.free_memory()) == (64, 200 * GB)
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "8")
    assert machine.cores() == 8
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert machine.cores() == 4


@on_linux
@pytest.mark.parametrize(("while_loading", "workers"), [(0, 2), (400 * MB, 1)])
def test_workers_are_counted_from_their_peak(cli, train, monkeypatch, tmp_path, while_loading, workers):
    train()  # so that the workers have little left to load
    attempt = pool.attempt

    def attempt_after_loading(*arguments):
        (tmp_path / f"pid{os.getpid()}").touch()
        assert len(b"x" * while_loading) == while_loading
        attempt(*arguments)

    room_for_one_at_rest = 1.5 * psutil.Process().memory_info().rss + 150 * MB
    monkeypatch.setattr(pool, "attempt", attempt_after_loading)
    monkeypatch.setattr(pool, "cores", lambda: 2)
    monkeypatch.setattr(pool, "free_memory", lambda: room_for_one_at_rest)
    assert cli(*SMALL, "runs=2")[0] == 0
    assert len(list(tmp_path.glob("pid*"))) == workers
