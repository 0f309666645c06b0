import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import infer
from infer import progress
from infer.minimize.search import Search
from tests.closed_forms import deviance, on_off_deviance, one_bin_ratio
from tests.small_workspaces import channel, modifier, one_bin


@given(st.floats(1e-3, 1e3), st.floats(1, 200), st.integers(0, 300))
@settings(max_examples=20)
def test_one_poisson_bin(signal, background, count):
    result = infer.scan(one_bin(signal, background, count), points=7)
    heights = [one_bin_ratio(mu, signal, background, count) for mu in result.values]
    assert result.twice_delta_nll == pytest.approx(heights, abs=1e-6)
    assert result.values[0] >= 0
    for found in result.intervals:
        assert found.level == pytest.approx(stats.chi2.ppf(found.cl, 1))
        assert result.values[0] <= found.lower < found.upper < result.values[-1]
        low, high = (one_bin_ratio(x, signal, background, count) for x in found.pieces[0])
        assert high == pytest.approx(found.level, rel=1e-5)
        assert low == pytest.approx(found.level, rel=1e-5) or (found.lower == 0 and low < high)


def test_on_off_with_its_expected_and_statistical_curves():
    signal, background, error, on = 12.0, 20.0, 4.0, 50
    tau = background / error**2
    workspace = one_bin(signal, background, on, error)
    result = infer.scan(workspace, range=(0, 5), points=6, expected=True, stat_only=True)
    mus = np.arange(6.0)
    assert result.values == mus.tolist()
    observed = [on_off_deviance(mu * signal, on, tau * background, tau) for mu in mus]
    assert result.twice_delta_nll == pytest.approx(observed, abs=1e-6)
    assert result.stat_only.twice_delta_nll == pytest.approx(
        deviance(on, mus * signal + background), abs=1e-5
    )
    fitted = optimize.minimize_scalar(
        lambda b: deviance(on, signal + b) + deviance(tau * background, tau * b), (15, 30)
    ).x
    expected = [on_off_deviance(mu * signal, signal + fitted, tau * fitted, tau) for mu in mus]
    assert result.expected.twice_delta_nll == pytest.approx(expected, abs=1e-5)


def test_intervals_do_not_depend_on_the_points(workspaces):
    model = infer.load(workspaces / "measurement.yaml")
    ends = [
        [end for found in infer.scan(model, **options).intervals for end in found.pieces[0]]
        for options in ({}, {"points": 2, "range": (3, 4)})
    ]
    assert ends[1] == pytest.approx(ends[0], rel=1e-6)
    alone = infer.interval(model, method="profile")
    assert [alone.lower, alone.upper] == pytest.approx(ends[0][:2], rel=1e-6)


def two_minima(high=1.3, low=1.3):
    """Either sign of `tilt` raises the background to the data."""
    tilt = modifier("tilt", "normsys", {"hi": high, "lo": low})
    return channel([0.0, 10.0], [400.0, 0.0], [560, 10], [tilt])


def tilt_deviance(tilt, high, low):
    return deviance(560, 400 * (high if tilt > 0 else low) ** abs(tilt)) + tilt**2


def test_a_disconnected_interval():
    result = infer.scan(two_minima(), param="tilt", points=3)
    best = optimize.minimize_scalar(tilt_deviance, bounds=(1, 2), args=(1.3, 1.3))
    for found in result.intervals:
        (a, b), (c, d) = found.pieces
        assert (a, b) == pytest.approx((-d, -c), rel=1e-5)
        assert tilt_deviance(d, 1.3, 1.3) - best.fun == pytest.approx(found.level, rel=1e-4)
        assert (found.lower, found.upper) == (a, d)
    assert any("disconnected" in warning for warning in result.warnings)
    assert (
        len(infer.interval(infer.load(two_minima(), poi="tilt"), method="profile").intervals) == 2
    )


def test_a_belt_reaches_the_outermost_piece():
    best = optimize.minimize_scalar(tilt_deviance, bounds=(1, 2), args=(1.3, 1.3))
    found = infer.interval(infer.load(two_minima(), poi="tilt"), asymptotic=True)
    assert found.lower == pytest.approx(-found.upper, rel=1e-3)
    assert tilt_deviance(found.upper, 1.3, 1.3) - best.fun == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("param", [["tilt"], ["mu", "tilt"]])
