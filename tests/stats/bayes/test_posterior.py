import numpy as np
import pyhf
import pytest
from scipy import stats

import infer
from infer.stats.bayes import sampling
from infer.stats.bayes.blend import Blend
from infer.stats.bayes.chains import fitted_gaussian, split_r_hat
from tests.stats.bayes.examples import Exact, on_off, on_off_likelihood, workspace

MU = np.linspace(1e-9, 12, 12_001)
ON_OFF = (5.0, 4.0, 1.0, 11)
EFFICIENCY = {"name": "efficiency", "type": "normsys", "data": {"hi": 1.3, "lo": 0.75}}


def assert_matches(found, errors, exact, cl=0.6827, limit_cl=0.95):
    """Within four Monte Carlo errors, which must themselves be small."""
    wanted = {
        "mean": exact.mean,
        "sd": exact.sd,
        "median": exact.quantile(0.5),
        "upper_limit": exact.quantile(limit_cl),
        "central": exact.quantile([(1 - cl) / 2, (1 + cl) / 2]),
        "shortest": exact.shortest(cl),
        "mode": exact.mode,
    }
    for name, value in wanted.items():
        error = np.array(getattr(errors, name))
        assert np.all(error < 0.12 * exact.sd), name
        grid = 2 * np.diff(exact.values).max()
        assert np.all(np.abs(getattr(found, name) - value) <= 4 * error + grid), name


@pytest.mark.parametrize(("count", "background"), [(0, 0.0), (1, 0.0), (0, 3.0), (7, 2.5)])
@pytest.mark.parametrize("scale", [1.0, 1e-5, 1e5])
def test_a_known_background_gives_a_gamma_posterior(count, background, scale):
    result = infer.posterior(workspace([3 / scale], [background], [count]), sensitivity=False)
    exact = Exact(scale * MU, stats.gamma.pdf(3 * MU + background, count + 1))
    assert_matches(result, result.errors, exact)


def test_every_prior_against_direct_integration():
    result = infer.posterior(on_off(*ON_OFF))
    likelihood = on_off_likelihood(MU, *ON_OFF)
    priors = {"flat": 1, "jeffreys": (5 * MU + 4) ** -0.5, "log-flat": (MU >= 0.01) / MU}
    assert [check.prior.kind for check in result.sensitivity] == list(priors)
    assert result.sensitivity[2].prior.lower == 0.01
    for check in result.sensitivity[:2]:
        exact = Exact(MU, likelihood * priors[check.prior.kind])
        assert_matches(check.estimates, check.errors, exact)
        assert check.curve.density == pytest.approx(
            np.interp(check.curve.values, MU, exact.density), abs=0.015
        )
        assert np.trapezoid(check.curve.density, check.curve.values) == pytest.approx(1, abs=0.005)
    check, exact = result.sensitivity[2], Exact(MU, likelihood * priors["log-flat"])
    for name, level in (("median", 0.5), ("upper_limit", 0.95)):
        error = getattr(check.errors, name)
        assert getattr(check.estimates, name) == pytest.approx(exact.quantile(level), abs=4 * error)


def test_jeffreys_without_background_is_conjugate():
    result = infer.bayes_limit(workspace([2.0], [0.0], [0]), prior="jeffreys")
    assert result.observed == pytest.approx(stats.gamma.ppf(0.95, 0.5) / 2, rel=0.03)


def test_a_nuisance_parameter_that_the_data_cannot_see_keeps_its_gamma_prior():
    # With no events the likelihood factorises, and only adds the background to the gamma's rate.
    result = infer.posterior(on_off(3.0, 4.0, 2.0, 0), sensitivity=False, cl=0.9)
    found, exact = result.parameters["sideband[0]"], stats.gamma(5, scale=1 / 8)
    assert found.mean == pytest.approx(exact.mean(), abs=4 * found.mean_error)
    assert (found.sd, *found.central) == pytest.approx(
        (exact.std(), *exact.interval(0.9)), rel=0.03
    )


