import math

import numpy as np
import pytest
from scipy import special, stats

import infer
from tests.small_workspaces import channel, modifier
from tests.stats.bayes.examples import on_off, on_off_likelihood, workspace

ON_OFF = (5.0, 4.0, 1.0, 14)
FREE = {"name": "scale", "type": "normfactor", "data": None}


def assert_factor(result, exact):
    assert 0 < result.log_bayes_factor_error < 0.05
    allowed = 4 * result.log_bayes_factor_error + 1e-3
    assert result.log_bayes_factor == pytest.approx(math.log(exact), abs=allowed)


def test_a_known_background_has_closed_forms():
    result = infer.compare(workspace([6.0], [12.0], [25]))
    mean = (special.gammainc(26, 72) - special.gammainc(26, 12)) / 60
    assert_factor(result, mean / stats.poisson.pmf(25, 12))
    statistic = 2 * (25 * math.log(25 / 12) - 13)
    assert (result.statistic, result.z) == pytest.approx((statistic, math.sqrt(statistic)))
    assert result.p_value == pytest.approx(stats.chi2.sf(statistic, 1) / 2)
    assert result.delta_aic == pytest.approx(statistic - 2)
    assert result.delta_bic == pytest.approx(statistic - math.log(25))
    assert (result.nested, str(result.models[0].prior)) == ({"mu": 0}, "flat from 0 to 10")


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ("flat", np.ones_like),
        ("jeffreys", lambda mu: (5 * mu + 4) ** -0.5),
        ("log-flat", np.reciprocal),
    ],
)
def test_the_bayes_factor_against_direct_integration(prior, density):
    result = infer.compare(on_off(*ON_OFF), prior=prior, prior_range=(0.001, 50))
    mu = np.geomspace(0.001, 50, 4000)
    mean = np.trapezoid(on_off_likelihood(mu, *ON_OFF) * density(mu), mu)
    assert_factor(result, mean / np.trapezoid(density(mu), mu) / on_off_likelihood(0.0, *ON_OFF))


def test_a_fixed_signal_is_not_nested():
    result = infer.compare(infer.load(on_off(*ON_OFF), fix={"mu": 1.0}))
    assert_factor(result, np.divide(*on_off_likelihood([1.0, 0.0], *ON_OFF)))
    assert (result.nested, result.p_value) == (None, None)


def test_two_workspaces_with_different_constraints():
    """Forty Gaussian constraints, against none, on counts so large that all is Gaussian."""
    rng = np.random.default_rng(2)
    shifts = rng.normal(0, 400, (40, 6))
    counts = 1e6 + np.array([2100.0, -900, 400, -3000, 0, 1500])
    modifiers = [
        {
            "name": f"s{i}",
            "type": "histosys",
            "data": {"hi_data": (1e6 + row).tolist(), "lo_data": (1e6 - row).tolist()},
        }
        for i, row in enumerate(shifts)
    ]
    models = [
        infer.load(workspace([1.0] * 6, [1e6] * 6, counts.tolist(), (), own), fix={"mu": 0.0})
        for own in (modifiers, [])
    ]
    result = infer.compare(*models)
    wide, narrow = (
        stats.multivariate_normal.logpdf(counts - 1e6, cov=1e6 * np.eye(6) + extra)
        for extra in (shifts.T @ shifts, 0)
    )
    assert result.log_bayes_factor == pytest.approx(wide - narrow, abs=0.03)
    assert result.nested is None


def test_nested_workspaces_are_recognised_in_either_order():
    small = workspace([5.0, 0.0], [20.0, 50.0], [40, 70])
    large = workspace([5.0, 0.0], [20.0, 50.0], [40, 70], on_background=[FREE])
    statistic = 2 * (70 * math.log(70 / 50) - 20)
    for models, sign in (((large, small), 1), ((small, large), -1)):
        result = infer.compare(*models, bayes_factor=False)
        assert result.statistic == pytest.approx(sign * statistic)
        assert result.p_value == pytest.approx(stats.chi2.sf(statistic, 1))
        assert result.z == pytest.approx(math.sqrt(statistic))
        assert (result.nested, result.bayes_factor) == ({"scale": 1}, None)


def test_shared_names_do_not_make_models_nested():
    small = workspace([4.0, 1.0], [20.0, 50.0], [40, 70])
    large = workspace([5.0, 0.0], [20.0, 50.0], [40, 70], on_background=[FREE])
    assert infer.compare(large, small, bayes_factor=False).p_value is None


def test_the_workspaces_bound_does_not_cut_the_prior_short():
    result = infer.compare(workspace([1.0], [12.0], [40]))
    assert result.models[0].prior.upper > 28 + 4 * math.sqrt(40)
    assert "widened" in result.warnings[-1]


def test_a_likelihood_that_levels_out_keeps_the_workspaces_bound():
    off = {"name": "off", "type": "histosys", "data": {"hi_data": [0.4], "lo_data": [0.0]}}
    result = infer.compare(workspace([0.2], [12.0], [12], [off]))
    mu, alpha = np.linspace(0, 10, 201)[:, None], np.linspace(-5, 5, 501)
    likelihood = stats.poisson.pmf(12, 12 + 0.2 * mu * (1 + alpha)).mean(axis=0)
    assert result.models[0].prior.upper == 10
    assert_factor(
        result, np.average(likelihood, weights=stats.norm.pdf(alpha)) / stats.poisson.pmf(12, 12)
    )


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (workspace([1.0], [2.0], [4]), r"in SR\[0\].*observe 3 and 4"),
        (workspace([1.0, 1.0], [2.0, 2.0], [3, 3]), "differ in the channels SR"),
    ],
)
def test_different_data_are_refused(other, cause):
    with pytest.raises(infer.InputError, match=cause):
        infer.compare(workspace([1.0], [2.0], [3]), other)


def test_an_unbounded_factor_has_no_bayes_factor():
    spec = workspace([5.0, 0.0], [20.0, 50.0], [40, 70], on_background=[FREE])
    with pytest.raises(infer.InputError, match="proper priors, and scale"):
        infer.compare(infer.load(spec, bounds={"scale": (0, math.inf)}))


def test_a_best_fit_without_any_events():
    rate = modifier("rate", "normsys", {"hi": 1.1, "lo": 0.9})
    assert_factor(infer.compare(channel([5, 2], [20, 30], [0, 0], [FREE, rate])), 1 / 70)