def test_a_lower_minimum_than_the_free_fit_is_used(monkeypatch, param):
    monkeypatch.setattr(Search, "improve", lambda self, fits, *_: np.zeros(len(fits), bool))
    workspace = two_minima(high=1.15, low=1.35)
    workspace["measurements"][0]["config"]["parameters"] = [{"name": "tilt", "inits": [2.0]}]
    result = infer.scan(workspace, param=param, points=9)
    best = optimize.minimize_scalar(tilt_deviance, bounds=(-2, -1), args=(1.15, 1.35))
    assert np.ravel(result.best_fit)[-1] == pytest.approx(best.x, abs=1e-4)
    assert any("lower in -2 ln L" in warning for warning in result.warnings)


def test_impossible_values_are_null():
    model = infer.load(one_bin(10.0, 20.0, 22), bounds={"mu": (-3.5, 5)})
    result = infer.scan(model, range=(-4, 1), points=6)
    assert result.twice_delta_nll[:3] == [None] * 3
    assert result.twice_delta_nll[3:] == pytest.approx(deviance(22, np.array([10, 20, 30])))
    assert "outside its bounds" in result.warnings[0]
    assert "at 2 of the scanned points" in result.warnings[1]


def test_an_enormous_range(workspaces):
    """Rounding noise in such heights must not pass for a lower minimum."""
    heights = infer.scan(workspaces / "search.json", range=(0, 1e12), points=3).twice_delta_nll
    assert heights[2] == pytest.approx(2 * heights[1], rel=1e-3)


def test_a_flat_profile_has_an_open_interval():
    result = infer.scan(
        channel([10.0], [20.0], [35], [modifier("norm", "normfactor")]), param="norm"
    )
    assert result.intervals[0].lower == 0
    assert deviance(35, 20 * result.intervals[0].upper) == pytest.approx(1, rel=1e-3)
    absorbed = one_bin(10.0, 20.0, 25)
    absorbed["channels"][0]["samples"][0]["modifiers"].append(modifier("k", "normfactor"))
    assert infer.scan(absorbed).intervals[0].upper is None


def test_two_parameters():
    workspace = channel([10.0, 0.0], [400.0, 900.0], [520, 900], [modifier("norm", "normfactor")])
    steps = []

    class Bar:
        def __enter__(self):
            return steps.append

        def __exit__(self, *_):
            pass

    with progress.listening(lambda *_: Bar()):
        result = infer.scan(workspace, param=["mu", "norm"], points=30)
    assert sum(steps) == 900

    def height(mu, norm):
        return deviance(520, 10 * mu + 400 * norm) + deviance(900, 900 * norm)

    mu, norm = np.meshgrid(*result.values, indexing="ij")
    assert result.twice_delta_nll == pytest.approx(height(mu, norm), abs=1e-6)
    assert result.best_fit == pytest.approx((12, 1))
    for contour, level in zip(result.contours, (2.30, 5.99), strict=True):
        (line,) = contour.lines
        assert line[0] == line[-1]
        assert height(*np.transpose(line)) == pytest.approx(level, abs=0.03)


def test_two_parameters_with_others_profiled(workspaces):
    path = workspaces / "search.json"
    result = infer.scan(path, param=["mu_top", "jes"], range=[(0.8, 1.3), (-2, 1)], points=3)
    held = infer.fit(infer.load(path, fix={"mu_top": 1.3, "jes": -2.0}))
    assert result.twice_delta_nll[2][0] == pytest.approx(
        held.twice_nll - infer.fit(path).twice_nll, abs=1e-5
    )


def test_wald_interval():
    result = infer.interval(one_bin(10.0, 50.0, 81), method="wald", cl=0.9)
    reach = stats.norm.isf(0.05) * math.sqrt(81) / 10
    assert (result.lower, result.upper) == pytest.approx((3.1 - reach, 3.1 + reach))
    assert infer.interval(one_bin(10.0, 50.0, 52), method="wald").lower == 0