def test_systematics_against_integration_of_pyhfs_likelihood():
    shape = {"hi_data": [14.0, 5.0], "lo_data": [9.0, 4.5]}
    spec = workspace(
        [2.0, 6.0],
        [10.0, 4.0],
        [9, 12],
        [EFFICIENCY],
        [{"name": "shape", "type": "histosys", "data": shape}],
    )
    axes = {"mu": np.linspace(0, 14, 141), "efficiency": np.linspace(-5, 5, 25)}
    axes["shape"] = axes["efficiency"]
    grids = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True))
    model = pyhf.Workspace(spec).model(batch_size=grids["mu"].size)
    points = np.stack([grids[name].ravel() for name in model.config.par_order], axis=1)
    joint = np.exp(model.logpdf(points, [9, 12, *model.config.auxdata])).reshape(141, 25, 25)
    result = infer.posterior(spec, sensitivity=False)
    smooth = np.exp(np.interp(MU, axes["mu"], np.log(joint.sum(axis=(1, 2)))))
    exact = Exact(MU, smooth)
    assert result.upper_limit == pytest.approx(
        exact.quantile(0.95), abs=4 * result.errors.upper_limit
    )
    assert result.mean == pytest.approx(exact.mean, abs=4 * result.errors.mean)
    for name in ("efficiency", "shape"):
        found = result.parameters[name]
        mean = np.average(grids[name], weights=joint)
        assert found.mean == pytest.approx(mean, abs=4 * found.mean_error)


def test_the_monte_carlo_error_is_the_spread_between_seeds():
    model = infer.load(on_off(*ON_OFF))
    results = [infer.bayes_interval(model, cl=0.9, seed=seed) for seed in range(16)]
    exact = Exact(MU, on_off_likelihood(MU, *ON_OFF)).quantile([0.05, 0.95])
    pulls = [(np.array(r.central) - exact) / r.errors.central for r in results]
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.35)
    assert infer.bayes_interval(model, cl=0.9, seed=3) == results[3]


def test_a_limit_far_in_the_tail():
    result = infer.bayes_limit(workspace([1.0], [2.0], [0]), cl=1 - 1e-6)
    assert result.observed == pytest.approx(np.log(1e6), rel=0.01)


@pytest.mark.parametrize("tail", [0.05, 1e-6])
def test_the_band_of_a_gaussian_measurement(tail):
    model = infer.load(workspace([1e4], [1e8], [1e8]), asimov=True)
    result = infer.bayes_limit(model, cl=1 - tail)
    sigmas = np.arange(-2, 3)
    exact = sigmas + stats.norm.isf(tail * stats.norm.cdf(sigmas))
    errors = np.array(result.expected_errors)
    assert np.all(np.abs(result.expected - exact) < 4 * errors)
    assert np.all(errors < 0.03 * exact)
    assert (result.observed, result.predicted) == (None, result.expected[2])


def test_no_expected_limit_is_below_that_of_no_events():
    result = infer.bayes_limit(workspace([1.0], [0.4], [0]))
    assert result.expected[:2] == pytest.approx([np.log(20)] * 2, rel=0.02)


def test_the_workspaces_bound_is_widened_and_the_users_is_not():
    spec = workspace([0.1], [1.0], [0])
    assert infer.bayes_limit(spec).observed == pytest.approx(10 * np.log(20), rel=0.02)
    bounded = infer.bayes_limit(infer.load(spec, bounds={"mu": (0, 10)}))
    assert bounded.observed == pytest.approx(-10 * np.log1p(0.95 * np.expm1(-1)), rel=0.01)
    assert "prior's end" in bounded.warnings[0]


def test_a_prior_range_can_be_negative():
    result = infer.bayes_interval(workspace([100.0], [1e4], [9900]), prior_range=(-20, 20))
    assert (result.lower, result.upper) == pytest.approx((-1.99, 0.0), abs=0.06)


def vanishing_signal():
    off = {"name": "off", "type": "histosys", "data": {"hi_data": [6.0], "lo_data": [0.0]}}
    return workspace([3.0], [5.0], [5], [off])


def test_an_improper_posterior_is_an_error():
    with pytest.raises(infer.FitError, match=r"improper.*--prior-range"):
        infer.bayes_limit(vanishing_signal())


def test_a_best_fit_that_runs_away_is_improper(shared):
    grid = shared / "grids" / "sbottom"
    model = infer.load(grid / "BkgOnly.json", patches=[grid / "patch.sbottom_700_680_550.json"])
    with pytest.raises(infer.FitError, match="improper"):
        infer.bayes_limit(model)


