"""Which GPUs are touched, and by which process. `torch.cuda` is pretended, and the sums are done on the CPU."""

import multiprocessing
import os
from types import SimpleNamespace

import pytest
import torch
from kit import CPU, method

from gnnbench.errors import UserError
from gnnbench.methods import devices, network
from gnnbench.methods.network import NetworkMethod
from gnnbench.runs.folder import find_jobs
from gnnbench.training import preflight

SMALL = ("dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2")


def choose_but_stay_on_the_cpu(name):
    devices.device(name)
    return CPU


@pytest.fixture
def gpus(monkeypatch, tmp_path):
    """`gpus(2)` installs two GPUs. It gives a function that lists those that any process has opened."""
    opened = tmp_path / "opened"
    opened.touch()

    def install(count, driver_works=True):
        def set_device(index):
            if not driver_works or index >= count:
                raise RuntimeError("CUDA error: invalid device ordinal, or the driver is too old")
            with opened.open("a") as file:
                print(index, file=file)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_works)
        monkeypatch.setattr(torch.cuda, "set_device", set_device)
        monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
        monkeypatch.setattr(network, "devices", SimpleNamespace(device=choose_but_stay_on_the_cpu))
        fork = multiprocessing.get_context("fork")  # so that workers have the same GPUs
        monkeypatch.setattr(multiprocessing, "get_context", lambda method: fork)
        return lambda: set(map(int, opened.read_text().split()))

    return install


@pytest.mark.parametrize("runs", [1, 2])
def test_with_a_driver_that_is_too_old_auto_means_the_cpu(gpus, cli, runs):
    gpus(1, driver_works=False)
    code, output = cli(*SMALL, "device=auto", f"runs={runs}")
    assert code == 0 and output.count("Using the CPU") == 1 and "driver" in output, output


def test_with_a_driver_that_is_too_old_cuda_is_refused(gpus, cli):
    gpus(1, driver_works=False)
    code, output = cli(*SMALL, "device=cuda")
    assert code == 1 and "driver is too old for it. Use device=cpu" in output


@pytest.mark.parametrize("options", ["runs=1", "runs=2", "runs=3 workers=3"])
def test_only_the_named_gpu_is_opened(gpus, cli, options):
    opened = gpus(3)
    assert cli(*SMALL, "device=cuda:1", *options.split())[0] == 0
    assert opened() == {1}


def test_workers_are_spread_over_the_gpus(gpus, cli):
    opened = gpus(2)
    assert cli(*SMALL, "device=auto", "runs=3", "workers=3")[0] == 0
    assert opened() == {0, 1}


def test_a_device_side_assert_fails_its_job_alone(gpus, cli, tmp_path, monkeypatch):
    gpus(1)
    initial_state, broken_processes = NetworkMethod.initial_state, set()

    def state_on_cuda(self):
        if self.task.options.seed == 1:
            broken_processes.add(os.getpid())
        if os.getpid() in broken_processes:
            raise RuntimeError("CUDA error: device-side assert triggered")
        return initial_state(self)

    monkeypatch.setattr(NetworkMethod, "initial_state", state_on_cuda)
    assert cli("-m", *SMALL, "seed=0,1,2,3")[0] == 1
    assert [job.finished for job in find_jobs(tmp_path)] == [True, False, True, True]


def test_blocks_that_torch_has_cached_count_as_free(monkeypatch):
    made = method()
    encoder = made.build_network().encoder
    free_bytes = preflight._free_bytes
    monkeypatch.setattr(preflight, "_free_bytes", lambda device: free_bytes(torch.device("cuda")))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (1000, 10**10))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 9 * 10**9)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 10**9)
    preflight.check_fits(encoder, made.adapter)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 9 * 10**9)
    with pytest.raises(UserError, match="loader=neighbor"):
        preflight.check_fits(encoder, made.adapter)


@pytest.mark.parametrize(
    ("rank", "device", "remedy"),
    [(0, "auto", "--nproc-per-node=2"), (2, "cuda", "--nproc-per-node=2"), (0, "cuda:1", "CUDA_VISIBLE_DEVICES")],
)
def test_ranks_that_cannot_each_have_a_gpu_are_refused(gpus, train, monkeypatch, rank, device, remedy):
    from gnnbench.jobs.torchrun import finish_together

    job = train("model=sage", "loader=neighbor", "trainer.epochs=1")
    path = job.path / "config.yaml"
    path.write_text(path.read_text().replace("device: auto", f"device: {device}"))
    opened = gpus(2)
    place = {"TORCHELASTIC_RUN_ID": "none", "RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 3, "LOCAL_WORLD_SIZE": 3}
    for name, value in place.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda *_: pytest.fail("It waits for the others."))
    with pytest.raises(UserError, match=remedy):
        finish_together([job], print)
    assert not opened()