def test_each_branch_is_followed(shared):
    """The values are the lowest of fits from many random starts."""
    result = infer.scan(shared / "workspaces/sleptons.json", range=(2, 5), points=7)
    lowest = [7.230, 10.599, 14.580, 19.120, 24.111, 29.288, 34.400]
    assert result.twice_delta_nll == pytest.approx(lowest, abs=2e-3)


def test_a_signal_that_can_be_switched_off(shared):
    folder = shared / "grids/sbottom"
    model = infer.load(folder / "BkgOnly.json", patches=[folder / "patch.sbottom_700_680_550.json"])
    narrow, wide = infer.scan(model, points=5).intervals
    assert (len(narrow.pieces), narrow.upper, wide.pieces) == (2, None, [(0, None)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--param", "mu", "--param", "mu"], "twice"),
        (["--param", "mu", "--param", "jes", "--param", "btag"], "one parameter or two"),
        (["--param", "staterror_SR"], "Name one"),
        (["--param", "jes", "--fix", "jes"], "is fixed"),
        (["--range", "0:1", "--range", "0:2"], "more ranges than parameters"),
        (["--range", "-3:-1"], "outside its bounds"),
        (["--points", "1000000"], "from 2 to 10000"),
    ],
)
def test_bad_options(cli, workspaces, options, message):
    outcome = cli("scan", workspaces / "search.json", *options)
    assert outcome.status == 2
    assert message in " ".join(outcome.stderr.split())


@pytest.mark.parametrize("options", [[], ["--param", "mu", "--param", "mu_zz"]])
def test_saving_drawing_and_overlaying(cli, workspaces, tmp_path, options):
    saved, table = [tmp_path / "a.json", tmp_path / "b.yaml"], tmp_path / "scan.csv"
    command = ["scan", workspaces / "measurement.yaml", "--points", 8, *options]
    extras = ["--expected", "--stat-only", "-o", table, "--plot", tmp_path / "one.svg"]
    assert "Stat. only" in cli(*command, "-o", saved[0], *extras).stdout
    assert len(table.read_text().splitlines()) == 1 + (64 if options else 8)
    assert "95% CL" in (tmp_path / "one.svg").read_text()
    assert cli(*command, "-o", saved[1], "--asimov").status == 0
    assert cli("plot", *saved, "--plot", tmp_path / "both.svg").status == 0
    assert "b (blind)" in (tmp_path / "both.svg").read_text()


def test_an_interval_finds_a_dip_between_two_rising_nodes():
    shape = {"hi_data": [5195.092, 949.856, 1367.326], "lo_data": [4462.335, 1013.063, 1208.752]}
    modifiers = [
        modifier("a", "normsys", {"hi": 1.063, "lo": 0.933}),
        modifier("b", "normsys", {"hi": 1.105, "lo": 0.967}),
        modifier("h", "histosys", shape),
    ]
    yields = [182.527, 228.429, 258.428], [4852.898, 1074.796, 1167.515], [4570, 1030, 1182]
    model = infer.load(channel(*yields, modifiers))
    _, second = infer.interval(model, method="profile").intervals
    data = np.concatenate([model.observed, model.likelihood.aux])

    def lowest(mu):
        def at(x):
            return model.likelihood.deviance(np.insert(x, model.poi, mu), data)

        return min(optimize.minimize(at, x, tol=1e-6).fun for x in ([0, 0, -0.6], [-1, 0, 0.3]))

    best = infer.fit(model).parameters["mu"].value
    assert [lowest(mu) - lowest(best) for mu in second] == pytest.approx([1, 1], abs=1e-3)


def test_a_curve_and_a_map_are_not_overlaid(cli, tmp_path):
    document = one_bin(10, 50, 80, error=5)
    infer.save(infer.scan(document, points=3), tmp_path / "a.json")
    infer.save(infer.scan(document, param=["mu", "sideband[0]"], points=3), tmp_path / "b.json")
    outcome = cli("plot", tmp_path / "a.json", tmp_path / "b.json", "--plot", tmp_path / "c.png")
    assert (outcome.status, "cannot be overlaid" in outcome.stderr) == (2, True)
