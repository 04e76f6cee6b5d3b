import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_runs_from_an_empty_folder(tmp_path):
    source, site, empty = tmp_path / "source", tmp_path / "site", tmp_path / "empty"
    for folder in ("src", "conf"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    wanted = {path.relative_to(source / "src") for path in (source / "src").rglob("*.*")}
    wanted |= {"gnnbench" / path.relative_to(source) for path in (source / "conf").rglob("*.*")}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(site)
    assert wanted <= {path.relative_to(site) for path in site.rglob("*")}

    empty.mkdir()
    script = "import gnnbench.conf as c, runpy; print(c.__file__); runpy.run_module('gnnbench', run_name='__main__')"
    line = [sys.executable, "-c", script, "dataset=synthetic", "trainer.epochs=2"]
    output = subprocess.check_output(line, cwd=empty, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert output.startswith(str(site)) and list(empty.glob("outputs/*/result.json"))