def test_a_narrow_ridge_is_sampled():
    """Once the signal is large, only a thin sheet of parameters switches it off."""
    mu, alpha = np.linspace(0, 8, 401), np.linspace(-5, 5, 4001)
    total = 5 + 3 * mu[:, None] * (1 + alpha)
    joint = np.where(total > 0, stats.poisson.pmf(5, total.clip(0)), 0) * stats.norm.pdf(alpha)
    result = infer.bayes_interval(vanishing_signal(), prior_range=(0, 8), precision=0.02)
    exact = Exact(mu, joint.sum(axis=1))
    assert result.mean == pytest.approx(exact.mean, abs=4 * result.errors.mean)
    assert result.errors.mean < 0.03 * exact.mean


def test_millions_of_events_under_a_loose_constraint():
    """The data then fix signal plus background, so the posterior is the constraint's own."""
    events, signal, sideband = 3e6, 7.5e5, 1 / 0.15**2
    mu = np.linspace(0, 3, 6001)
    exact = Exact(mu, stats.gamma.pdf(sideband * (1 - mu * signal / events), sideband + 1))
    result = infer.bayes_limit(on_off(signal, events, 0.15 * events, events))
    assert result.observed == pytest.approx(exact.quantile(0.95), abs=4 * result.observed_error)


def test_chains_that_do_not_converge_are_an_error(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_STEPS", 100)
    monkeypatch.setattr("infer.stats.bayes.chains.MOST_SLOW", 0)
    monkeypatch.setattr("infer.stats.bayes.chains.TRAJECTORY", 1e-3)
    monkeypatch.setattr("infer.stats.bayes.chains.ACCEPTANCE", 2.0)  # The steps shrink to nothing.
    with pytest.raises(infer.FitError, match="did not converge"):
        infer.bayes_interval(on_off(*ON_OFF))


def test_r_hat_sees_chains_that_disagree():
    draws = np.random.default_rng(0).normal(size=(200, 32))
    assert split_r_hat(draws) == pytest.approx(1, abs=0.01)
    assert split_r_hat(draws + np.arange(32) % 2 * 2) == pytest.approx(np.sqrt(2), abs=0.03)


def test_the_fitted_gaussian_is_the_true_one():
    rng = np.random.default_rng(0)
    root = np.eye(5) + 0.3 * rng.normal(size=(5, 5))
    draws, covariance = rng.normal(size=(5000, 5)) @ root, root.T @ root
    found = fitted_gaussian(draws, -draws @ np.linalg.inv(covariance), np.eye(5))[1]
    assert found.T @ found == pytest.approx(covariance, abs=0.01)


def test_fourtop_agrees_with_nuts_on_pyhf(shared):
    """benchmarks/drivers/with_numpyro.py gives a limit of 3.227 +- 0.032 and a mean of 2.22."""
    result = infer.bayes_interval(shared / "workspaces" / "fourtop.json", cl=0.9)
    limit, error = result.central[1], result.errors.central[1]
    assert error < 0.01 * limit
    assert limit == pytest.approx(3.227, abs=3 * np.hypot(error, 0.032))
    assert (result.mean, result.sd) == pytest.approx((2.218, 0.596), abs=0.05)


def test_a_blends_gradient_is_that_of_its_mixture():
    likelihood = infer.load(workspace([3.0, 1.0], [4.0, 2.0], [5, 1], [EFFICIENCY])).likelihood
    data = np.array([[4.0, 2.0, 0.0], [0.0, 1.5, 0.4], [9.0, 3.0, -0.7]])
    blend, x = Blend(likelihood, data, np.ones(3)), np.array([[0.6, 0.3]])

    def mixture(points):
        each = [likelihood.deviance(points, row) for row in data]
        return -2 * np.logaddexp.reduce(np.array(each) / -2)

    deviance, gradient = blend.deviance_and_gradient(x)
    steps = 1e-6 * np.eye(2)
    assert deviance == pytest.approx(mixture(x))
    assert gradient[0] == pytest.approx((mixture(x + steps) - mixture(x - steps)) / 2e-6, rel=1e-6)
