"""A method that trains no epochs has scores but no learning curves."""

import pytest
from matplotlib.figure import Figure

from gnnbench.report import SUFFIXES, report

pytestmark = pytest.mark.filterwarnings("error")

PROPAGATION = {"model": "label_propagation"}
TUTORIAL = {"experiment": "tutorial"}


@pytest.fixture
def panels(root, tmp_path, monkeypatch):
    """Draw the figure of the jobs written so far, and give its axes."""

    def draw():
        drawn = []
        monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.extend(figure.axes))
        report([root], tmp_path / "report.png")
        return drawn

    return draw


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_is_written(job, root, tmp_path, capsys, suffix):
    job(PROPAGATION | {"dataset": "alone"}, [0.7] * 3, has_curves=False, data="another")
    job(PROPAGATION, [0.7] * 3, has_curves=False)
    job()
    report([root], tmp_path / f"report{suffix}")
    printed = capsys.readouterr().out
    assert printed.count("70.0 ± 0.0") == 2 and "no result" not in printed
    assert (tmp_path / f"report{suffix}").stat().st_size > 0


@pytest.mark.parametrize("experiment", [{}, TUTORIAL])
def test_alone_it_gets_no_empty_panels(job, root, tmp_path, panels, experiment):
    job(PROPAGATION | experiment, has_curves=False)
    report([root], tmp_path / "report.html")
    assert "Learning curves" not in (tmp_path / "report.html").read_text("utf-8")
    assert [axes.get_title() for axes in panels()] == ["Test accuracy (%), 95% CI"]


def test_beside_a_network_the_colours_of_scores_and_curves_still_match(job, panels):
    job(PROPAGATION, [0.9], has_curves=False)
    job({"model": "gcn"}, [0.8])
    scores, loss, validation = panels()
    assert [label.get_text() for label in scores.get_yticklabels()] == ["#1 label_propagation", "#2 gcn"]
    for axes in (loss, validation):
        [line] = axes.lines
        assert (line.get_label(), line.get_color()) == ("#2 gcn", scores.lines[1].get_color())


def test_its_panel_in_the_tutorial_leaves_the_others_their_scale(job, panels):
    job(PROPAGATION | TUTORIAL, [0.9], has_curves=False)
    job(TUTORIAL, [0.8])
    propagation, network, *_ = panels()
    assert [text.get_text() for text in propagation.texts] == ["No learning curves"]
    assert len(network.lines) == 3 and len(network.get_yticks()) > 2
