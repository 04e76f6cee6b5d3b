import csv
import subprocess
import sys

import numpy as np
import pytest
from markdown_it import MarkdownIt

from gnnbench.errors import UserError
from gnnbench.report import SUFFIXES, plots, report
from gnnbench.report.curves import average
from gnnbench.spreadsheet import guard_formula

AWKWARD = r"=[/bold]|<i>_a_</i>&amp;$\frac$*%#{`~"


def test_the_table_imports_nothing_slow_and_suits_an_ascii_terminal(job, root, monkeypatch):
    job({"model": "größe"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    code = (
        "import sys, pathlib, gnnbench.report as r; r.report([pathlib.Path(sys.argv[1])]);"
        "slow = {'torch', 'hydra', 'omegaconf', 'matplotlib', 'jinja2', 'scipy.stats'} & set(sys.modules);"
        "assert not slow, slow"
    )
    done = subprocess.run([sys.executable, "-c", code, root], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "81.0 +- 1.0" in done.stdout


@pytest.mark.parametrize("columns", [40, 80])
def test_many_settings_never_cut_a_number(job, root, capsys, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for value in (1, 2):
        job({f"model.setting_number_{i}": value for i in range(6)})
    report([root])
    text = capsys.readouterr().out
    assert " ".join(text.split()).count("81.0 ± 1.0 78.5, 83.5") == 2
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', '{"format": 99}'])
def test_jobs_with_no_result_are_listed(job, root, capsys, content):
    job()
    job({"optimizer.lr": 99}, error="Traceback (most recent call last):\n  ...\nValueError: diverged")
    job({"model": "sage"}, finished=False)
    (job({"model": "gin"}) / "result.json").write_text(content)
    (job(finished=False) / "config.yaml").write_text("{")
    report([root])
    text = capsys.readouterr().out
    assert "81.0" in text and "ValueError: diverged (3 runs failed)" in text
    assert "failed: dataset=cora model=gcn optimizer.lr=99" in text
    assert "unfinished: dataset=cora model=sage" in text and "unfinished: 0004" in text
    assert "unreadable: dataset=cora model=gin" in text


def test_mistakes_are_named(job, root, tmp_path):
    with pytest.raises(UserError, match="not a folder"):
        report([root])
    with pytest.raises(UserError, match="no runs"):
        report([tmp_path])
    job(finished=False)
    with pytest.raises(UserError, match=r"\.html"):
        report([root], tmp_path / "report.docx")
    with pytest.raises(UserError, match="nothing to draw"):
        report([root], tmp_path / "report.png")
    (tmp_path / "taken.md").mkdir()
    with pytest.raises(UserError, match="is a folder"):
        report([root], tmp_path / "taken.md")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["outputs", "taken.md"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_stays_text(job, root, tmp_path, capsys, monkeypatch, suffix):
    monkeypatch.setenv("COLUMNS", "200")
    job({"model": AWKWARD, "dataset": AWKWARD})
    (job({"model": "two\nlines\x1b[2J", "dataset": AWKWARD}) / "seed0" / "curves.json").write_text("[")
    job({"model": "undefined", "dataset": AWKWARD}, [None])
    job({"model": AWKWARD}, error=AWKWARD)
    out = tmp_path / "new" / f"report{suffix}"
    report([root], out)

    printed = capsys.readouterr().out
    assert printed.count(AWKWARD) == 4 and r"two\nlines\x1b[2J" in printed
    if suffix == ".md":
        tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(out.read_text("utf-8"))
        spans = [span for token in tokens for span in token.children or []]
        assert {span.type for span in spans} == {"text"}
        assert AWKWARD in [span.content for span in spans]
    elif suffix == ".csv":
        first, *_, failed = csv.DictReader(out.read_text("utf-8").splitlines())
        assert (first["model"], float(first["test_mean"])) == (f"'{AWKWARD}", pytest.approx(0.81))
        assert failed["status"] == "failed"
    elif suffix == ".tex":
        assert r"\&amp;\$\textbackslash{}frac\$*\%\#\{" in out.read_text("utf-8")
    elif suffix == ".html":
        assert "<i>" not in out.read_text("utf-8")
    else:
        assert suffix[1:].upper().encode() in out.read_bytes()[:5]


def test_formulas_are_guarded_and_numbers_are_not():
    for cell in ("=1+1", "+a", "-1+2", "@sum", " =1", "\tx"):
        assert guard_formula(cell) == f"'{cell}"
    for cell in ("", "gcn", "a=b", "-1", "-1.5e-3"):
        assert guard_formula(cell) == cell


def test_curves_end_once_most_runs_have_stopped():
    band = average([np.array([1.0, 2]), np.array([3.0, np.inf, 5]), np.array([5.0, 4, 7, 9])])
    assert (list(band.epochs), list(band.mean)) == ([1, 2, 3], [3, 3, 6])
    assert band.std == pytest.approx([2, 2**0.5, 2**0.5])


def test_the_tutorial_gets_a_panel_per_model(job, root, tmp_path, monkeypatch):
    for model in ("gcn", "sage", "gat"):
        job({"model": model, "experiment": "tutorial"})
    drawn = []
    monkeypatch.setattr(plots.Figure, "savefig", lambda figure, *_, **__: drawn.extend(figure.axes))
    report([root], tmp_path / "tutorial.png")
    assert [axes.get_title().partition(":")[0] for axes in drawn[:3]] == ["gat", "gcn", "sage"]
    assert [len(axes.lines) for axes in drawn] == [3, 3, 3, 1, 1, 1]
