import csv
import json
import math

import numpy as np
import pyhf
import pytest
import yaml
from jsonpatch import apply_patch
from matplotlib.path import Path
from scipy.optimize import brentq
from scipy.stats import norm, poisson

from infer.batch.grid import grid
from tests.small_grids import background_only, example, signal_patch, write_grid
from tests.small_workspaces import modifier, one_bin

SIGNALS = {"m100": 40, "m200": 20, "m300": 10, "m1000": 5}


@pytest.fixture
def line(tmp_path):
    patches = {name: signal_patch([signal]) for name, signal in SIGNALS.items()}
    return write_grid(tmp_path, background_only([50], [55]), patches)


def closed_form_cls(signal, background=50, observed=55):
    def root_q(n):
        return math.sqrt(2 * (signal + background - n + n * math.log(n / (signal + background))))

    return norm.sf(root_q(observed)) / norm.cdf(root_q(background) - root_q(observed))


def test_a_line_of_patch_files_needs_no_options(cli, line):
    result = cli("grid", *line, "--json").json
    events = brentq(lambda signal: closed_form_cls(signal) - 0.05, 6, 100)
    assert list(result["points"]) == list(SIGNALS)
    for name, point in result["points"].items():
        assert point["coordinates"] == {"m": float(name[1:])}
        assert point["observed"] == pytest.approx(events / SIGNALS[name], rel=1e-4)
        assert point["cls"] == pytest.approx(closed_form_cls(SIGNALS[name]), rel=1e-3)
        assert point["z"] == pytest.approx(math.sqrt(2 * (55 * math.log(1.1) - 5)), rel=1e-4)
    (found,) = result["excluded_ranges"]["observed"]
    assert found == pytest.approx([100, 100 + 100 * math.log2(40 / events)], rel=1e-4)
    assert len(result["provenance"]["inputs"]) == 5


def test_every_way_to_give_the_points_agrees(cli, line, tmp_path, dask_cluster):
    wanted = cli("grid", *line, "--json").json["points"]
    (whole := tmp_path / "whole").mkdir()
    for name, signal in SIGNALS.items():
        (whole / f"{name}.json").write_text(json.dumps(one_bin(signal, 50, 55)))
    for arguments in (
        [*line[:2], *tmp_path.glob("patch.*")],
        [*line[:2], tmp_path / "*.json"],
        [*line, "--jobs", 2],
        [*line, "--scheduler", dask_cluster.address],
        ["-", *line[1:]],
    ):
        assert cli("grid", *arguments, "--json", stdin=line[0].read_text()).json["points"] == wanted
    for arguments in ([whole / "*.json"], list(whole.iterdir())):
        for name, point in cli("grid", *arguments, "--json").json["points"].items():
            assert point["expected"] == pytest.approx(wanted[name]["expected"])


def test_a_common_patch_follows_at_every_point(cli, line, tmp_path):
    more = [{"op": "replace", "path": "/observations/0/data/0", "value": 60}]
    (path := tmp_path / "more.json").write_text(json.dumps(more))
    point = cli("grid", *line, "-p", path, "--json").json["points"]["m200"]
    assert point["cls"] == pytest.approx(closed_form_cls(20, observed=60), rel=1e-3)


def test_the_bundled_plane_agrees_with_pyhf(cli, workspaces):
    background, _, patchset = arguments = example(workspaces, "plane")
    points = cli("grid", *arguments, "--json").json["points"]
    patches = {
        p["metadata"]["name"]: p["patch"] for p in json.loads(patchset.read_text())["patches"]
    }
    for name in ("signal_700_400", "signal_900_200"):
        workspace = pyhf.Workspace(
            apply_patch(yaml.safe_load(background.read_text()), patches[name])
        )
        model = workspace.model()
        cls, band = pyhf.infer.hypotest(1, workspace.data(model), model, return_expected_set=True)
        assert points[name]["cls"] == pytest.approx(cls, rel=2e-3)
        assert points[name]["cls_expected"] == pytest.approx(np.array(band), rel=2e-3)


def test_points_that_fail_or_have_no_limit_stop_no_other(cli, line, tmp_path):
    (tmp_path / "patch.m150.json").write_text("[{")
    absorbed = signal_patch([30], modifier("free", "normfactor"))
    (tmp_path / "patch.m400.json").write_text(json.dumps(absorbed))
    negative = {"op": "replace", "path": "/channels/0/samples/0/data/0", "value": -50}
    (tmp_path / "patch.m500.json").write_text(json.dumps([*signal_patch([-1]), negative]))
    outcome = cli("grid", *line, "--json")
    result = json.loads(outcome.stdout)
    points = result["points"]
    assert (outcome.status, cli("grid", *line, "--point", "m[1-4]00").status) == (1, 0)
    statuses = {name: point["status"] for name, point in points.items() if point["status"] != "ok"}
    assert statuses == {"m150": "failed", "m400": "no limit", "m500": "failed"}
    assert "patch.m150.json" in points["m150"]["failure"]
    assert [points["m500"][key] for key in ("cls", "observed", "z")] == [None] * 3
    assert points["m400"]["cls"] > 0.05
    assert result["excluded_ranges"]["observed"][0] == [100, 100]
    assert all(f"'{name}'" in outcome.stderr for name in statuses)
    assert cli("grid", *line, "--point", "m500").status == 1
    assert cli("grid", *line, "--point", "m150").status == 2
    unsafe = cli("grid", *line, "--global")
    assert (unsafe.status, "no global significance" in unsafe.stderr) == (1, True)


