import shutil
import socket
import subprocess
import sys
import time

import own_parts
import psutil
import pytest
import torch
from kit import weights

from gnnbench.runs.folder import find_jobs

# Odd sizes, so that the ranks' shares differ.
OPTIONS = ("dataset=synthetic_graphs", "dataset.num_graphs=101", "model=gcn", "device=cpu", "optimizer=sgd")


def torchrun(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    return subprocess.Popen(
        [*line, "-m", "gnnbench", *arguments], cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")


def test_two_ranks_equal_one_process_with_twice_the_batch(train, tmp_path):
    shutil.copy(own_parts.__file__, tmp_path)
    options = *OPTIONS, "trainer.epochs=3", "loss._target_=own_parts.Tempered"  # a loss with a parameter of its own
    process = torchrun(tmp_path, *options, "loader.batch_size=7", "output_dir=ranks")
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 0 and output.count("Saved in") == 1, output
    (shared,), alone = find_jobs(tmp_path / "ranks"), train(*options, "loader.batch_size=14")
    torch.testing.assert_close(weights(shared), weights(alone), rtol=1e-4, atol=1e-5)
    for name, curve in alone.run(0).curves().items():
        assert shared.run(0).curves()[name] == pytest.approx(curve, rel=1e-4)


def test_a_dead_rank_fails_the_job(tmp_path):
    process = torchrun(
        tmp_path,
        "dataset=synthetic",
        "model=sage",
        "loader=neighbor",
        "device=cpu",
        "trainer.epochs=9999",
        "checkpoint_seconds=0",
    )
    while process.poll() is None and not list(tmp_path.glob("outputs/*/seed0/checkpoint.*")):
        time.sleep(0.05)
    next(rank for rank in psutil.Process(process.pid).children() if rank.environ().get("RANK") == "1").kill()
    process.communicate(timeout=100)
    assert process.returncode and [job.finished for job in find_jobs(tmp_path)] == [False]
