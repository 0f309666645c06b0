import csv
import json

import numpy as np
import pytest

from infer.batch.grid import grid
from infer.errors import InputError
from infer.output.drawing import figures
from infer.output.save import save
from infer.output.saved import read_result
from tests.small_grids import background_only, example, signal_patch, write_grid
from tests.small_workspaces import modifier


def bundled(workspaces, name, **options):
    background, _, patchset = example(workspaces, name)
    return grid(background, patchset=patchset, **options)


def drawn_lines(figure):
    return {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}


def test_the_plane_is_drawn_and_tabulated_from_its_saved_result(workspaces, tmp_path):
    result = bundled(workspaces, "plane")
    save(result, tmp_path / "plane.json")
    assert read_result(tmp_path / "plane.json") == result
    drawn = figures(result)
    assert list(drawn) == ["exclusion", "limit", "significance"]
    (observed,) = result.contours["observed"]
    assert (drawn_lines(drawn["exclusion"])["Observed"][:-1] == observed).all()
    save(result, tmp_path / "contours.csv", table="contours")
    rows = list(csv.reader((tmp_path / "contours.csv").read_text().splitlines()))
    assert rows[0] == ["Contour", "Piece", "m_parent", "m_daughter"]
    assert [tuple(map(float, row[2:])) for row in rows if row[0] == "Observed"] == observed


def test_the_limit_curve_is_multiplied_by_the_cross_sections(workspaces):
    table = workspaces / "bump" / "cross_sections.csv"
    result = bundled(workspaces, "bump", cross_sections=table, points=["peak_[456]00"])
    figure = figures(result)["limit"]
    lines, theory = drawn_lines(figure), [111.8, 40.06, 17.32]
    assert lines["Theory"][:, 1] == pytest.approx(theory)
    limits = np.array([point.observed for point in result.points.values()])
    assert lines["Observed"][:, 1] == pytest.approx(limits * theory)
    assert figure.axes[0].get_ylabel().endswith("σ [fb]")


@pytest.mark.parametrize("options", [[], ["--slice", "x2=0"], ["--asimov"]])
def test_failed_points_and_those_without_a_limit_are_marked(cli, tmp_path, options):
    patches = {f"s_{x}_{y}": signal_patch([40 / x / (y + 1)]) for x in (1, 2, 3) for y in (0, 1)}
    patches["s_4_0"] = signal_patch([30], modifier("free", "normfactor"))
    patches["s_5_0"] = [{"op": "remove", "path": "/nothing"}]
    arguments = write_grid(tmp_path, background_only([50], [55]), patches)
    files = ("-o", tmp_path / "r.json", "-o", tmp_path / "r.tex", "--plot", tmp_path / "r.pdf")
    outcome = cli("grid", *arguments, *options, *files)
    assert "Points without a limit" in outcome.stdout
    for figure in figures(read_result(tmp_path / "r.json")).values():
        lines = drawn_lines(figure)
        assert (lines["No limit"][0, 0], lines["Failed"][0, 0]) == (4, 5)


def test_three_coordinates_give_the_table_and_advice_for_a_plot(cli, tmp_path):
    names = ["s_5_2_1", "s_5_3_1", "s_6_2_1", "s_7_4_1", "s_6_3_2"]
    arguments = write_grid(
        tmp_path, background_only([50], [55]), dict.fromkeys(names, signal_patch([9]))
    )
    outcome = cli("grid", *arguments, "-o", tmp_path / "r.json", "--plot", tmp_path / "r.png")
    assert outcome.status == 2
    assert "--slice x3=1 for 4 points" in outcome.stderr
    assert "s_6_3_2" in outcome.stdout
    assert json.loads((tmp_path / "r.json").read_text())["contours"] == {}


@pytest.mark.parametrize("options", [{}, {"slice": {"m_daughter": 0}}])
def test_overlays_name_each_result(workspaces, options):
    results = {"data": bundled(workspaces, "plane", **options)}
    results["blind"] = bundled(workspaces, "plane", asimov=True, **options)
    (figure,) = figures(results).values()
    entries = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert entries == ["data", "blind", "Observed", "Expected"]


def test_grids_with_swapped_axes_cannot_share_a_plot(workspaces):
    swapped = bundled(workspaces, "plane", axes=["m_daughter", "m_parent"])
    with pytest.raises(InputError, match="on different axes"):
        figures({"usual": bundled(workspaces, "plane"), "swapped": swapped})