@pytest.mark.parametrize("option", [["--asimov"], ["--blind", "sr"], ["--inject", 1]])
def test_a_blind_grid_does_not_depend_on_the_data(cli, line, option):
    before = cli("grid", *line, *option, "--json").json
    line[0].write_text(json.dumps(background_only([50], [90])))
    assert cli("grid", *line, *option, "--json").json["points"] == before["points"]
    assert "observed" not in before["excluded_ranges"]
    assert [before["points"]["m200"][key] for key in ("cls", "observed", "z")] == [None] * 3


def test_the_median_point_decides_on_toys_for_all(cli, tmp_path):
    patches = {"m1": signal_patch([4, 0]), "m2": signal_patch([2, 0]), "m3": signal_patch([0, 9])}
    arguments = write_grid(tmp_path, background_only([0.4, 20], [0, 20]), patches)
    result = cli("grid", *arguments, "--json").json
    assert result["calculator"] == "toys"
    assert "median point" in result["warnings"][0]
    assert result["points"]["m1"]["observed"] == pytest.approx(-math.log(0.05) / 4, rel=0.02)
    assert result["points"]["m2"]["cls"] == pytest.approx(math.exp(-2), rel=0.03)
    exact = poisson.cdf(20, 29) / poisson.cdf(20, 20)
    assert result["points"]["m3"]["cls"] == pytest.approx(exact, rel=0.03)

    assert cli("grid", *arguments, "--asymptotic", "--json").json["calculator"] == "asymptotic"
    (tmp_path / "patch.m2.json").write_text(json.dumps(signal_patch([0, 2])))
    result = cli("grid", *arguments, "--json").json
    assert result["calculator"] == "asymptotic"
    assert any("At 1 point counts are low" in text for text in result["warnings"])


def test_saved_toys_are_kept_apart_by_point(cli, line, tmp_path):
    arguments = ("grid", *line, "--point", "m[12]00", "--toys", 200, "--json")
    first = cli(*arguments, "--toy-folder", tmp_path / "toys").json["points"]
    assert sorted(path.name for path in (tmp_path / "toys").iterdir()) == ["m100", "m200"]
    assert cli(*arguments, "--toy-folder", tmp_path / "toys").json["points"] == first


def test_the_default_background_is_not_overwritten(cli, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line[0].rename("workspace.json")
    assert "is an input" in cli("grid", *line[1:], "-o", "workspace.json").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--patchset", "x.json"], "either --patches or --patchset"),
        (["--patches", "none*.json"], "No file matches"),
        (["--slice", "m"], "NAME=VALUE"),
        (["--slice", "m=150"], "No point has m = 150"),
        (["--point", "m101"], "Did you mean"),
        (["--scales", "cubic"], "must be one of linear, log"),
        (["--asimov", "--global"], "cannot be blind"),
        (["--fix", "nothing"], "No parameter matches"),
    ],
)
def test_bad_options_are_refused(cli, line, options, message):
    outcome = cli("grid", *line, *options)
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr


def test_axes_that_leave_a_coordinate_out_come_with_a_warning(cli, workspaces):
    chosen = ("--point", "signal_[35]00_?75", "--point", "signal_700_0", "--axes", "m_parent")
    assert (
        "also differ in 'm_daughter'" in cli("grid", *example(workspaces, "plane"), *chosen).stderr
    )


@pytest.mark.parametrize(
    ("name", "option", "files"),
    [("sbottom", "patches", "patch.*.json"), ("trilepton", "patchset", "patchset.json")],
)
def test_published_grids(shared, name, option, files):
    folder = shared / "grids" / name
    result = grid(folder / "BkgOnly.json", **{option: folder / files})
    with (folder / "expected.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    for row in rows:
        point = result.points[row["point"]]
        wanted = float(row["limit_observed"]), float(row["limit_expected_median"])
        assert (point.observed, point.expected[2]) == pytest.approx(wanted, rel=0.005), row
    rest = {n: result.points[n].status for n in result.points.keys() - {r["point"] for r in rows}}
    assert rest == ({"sbottom_700_680_550": "no limit"} if name == "sbottom" else {})
    if name == "trilepton":
        (ring,) = result.excluded_areas["observed"]
        places = np.transpose([result.positions(0), result.positions(1)])
        inside = Path(ring).contains_points(places + 1e-6 * ((250, 50) - places))
        assert list(inside) == [point.cls < 0.05 for point in result.points.values()]
