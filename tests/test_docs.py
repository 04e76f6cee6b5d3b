"""The `sh` and `python` blocks of the README and the docs run, shortened, in the order of their page."""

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
NEEDS = {"citeseer": "CiteSeer", "pubmed": "PubMed", "mutag": "MUTAG"}


def arguments_of(line):
    for pattern, shorter in SHORT.items():
        line = re.sub(pattern, shorter, line)
    words = shlex.split(re.sub(r"^(python -m gnnbench|scripts/run\.sh)", "", line), comments=True)
    return words if words and words[0] in COMMANDS else [*words, "trainer.epochs=2"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_examples_run(page, cli, real_data, tmp_path):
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
                if not re.search("dataset=(synthetic|files|ring|pyg)|experiment=wide", line):
                    real_data(next((folder for word, folder in NEEDS.items() if word in line), "Cora"))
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
