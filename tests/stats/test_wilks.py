import copy
import json
import math

import numpy as np
import pyhf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import infer
from tests.closed_forms import deviance, on_off_deviance, one_bin_ratio
from tests.small_workspaces import channel, modifier, one_bin

SIGMA = 1e4


def gaussian(estimate, **options):
    """So many events that the estimate of mu is a unit Gaussian."""
    return infer.load(one_bin(SIGMA, SIGMA**2, SIGMA**2 + estimate * SIGMA), **options)


def asymptotic(model, **options):
    return infer.test(model, asymptotic=True, **options)


@given(st.floats(2, 40), st.floats(5, 200), st.integers(1, 300), st.floats(0.1, 4))
@settings(max_examples=25)
def test_one_poisson_bin(signal, background, count, mu):
    model, estimate = infer.load(one_bin(signal, background, count)), (count - background) / signal
    t = one_bin_ratio(mu, signal, background, count)
    assert asymptotic(model, mu=mu, statistic="ttilde").statistic == pytest.approx(t, abs=1e-6)
    assert asymptotic(model, mu=mu).statistic == pytest.approx(t * (estimate < mu), abs=1e-6)
    found = infer.significance(model, asymptotic=True)
    assert found.q0 == pytest.approx(deviance(count, background) * (estimate > 0), abs=1e-6)
    assert found.z_expected**2 == pytest.approx(deviance(signal + background, background))


def test_on_off():
    signal, background, error, on = 12.0, 20.0, 4.0, 41
    tau = background / error**2
    model = infer.load(one_bin(signal, background, on, error))
    z = math.sqrt(on_off_deviance(0, on, tau * background, tau))
    assert infer.significance(model).z == pytest.approx(z)
    t = on_off_deviance(3 * signal, on, tau * background, tau)
    assert asymptotic(model, mu=3, statistic="t").p_value == pytest.approx(stats.chi2.sf(t, 1))
    wald = (3 * signal - (on - background)) ** 2 / (on + error**2)
    assert asymptotic(model, mu=3, statistic="t", method="wald").statistic == pytest.approx(wald)


@pytest.mark.parametrize("method", ["wilks", "wald"])
@pytest.mark.parametrize("estimate", [-1.2, 0.4])
def test_the_gaussian_limit(method, estimate):
    mu, tail = 1.5, stats.norm.sf
    unbounded = gaussian(estimate, bounds={"mu": (-50, 50)})
    for model, statistic in ((gaussian(estimate), "qtilde"), (unbounded, "q")):
        result = asymptotic(model, mu=mu, statistic=statistic, method=method)
        assert result.clsb == result.p_value == pytest.approx(tail(mu - estimate), rel=2e-3)
        assert result.clb == pytest.approx(tail(-estimate), rel=2e-3)
        assert result.cls == pytest.approx(result.clsb / result.clb)
        band = [tail(mu - n) / tail(-n) for n in range(-2, 3)]
        assert result.cls_expected == pytest.approx(band, rel=2e-3)
    two_sided = asymptotic(unbounded, mu=mu, statistic="t", method=method)
    assert two_sided.p_value == pytest.approx(2 * tail(mu - estimate), rel=2e-3)
    assert two_sided.z == pytest.approx(mu - estimate, rel=1e-3)
    assert two_sided.cls is None


@pytest.mark.parametrize("method", ["wilks", "wald"])
@pytest.mark.parametrize("estimate", [-1.0, 1.0, 3.0])
@pytest.mark.parametrize(("statistic", "low"), [("ttilde", 0.0), ("ttilde", 0.3), ("t", -0.5)])
def test_two_boundaries(method, estimate, statistic, low):
    mu, high = 0.8, 1.4
    draws = mu + stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    t, observed = ((x - mu) ** 2 - (x - np.clip(x, low, high)) ** 2 for x in (draws, estimate))
    model = gaussian(estimate, bounds={"mu": (low, high)})
    result = asymptotic(model, mu=mu, statistic=statistic, method=method)
    assert result.statistic == pytest.approx(observed, rel=2e-3)
    assert result.p_value == pytest.approx((t >= observed).mean(), rel=3e-3)


def test_an_upper_bound_does_not_hide_an_excess():
    result = infer.significance(gaussian(4.0, bounds={"mu": (0, 2)}))
    assert (result.q0, result.z, result.z_expected) == pytest.approx((12, 4, 1), rel=1e-3)


def test_an_ignored_bound_is_pointed_out():
    assert "conservative" in asymptotic(gaussian(-1.0), statistic="t").warnings[0]


def test_fifty_sigma_is_finite():
    result = infer.significance(gaussian(50.0))
    assert result.z == pytest.approx(50, rel=1e-3)
    assert result.log10_p0 == pytest.approx(stats.norm.logsf(result.z) / math.log(10))


