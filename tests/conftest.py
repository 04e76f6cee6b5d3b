import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def own_logger(monkeypatch):
    """A command in this process points the log at its test's output, which is closed afterwards."""
    log = logging.getLogger("gnnbench")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    yield
    log.setLevel(logging.NOTSET)


@pytest.fixture
def real_data():
    """`real_data("Cora")` is the data folder, or skips if that set is not in it. No test downloads."""

    def find(name):
        root = os.environ.get("GNNBENCH_DATA")
        if not root or not (Path(root) / name).exists():
            pytest.skip(f"needs {name} in $GNNBENCH_DATA")
        return Path(root)

    return find


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in this process from an empty folder. Gives the exit code, and stdout with stderr."""
    from gnnbench.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def train(cli, tmp_path):
    """Train briefly, on a small generated graph unless told otherwise. Gives the job's folder, or a sweep's."""
    from gnnbench.runs.folder import find_jobs

    def run(*arguments):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        defaults = ["trainer.epochs=5", f"output_dir={out}"]
        if not any(argument.startswith("dataset=") for argument in arguments):
            defaults += ["dataset=synthetic", "dataset.num_nodes=300"]
        code, output = cli(*defaults, *arguments)
        assert code == 0, output
        jobs = list(find_jobs(out))
        return jobs if "-m" in arguments else jobs[0]

    return run


@pytest.fixture
def command(tmp_path):
    """Start `python -m gnnbench` as a process of its own, in an empty folder."""

    def start(*arguments, python=(), **options):
        line = [sys.executable, *python, "-m", "gnnbench", *map(str, arguments)]
        return subprocess.Popen(
            line, cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
        )

    return start
