"""The page, the folder and the figures of the diagnostics, on names that look like markup."""

import base64
import csv
import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

import infer
from infer.cli.main import run
from infer.output.drawing import figures, styled
from infer.output.save import tables
from infer.output.style import PlotStyle
from infer.stats.diagnostics.report import report
from tests.diagnostic_workspaces import HOSTILE, hostile, normsys, regions
from tests.small_workspaces import channel, one_bin


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


@pytest.fixture(scope="module")
def result():
    return report(hostile(), groups={HOSTILE[0]: HOSTILE[1]})


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    infer.save(result, path, style=PlotStyle(title=HOSTILE[0]))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("parts")
    source, inside = tmp_path_factory.mktemp("source") / "hostile.json", top / "a" / "b" / "paper"
    source.write_text(json.dumps(hostile()))
    assert run(["report", str(source), "--folder", str(inside)]) == 0
    return inside


def test_the_page_is_self_contained_and_names_stay_text(page):
    found = Page(page.read_text(encoding="utf-8"))
    assert not {"script", "link", "iframe", "svg"} & {tag for tag, _ in found.tags}
    assert all(name in found.text for name in HOSTILE)
    sections = {own["id"] for tag, own in found.tags if tag == "section"}
    assert {own["href"][1:] for tag, own in found.tags if tag == "a"} == sections
    wanted = "summary warnings fit scan limit goodness ranking pulls correlations yields provenance"
    assert sections == set(wanted.split())
    images = [own["src"].partition(",") for tag, own in found.tags if tag == "img"]
    assert len(images) >= 12
    for kind, _, content in images:
        assert kind == "data:image/svg+xml;base64" and b"<script" not in base64.b64decode(content)


def test_a_browser_finds_the_names_as_text(page, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program("chromium"), *flags, f"--user-data-dir={tmp_path}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "script" not in {tag for tag, _ in Page(dom).tags} and HOSTILE[0] in Page(dom).text


def test_no_name_leads_out_of_the_folder(folder):
    files = [path for path in folder.parents[2].rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {folder / d for d in ("figures", "tables", "results")}
    assert len(list(folder.glob("figures/yields-postfit-*.pdf"))) == 2
    assert infer.read_result(folder / "results" / "impacts.json").kind == "impacts"


def test_a_blind_report_leaves_nothing_of_an_earlier_one(tmp_path, monkeypatch):
    monkeypatch.setattr("infer.output.report_folder.sketches", lambda *_: {})
    infer.save_parts(report(regions()), tmp_path)
    edited, copied = tmp_path / "tables" / "gof-shares.tex", tmp_path / "results" / "mine.json"
    edited.write_text("mine")
    shutil.copy(tmp_path / "results" / "gof.json", copied)
    written = infer.save_parts(report(infer.load(regions(), asimov=True)), tmp_path)
    assert set(tmp_path.glob("*/[!.]*")) == {*written, edited, copied}


def test_a_report_does_not_replace_an_edited_table(tmp_path, monkeypatch):
    monkeypatch.setattr("infer.output.report_folder.sketches", lambda *_: {})
    result = report(regions())
    infer.save_parts(result, tmp_path)
    edited = tmp_path / "tables" / "gof-shares.tex"
    edited.write_text("mine")
    with pytest.raises(infer.InputError, match=r"gof-shares\.tex"):
        infer.save_parts(result, tmp_path)
    assert edited.read_text() == "mine"


def test_no_csv_cell_is_a_formula(folder):
    cells = set()
    for path in folder.glob("tables/*.csv"):
        with path.open(encoding="utf-8", newline="") as stream:
            cells |= {cell for row in csv.reader(stream) for cell in row}
    assert "'=1+1" in cells and HOSTILE[0] in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_the_latex_tables_compile(folder, tmp_path):
    tabulars = [path.read_text(encoding="utf-8") for path in sorted(folder.glob("tables/*.tex"))]
    assert len(tabulars) > 15 and any(r"\_a\%b\&c\#\{" in each for each in tabulars)
    body = "\n\n".join(tabulars)
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "all.tex").write_text(source + r"\end{document}", encoding="utf-8")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_stack_shows_its_numbers_and_its_names_as_they_are(result):
    figure = figures(result.yields)[f"postfit-{HOSTILE[0]}"]
    texts = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert texts[:2] == ["Data", "signal"] and len(texts) == len(HOSTILE) + 3
    assert r"\$x^\$" in texts and any(text.endswith(HOSTILE[2]) for text in texts)
    shown = result.yields.channels[HOSTILE[0]]
    data, ratio = (axes.containers[0].lines[0].get_ydata() for axes in figure.axes)
    assert list(data) == shown.data
    assert list(ratio) == pytest.approx(np.divide(shown.data, shown.postfit.total.values))


def test_blinded_bins_are_shaded_and_have_no_point():
    display = {"channels": {"SR": {"edges": [0, 100, 300], "axis": "$m$ [GeV]"}}}
    result = infer.yields(infer.load(regions(), blind="SR"), display=display)
    main, ratio = figures(result)["postfit-SR"].axes
    assert not main.containers and not ratio.containers
    assert main.get_legend().get_texts()[-1].get_text() == "Blinded"
    assert (ratio.get_xlim(), ratio.get_xlabel()) == ((0, 300), "$m$ [GeV]")
    assert list(tables(result)[0].rows[-1]) == ["Data", 1200, "blind"]


def test_at_a_bound_the_ranking_shows_the_impacts_without_it():
    found = infer.impacts(channel([10], [100], [60], [normsys("rate", 0.1)]))
    rate = found.impacts["rate"]
    assert (found.at_bound, rate.postfit_up, rate.postfit_down) == (True, 0, 0)
    upper = figures(found)["ranking"].axes[1]
    up, down = (bars[0].get_width() for bars in upper.containers[2:])
    assert (up, down) == (rate.linear, -rate.linear) and up < -0.1
    assert "ignoring the bound" in upper.get_xlabel()


def test_a_power_of_ten_is_written_beside_small_numbers():
    figure = figures(infer.pulls(one_bin(1e9, 100, 150)))["factors-1"]
    figure.draw_without_rendering()
    assert "10^{-8}" in figure.axes[0].xaxis.get_offset_text().get_text()


def test_nothing_is_cut_off_with_long_names(shared):
    model = infer.load(shared / "workspaces" / "ewkinos.json")
    drawn = [
        figures(infer.impacts(model, method="covariance"))["ranking"],
        figures(infer.yields(model))["summary-postfit"],
    ]
    for figure in drawn:
        with styled(PlotStyle()):
            figure.draw_without_rendering()
            legends = [axes.get_legend() for axes in figure.axes if axes.get_legend()]
            boxes = [own.get_tightbbox() for own in (*figure.axes, *figure.legends, *legends)]
        assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)


def test_a_saved_report_gives_its_page(cli, workspaces, tmp_path):
    saved = tmp_path / "report.json"
    done = cli("report", workspaces / "counting.yaml", "--asimov", "--asymptotic", "-o", saved)
    assert done.status == 0 and "Expected limit" in done.stdout and "Observed" not in done.stdout
    infer.save(infer.read_result(saved), tmp_path / "report.html")
    assert "No data were read in any channel" in (tmp_path / "report.html").read_text("utf-8")