def test_a_deficit_is_no_discovery():
    result = infer.significance(gaussian(-2.0))
    assert (result.z, result.p0) == (0, 0.5)


def test_events_without_background_have_no_finite_significance():
    result = infer.significance(one_bin(5.0, 0.0, 3), asymptotic=True)
    assert (result.z, result.p0) == (None, 0)
    assert any("infinite" in warning for warning in result.warnings)


def test_an_impossible_value_is_null():
    model = infer.load(one_bin(10.0, 20.0, 22), bounds={"mu": (-5, 5)})
    result = asymptotic(model, mu=-3, statistic="t")
    assert (result.statistic, result.p_value) == (None, 0)


@pytest.mark.parametrize(("statistic", "mu"), [("qtilde", 1.0), ("qtilde", 0.2), ("q", 2.0)])
def test_against_pyhf(workspaces, statistic, mu):
    spec = json.loads((workspaces / "search.json").read_text())
    for part in spec["channels"]:
        for key in ("edges", "axis_label"):
            part.pop(key, None)
    spec.pop("groups", None)
    workspace = pyhf.Workspace(spec | {"version": "1.0.0"})
    model = workspace.model()
    bounds = model.config.suggested_bounds()
    bounds[model.config.poi_index] = (-1.5, 10) if statistic == "q" else (0, 10)
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-10))
    cls, band = pyhf.infer.hypotest(
        mu,
        workspace.data(model),
        model,
        par_bounds=bounds,
        test_stat=statistic,
        return_expected_set=True,
    )
    ours = asymptotic(infer.load(spec), mu=mu, statistic=statistic)
    assert [ours.cls, *ours.cls_expected] == pytest.approx(np.array([cls, *band]), rel=2e-3)


def two_signals(observed, second=(0.0, 10.0)):
    workspace = channel([10.0, 0.0], [50.0, 40.0], observed)
    other = {"name": "other", "data": list(second), "modifiers": [modifier("nu", "normfactor")]}
    workspace["channels"][0]["samples"].append(other)
    return workspace


def test_a_joint_test_has_a_degree_of_freedom_for_each_parameter():
    workspace = two_signals([75, 45])
    result = asymptotic(workspace, mu=1, at={"nu": 2})
    t = deviance(75, 60) + deviance(45, 60)
    assert (result.statistic, result.ndof) == (pytest.approx(t), 2)
    assert result.p_value == pytest.approx(stats.chi2.sf(t, 2))
    wald = asymptotic(workspace, at={"?u": 1}, method="wald")
    assert wald.statistic == pytest.approx(15**2 / 75 + 5**2 / 45)


def test_parameters_that_the_data_cannot_separate_share_one():
    workspace = two_signals([75, 40], second=(10.0, 0.0))
    result = asymptotic(workspace, at={"mu": 0.5, "nu": 0.5})
    assert (result.statistic, result.ndof) == (pytest.approx(deviance(75, 60)), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mu", "-1"], "tests mu from 0"),
        (["--mu", "3", "--bounds", "mu=0:2"], "from 0 to 2"),
        (["--at", "efficency=1"], "Did you mean 'efficiency'"),
        (["--at", "efficiency"], "NAME=VALUE"),
        (["--at", "efficiency=9"], "outside its bounds"),
        (["--at", "efficiency=1", "--fix", "efficiency"], "is fixed"),
        (["--at", "efficiency=1", "--statistic", "q"], "tests only the POI"),
        (["--at", "mu=2", "--mu", "1"], "two values"),
    ],
)
def test_bad_hypotheses(cli, workspaces, options, message):
    outcome = cli("test", workspaces / "counting.yaml", *options)
    assert outcome.status == 2
    assert message in " ".join(outcome.stderr.split())


def test_order_changes_nothing(workspaces):
    workspace = json.loads((workspaces / "search.json").read_text())
    shuffled = copy.deepcopy(workspace)
    shuffled["channels"].reverse()
    for part in shuffled["channels"]:
        part["samples"].reverse()

    def numbers(source):
        model = infer.load(source)
        found, limit = infer.significance(model), infer.limit(model)
        return [found.z, found.z_expected, asymptotic(model).cls, limit.observed, *limit.expected]

    assert numbers(shuffled) == pytest.approx(numbers(workspace), rel=1e-5)


def test_the_four_top_paper(shared):
    result = infer.significance(shared / "workspaces/fourtop.json")
    assert (round(result.z, 1), round(result.z_expected, 1)) == (4.3, 2.4)


def test_a_far_value_is_tested_on_the_lowest_branch(shared):
    """The value is the lowest of fits from many random starts. The nearest branch gives 14.807."""
    result = asymptotic(shared / "workspaces/sleptons.json", mu=3, statistic="t")
    assert result.statistic == pytest.approx(14.580, abs=2e-3)
