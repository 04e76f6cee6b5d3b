"""The `sh` and `python` blocks of the README and the docs run, shortened, in the order of their page."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from gnnbench.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)  # one that follows a `name`: is that file
SHORT = {r"runs=\d+": "runs=2", r"trials=\d+": "trials=2", r"trainer\.epochs=\d+": ""}
NEEDS_NO_DOWNLOAD = re.compile(r"synthetic\w*|files|ring|pyg")
# Each real data set's folder in $GNNBENCH_DATA, and the generated set that stands in for it where that is missing.
REAL_DATA = {
    "cora": ("Cora", "synthetic"),
    "citeseer": ("CiteSeer", "synthetic"),
    "pubmed": ("PubMed", "synthetic"),
    "mutag": ("MUTAG", "synthetic_graphs"),
}


def arguments_of(line):
    for pattern, shorter in SHORT.items():
        line = re.sub(pattern, shorter, line)
    words = shlex.split(re.sub(r"^(python -m gnnbench|scripts/run\.sh)", "", line), comments=True)
    trains = not words or words[0] not in COMMANDS
    named = next((word.removeprefix("dataset=") for word in words if word.startswith("dataset=")), None)
    if named or trains:
        words = without_download(words, named or "cora")
    if "model=auto" in words:
        return [*(word for word in words if not word.startswith("model.effort=")), "model.effort=0.05"]
    return [*words, "trainer.epochs=2"] if trains else words


def without_download(words, dataset):
    if NEEDS_NO_DOWNLOAD.fullmatch(dataset):
        return words
    folder, stand_in = REAL_DATA[dataset]
    root = os.environ.get("GNNBENCH_DATA")
    if root and Path(root, folder).is_dir():
        return words
    return [*(word for word in words if word != f"dataset={dataset}"), f"dataset={stand_in}"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_examples_run(page, cli, tmp_path):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, language, text in blocks:
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for line in re.findall(r"^(?:python -m gnnbench|scripts/run\.sh).*", text, re.MULTILINE):
                if "--help" not in line:
                    code, output = cli(*arguments_of(line))
                    assert code == 0, f"{line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
