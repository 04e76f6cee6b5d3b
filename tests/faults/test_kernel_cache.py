"""A cache that is damaged or cannot be written costs time, and nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gnnbench

# It prints a kernel's result, and whether the kernel came from the cache.
RUN_A_KERNEL = """
import numpy as np
from gnnbench.transforms.cycles import _add_around as kernel

totals = np.zeros(2, int)
kernel(np.array([0, 1, 2]), np.array([1, 0]), 0, 2, totals, 6)
print(totals.tolist(), bool(kernel.stats.cache_hits))
"""
COMPILED = "[0, 6] False"
LOADED = "[0, 6] True"

FILL_THE_DISK = """
import resource, signal

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with no cache yet."""
    source = Path(gnnbench.__file__).parent
    return shutil.copytree(source, tmp_path / "site/gnnbench", ignore=shutil.ignore_patterns("__pycache__"))


def environment(package):
    """Without the variables that name a folder for caches."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_", "MPL"))}
    return kept | {"PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": "1"}


def run_a_kernel(package, before=""):
    line = [sys.executable, "-c", before + RUN_A_KERNEL]
    finished = subprocess.run(line, env=environment(package), text=True, capture_output=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def cut(content):
    return content[: len(content) // 2]


def with_zeros_inside(content):
    start = len(content) // 10
    return content[:start] + bytes(start) + content[2 * start :]


def test_a_damaged_or_stale_cache_is_made_anew(package):
    assert run_a_kernel(package) == COMPILED
    for damage in (cut, with_zeros_inside):
        for file in package.rglob("*.nb[ci]"):
            file.write_bytes(damage(file.read_bytes()))
        assert run_a_kernel(package) == COMPILED
    assert run_a_kernel(package) == LOADED
    with (package / "transforms/adjacency.py").open("a") as file:
        file.write("# A kernel may hold code from any file in its folder.\n")
    assert run_a_kernel(package) == COMPILED


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_stops_no_kernel(package):
    assert run_a_kernel(package, before=FILL_THE_DISK) == COMPILED


def test_a_read_only_package_with_no_home_trains_and_draws(package, command, tmp_path):
    # Root may write anywhere, but nobody can make a folder in a file's place.
    home = tmp_path / "home"
    for blocked in (home, *(path.with_name("__pycache__") for path in package.rglob("__init__.py"))):
        blocked.touch()
    variables = environment(package) | {"HOME": str(home)}
    variables.pop("GNNBENCH_DATA", None)

    def run(*arguments):
        process = command(*arguments, env=variables)
        output, _ = process.communicate()
        assert process.returncode == 0, output
        return output

    options = ["dataset=synthetic", "dataset.num_nodes=100", "model=mlp", "fast=false", "transforms=[clustering]"]
    output = run(*options, "trainer.epochs=2", "output_dir=out")
    assert "NUMBA_CACHE_DIR" in output and "could not be cached" in output
    run("inspect", "out", "--out", "confusion.png")
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")
