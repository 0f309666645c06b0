import math

import numpy as np
import pytest
from scipy.optimize import brentq

import infer
from tests.small_workspaces import channel, modifier, one_bin


def poisson_deviance(mean, n):
    return 2 * (mean - n - n * math.log(mean / n))


@pytest.mark.parametrize("minimizer", [None, "newton", "minuit"])
def test_one_poisson_bin(minimizer):
    result = infer.fit(infer.load(one_bin(4, 10, 22), minimizer=minimizer))
    mu = result.parameters["mu"]
    ends = [brentq(lambda m: poisson_deviance(10 + 4 * m, 22) - 1, *r) for r in [(0, 3), (3, 9)]]
    assert (mu.value, mu.error) == pytest.approx((3, math.sqrt(22) / 4), rel=1e-4)
    assert mu.minos == pytest.approx(np.array(ends) - 3, rel=1e-3)
    assert result.twice_nll == pytest.approx(2 * (math.lgamma(23) + 22 - 22 * math.log(22)))
    assert result.minimizer == (minimizer or "newton+minuit")


def test_the_sideband_problem_has_its_closed_form_covariance():
    result = infer.fit(one_bin(10, 50, 80, error=5), minos=["side*"])
    assert result.parameters["mu"].error == pytest.approx(math.sqrt(80 + 25) / 10, rel=1e-6)
    assert result.correlation.names == ["mu", "sideband[0]"]
    assert result.correlation.matrix[0][1] == pytest.approx(-5 / math.sqrt(105), rel=1e-6)
    rise = [poisson_deviance(100 * (1 + s), 100) for s in result.parameters["sideband[0]"].minos]
    assert rise == pytest.approx([1, 1], abs=2e-3)


@pytest.mark.parametrize("scale", [1e-5, 1e5])
def test_the_poi_may_have_any_scale(scale):
    reference = infer.fit(one_bin(10, 50, 80, error=5)).parameters["mu"]
    scaled = infer.fit(one_bin(10 / scale, 50, 80, error=5)).parameters["mu"]
    assert scaled.value == pytest.approx(reference.value * scale, rel=1e-5)
    assert scaled.error == pytest.approx(reference.error * scale, rel=1e-5)
    assert scaled.minos == pytest.approx(np.array(reference.minos) * scale, rel=1e-3)


def test_only_the_users_upper_bound_binds():
    widened = infer.fit(one_bin(1, 25, 65))
    assert widened.parameters["mu"].value == pytest.approx(40)
    assert any("widened" in warning for warning in widened.warnings)
    bound = infer.fit(infer.load(one_bin(1, 25, 65), bounds={"mu": (0, 10)})).parameters["mu"]
    assert (bound.value, bound.at_bound, bound.minos[1]) == (10, True, 0)


def test_at_a_bound_the_error_is_that_of_the_curvature():
    mu = infer.fit(one_bin(4, 30, 25)).parameters["mu"]
    assert (mu.value, mu.at_bound, mu.minos[0]) == (0, True, 0)
    assert mu.error == pytest.approx(30 / 5 / 4)
    rise = poisson_deviance(30 + 4 * mu.minos[1], 25) - poisson_deviance(30, 25)
    assert rise == pytest.approx(1, abs=1e-5)


def test_no_events_give_no_curvature_but_a_minos_error():
    mu = infer.fit(one_bin(2, 0.4, 0)).parameters["mu"]
    assert (mu.value, mu.error) == (0, None)
    assert mu.minos == pytest.approx((0, 0.25))


def test_parameters_without_effect_are_named():
    idle = modifier("idle", "normsys", {"hi": 1.0, "lo": 1.0})
    result = infer.fit(channel([4], [10], [22], [idle]))
    assert [name for name, p in result.parameters.items() if p.without_effect] == ["idle"]
    assert result.parameters["idle"].error == pytest.approx(1)
    assert any("idle" in warning for warning in result.warnings)


def test_factors_that_cannot_be_told_apart_get_no_errors_and_leave_the_poi_alone():
    a, b = modifier("a", "normfactor"), modifier("b", "normfactor")
    single = infer.fit(channel([10, 0], [50, 200], [80, 230], [a])).parameters["mu"]
    double = infer.fit(channel([10, 0], [50, 200], [80, 230], [a, b]))
    assert double.parameters["a"].error is double.parameters["b"].error is None
    mu = double.parameters["mu"]
    assert (mu.value, mu.error, *mu.minos) == pytest.approx(
        (single.value, single.error, *single.minos), rel=1e-3
    )


def test_a_poi_that_the_data_do_not_determine_is_no_result():
    with pytest.raises(infer.FitError, match=r"do not determine the POI mu.*norm"):
        infer.fit(channel([10], [50], [80], [modifier("norm", "normfactor")]))


def test_fixing_and_bounding():
    workspace = one_bin(10, 50, 80, error=5)
    held = infer.fit(infer.load(workspace, fix={"sideband": 1.2})).parameters
    assert (held["sideband[0]"].value, held["sideband[0]"].fixed) == (1.2, True)
    assert held["mu"].value == pytest.approx(2)
    with pytest.raises(infer.InputError, match="Did you mean 'sideband'"):
        infer.load(workspace, fix={"sidebnad": None})
    with pytest.raises(infer.InputError, match="from low to high"):
        infer.load(workspace, bounds={"mu": (3, 1)})
    with pytest.raises(infer.InputError, match="outside the range"):
        infer.load(workspace, bounds={"mu": (0, 1)}, fix={"mu": 2})


def test_an_empty_control_region_determines_its_factor():
    result = infer.fit(channel([3, 0], [0.5, 2], [2, 0], [modifier("k", "normfactor")]))
    mu, k = result.parameters["mu"], result.parameters["k"]
    assert (mu.value, mu.error) == pytest.approx((2 / 3, math.sqrt(2) / 3), rel=1e-4)
    assert (k.value, k.at_bound, k.error) == (0, True, None)


@pytest.mark.parametrize("question", [infer.significance, infer.limit, infer.test, infer.scan])
def test_a_background_that_a_bound_stops_is_named(question):
    document = channel([20, 0], [10, 100], [160, 1600], [modifier("k", "normfactor")])
    assert any("bounds of k" in warning for warning in question(document).warnings)
    widened = infer.load(document, bounds={"k": (0, 100)})
    assert not any("bounds of k" in warning for warning in question(widened).warnings)
