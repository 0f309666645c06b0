"""Saving, reading back and drawing, on real results."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

from infer.output.canvas import label, literal, new_axes
from infer.output.drawing import figure_files, figures, sketches
from infer.output.save import save
from infer.output.saved import read_result
from infer.output.style import EXPERIMENT_STYLES, PlotStyle


@pytest.fixture
def saved(cli, workspaces, tmp_path):
    def run(command, name="result.json"):
        assert cli(command, workspaces / "counting.yaml", "-o", tmp_path / name).status == 0
        return tmp_path / name

    return run


def svg_texts(content):
    """Matplotlib writes each piece of text as a comment above its outlines."""
    ElementTree.fromstring(content)
    return re.findall("<!-- (.*?) -->", content.decode())


@pytest.mark.parametrize("command", ["fit", "limit"])
def test_a_saved_result_reads_back_whole(saved, tmp_path, command):
    result = read_result(saved(command))
    assert read_result(saved(command, "result.yaml")) == result
    save(result, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "result.json").read_bytes()


def test_redrawing_gives_the_commands_own_bytes(cli, workspaces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suffixes = ("png", "pdf", "svg")
    direct, redrawn = ([f"--plot={stem}.{s}" for s in suffixes] for stem in "ab")
    assert cli("limit", workspaces / "counting.yaml", "-o", "r.json", *direct).status == 0
    assert cli("plot", "r.json", *reversed(redrawn)).status == 0
    for suffix in suffixes:
        content = Path(f"a.{suffix}").read_bytes()
        assert content == Path(f"b.{suffix}").read_bytes()
        assert not re.search(b"CreationDate|dc:date", content)


def test_an_overlay_has_the_users_labels(cli, saved, tmp_path):
    options = ["--label=_first", "--label=second", "--title=T", "--xlabel=X", "--experiment=A B"]
    paths = [saved("limit", "a.json"), saved("limit", "b.json")]
    assert cli("plot", *paths, *options, "--plot", tmp_path / "both.svg").status == 0
    texts = svg_texts((tmp_path / "both.svg").read_bytes())
    assert {"T", "X", "A", " B"} <= set(texts)
    assert all(any(name in text for text in texts) for name in ("_first", "second"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"kind": "../x"}, "unknown kind"),
        ({"kind": None}, "not a saved result"),
        ({"observed": "high"}, "observed"),
        ({"expected": [1.0]}, "result.json"),
    ],
)
def test_a_damaged_result_is_refused(cli, saved, tmp_path, change, words):
    path = saved("limit")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    outcome = cli("plot", path, "--plot", tmp_path / "x.png")
    assert (outcome.status, words in outcome.stderr) == (2, True)


def test_results_of_two_kinds_are_not_overlaid(cli, saved, tmp_path):
    outcome = cli("plot", saved("fit", "a.json"), saved("limit"), "--plot", tmp_path / "x.png")
    assert (outcome.status, "fit and limit" in outcome.stderr) == (2, True)


def test_cls_and_bayesian_limits_share_a_plot(root):
    saved = root / "tests" / "stored" / "v1" / "saved"
    limits = {kind: read_result(saved / f"{kind}.json") for kind in ("limit", "limit-bayes")}
    (figure,) = figures(limits).values()
    drawn = figure.axes[0].lines[0].get_xdata()
    assert list(drawn) == [limit.observed for limit in limits.values()]


def test_a_whole_name_chooses_one_figure(monkeypatch, saved, tmp_path):
    drawn = dict.fromkeys(["pulls-1", "pulls-10"], lambda: new_axes()[0])
    monkeypatch.setattr("infer.output.drawing.sketches", lambda *_: drawn)
    result, path = read_result(saved("fit")), tmp_path / "x.svg"
    assert [len(save(result, path, figure=name)) for name in ("pulls-1", "pulls")] == [1, 2]


def test_styles_draw_and_leave_no_trace(saved):
    result, before = read_result(saved("limit")), matplotlib.rcParams.copy()
    for name in EXPERIMENT_STYLES:
        style = PlotStyle(style=name, experiment="Test Internal", conditions=r"$\sqrt{s}$")
        (content,) = figure_files(sketches(result, style), [Path("x.svg")], style).values()
        assert "Test" in svg_texts(content)
    assert {**dict.copy(matplotlib.rcParams), "backend": 0} == {**dict.copy(before), "backend": 0}


def test_names_stay_text_and_further_figures_stay_in_the_folder():
    figure, axes = new_axes()
    for name in (r"$\bad$", "_hidden", "a$"):
        axes.plot([0], label=literal(name))
    assert len(axes.legend().texts) == 3
    axes.set(title=label(r"$\bad$"), xlabel=label(r"$\mu$"))
    assert (axes.get_title(), axes.get_xlabel()) == (r"\$\bad\$", r"$\mu$")
    drawn = dict.fromkeys(["main", "../../a", "a"], lambda: figure)
    files = figure_files(drawn, [Path("out/x.svg")], PlotStyle())
    assert list(map(str, files)) == ["out/x.svg", "out/x-a.svg", "out/x-a_.svg"]
