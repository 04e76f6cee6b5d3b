"""The declared versions are the ones that are tested, and they work."""

import ast
import json
import re
import subprocess
import sys
import time
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import gnnbench

ROOT = Path(gnnbench.__file__).parents[2]
PATIENCE_SECONDS = 120
COME_WITH_A_DEPENDENCY = ("llvmlite", "submitit")  # numba and hydra-submitit-launcher choose their versions

# It prints whether a large product goes through oneDNN's private operator, under the given release of torch.
LARGE_PRODUCT = """
import sys, torch
from unittest import mock

torch.__version__ = sys.argv[1]
torch.backends.cpu.get_cpu_capability = lambda: "AVX512"
from gnnbench.fast.dense import linear

with mock.patch.object(torch.ops.mkldnn, "_linear_pointwise", create=True, return_value=torch.zeros(1)) as private:
    linear(torch.ones(512, 512), torch.ones(512, 512))
print(private.called)
"""


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    return by_name(project["dependencies"] + extras)


def pinned(file):
    lines = (ROOT / file).read_text("utf-8").splitlines()
    requirements = by_name(line for line in lines if not line.startswith("#"))
    return {name: version_after("==", requirement) for name, requirement in requirements.items()}


def by_name(lines):
    return {canonicalize_name(requirement.name): requirement for requirement in map(Requirement, lines)}


def version_after(operator, requirement):
    return next((Version(clause.version) for clause in requirement.specifier if clause.operator == operator), None)


def test_every_lower_bound_is_the_version_in_the_lowest_constraints():
    bounds = {name: version_after(">=", requirement) for name, requirement in declared().items()}
    assert [name for name, bound in bounds.items() if bound is None] == []
    assert bounds == pinned("constraints-lowest.txt")


def imported_modules():
    for path in Path(gnnbench.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module


def test_every_imported_package_is_declared():
    providers = packages_distributions()
    top_levels = {module.partition(".")[0] for module in imported_modules()}
    imported = {canonicalize_name(name) for module in top_levels for name in providers.get(module, [])}
    assert "torch" in imported
    assert imported - declared().keys() <= {"gnnbench", *COME_WITH_A_DEPENDENCY}


def test_the_pinned_versions_are_within_the_bounds():
    requirements = declared()
    for name, version in pinned("constraints.txt").items():
        assert name not in requirements or version in requirements[name].specifier, name


@pytest.mark.parametrize(("name", "version"), [("rustworkx", "0.17.1"), ("tensorboard", "2.20.0"), ("numba", "99")])
def test_versions_that_fail_or_whose_internals_are_unknown_are_excluded(name, version):
    assert version not in declared()[name].specifier


def test_an_untested_torch_gets_no_private_operator():
    assert subprocess.check_output([sys.executable, "-c", LARGE_PRODUCT, "99.0.0"], text=True).strip() == "False"


def test_no_other_module_calls_a_private_operator():
    private = re.compile(r"torch\.(ops\.(?!aten\.copy_)|_[A-Za-z]|embedding_bag)")  # that one is `Tensor.copy_`
    package = Path(gnnbench.__file__).parent
    users = {path.relative_to(package) for path in package.rglob("*.py") if private.search(path.read_text("utf-8"))}
    assert users == {Path("fast/dense.py")}


def test_tensorboard_starts_and_serves_a_runs_curves(train, tmp_path):
    job, log = train(), tmp_path / "tensorboard.log"
    options = ["--logdir", job.run(0).path, "--host", "127.0.0.1", "--port", "0", "--load_fast", "false"]
    with log.open("w") as output:
        server = subprocess.Popen([sys.executable, "-m", "tensorboard.main", *options], stdout=output, stderr=output)
    opener = build_opener(ProxyHandler({}))

    def get(url):
        with opener.open(url, timeout=PATIENCE_SECONDS) as response:
            return response.read()

    def wait_for(result):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := result()):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        return found

    try:
        address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()))[0]
        assert b"TensorBoard" in get(address)
        wait_for(lambda: b"selected_test" in get(f"{address}data/plugin/scalars/tags"))  # the last event
        points = json.loads(get(f"{address}data/plugin/scalars/scalars?run=.&tag=loss/train"))
    finally:
        server.kill()
        server.wait()
    assert [value for _, _, value in points] == pytest.approx(job.run(0).curves()["loss/train"])
