"""Toy results against exact sums over every outcome."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import infer
from infer.stats import hypotest
from infer.stats.context import Context
from infer.stats.count.unified import lower_end, upper_ends
from infer.stats.interval import interval
from infer.stats.limit import limit
from infer.stats.low_counts import effective_background
from infer.stats.significance import significance
from infer.stats.toys.statistic import Statistic
from tests.small_workspaces import channel, modifier, one_bin


def agrees(value, error, exact):
    """Within the quoted error, which must itself be of some use."""
    return abs(value - exact) <= 4 * error + 1e-9 and error <= 0.1 * abs(exact) + 1e-9


def poisson_limit(count, background, cl=0.95, *, cls=True):
    scale = stats.poisson.cdf(count, background) if cls else 1
    return optimize.brentq(
        lambda s: stats.poisson.cdf(count, s + background) / scale - (1 - cl), 0, 500
    )


@pytest.mark.parametrize(
    ("count", "background"), [(0, 0.4), (0, 2.9), (2, 1.0), (3, 0.0), (0, 0.0), (40, 1.0)]
)
def test_default_limit_and_band_at_low_counts(count, background):
    found = limit(one_bin(2.0, background, count))
    assert found.calculator == "toys"
    assert any("so toys were used" in warning for warning in found.warnings)
    assert agrees(found.observed, found.observed_error, poisson_limit(count, background) / 2)
    counts = stats.poisson.ppf(stats.norm.cdf([-2, -1, 0, 1, 2]), background + 1e-12)
    for value, error, n in zip(found.expected, found.expected_errors, counts, strict=True):
        assert agrees(value, error, poisson_limit(n, background) / 2)


@pytest.mark.parametrize(("rate", "sideband", "fitted"), [(50.0, 10, 1.0), (0.5, 400, 40.0)])
def test_the_effective_background_does_not_trust_a_free_factors_start(rate, sideband, fitted):
    bounds = [{"name": "rate", "bounds": [[0, 1000]]}]
    free = [modifier("rate", "normfactor")]
    spec = channel([3.0, 0.0], [rate, 10 * rate], [fitted + 3, sideband], free, bounds)
    assert effective_background(infer.load(spec)) == pytest.approx(fitted, rel=1e-3)
    assert effective_background(infer.load(spec, asimov=True)) == pytest.approx(rate)


def test_a_limits_error_is_its_spread_over_seeds():
    model = infer.load(one_bin(1.0, 6.0, 7))
    found = [limit(model, toys=400, seed=seed) for seed in range(12)]
    pulls = [(one.observed - poisson_limit(7, 6.0)) / one.observed_error for one in found]
    assert 0.35 < np.sqrt(np.mean(np.square(pulls))) < 1.5


def test_clsb_limit():
    found = limit(one_bin(1.0, 1.5, 1), method="clsb", cl=0.9)
    assert agrees(found.observed, found.observed_error, poisson_limit(1, 1.5, 0.9, cls=False))
    everything = limit(one_bin(1.0, 5.0, 0), method="clsb", toys=2000)
    assert everything.observed == 0
    assert any("exclude every value" in warning for warning in everything.warnings)


def test_blind_limit_and_bounds():
    blind = limit(infer.load(one_bin(1.0, 0.4, 9), inject=3.0))
    assert blind.observed is None
    assert agrees(blind.expected[2], blind.expected_errors[2], poisson_limit(0, 0.4))
    # 3.4 predicted events are beaten by 0 to 3.
    assert agrees(blind.predicted, blind.observed_error, poisson_limit(3, 0.4))
    bounded = limit(infer.load(one_bin(1.0, 0.4, 0), bounds={"mu": (0, 3.5)}))
    assert agrees(bounded.observed, bounded.observed_error, -np.log(0.05))
    assert bounded.expected[3:] == [None, None]
    assert max(bounded.curve.values) == 3.5


def test_a_deficit_beyond_every_toy_gives_a_safe_limit():
    found = limit(one_bin(1.0, 14.0, 0), toys=500)
    assert found.observed > poisson_limit(0, 14.0)
    assert any("only a bound" in warning for warning in found.warnings)


def on_off_fit(signal, on, off, tau):
    """The profiled background and -2 ln L, by equation 93 of arXiv:1007.1727."""
    half = (on + off - (1 + tau) * signal) / (2 * (1 + tau))
    b = np.maximum(half + np.sqrt(half**2 + off * signal / (1 + tau)), 1e-300)
    return b, 2 * (signal + b - on * np.log(signal + b) + tau * b - off * np.log(tau * b))


def q_tilde(signal, on, off, tau):
    best = np.clip(on - off / tau, 0, signal)
    return on_off_fit(signal, on, off, tau)[1] - on_off_fit(best, on, off, tau)[1]


def test_sideband_fluctuates_and_ties_count():
    on, off = np.mgrid[:60, :60].astype(float)
    tail = q_tilde(3.0, on, off, 1.0) >= q_tilde(3.0, 2.0, 4.0, 1.0) - 1e-9
    exact = []
    for signal in (3.0, 0.0):
        b = on_off_fit(signal, 2.0, 4.0, 1.0)[0]
        exact.append((stats.poisson.pmf(on, signal + b) * stats.poisson.pmf(off, b))[tail].sum())
    found = hypotest.test(one_bin(3.0, 4.0, 2, error=2.0), toys=30_000)
    assert agrees(found.clsb, found.errors["clsb"], exact[0])
    assert agrees(found.clb, found.errors["clb"], exact[1])
    assert agrees(found.cls, found.errors["cls"], exact[0] / exact[1])


def test_hybrid_toys_average_over_the_gamma_prior():
    found = significance(one_bin(3.0, 4.0, 11, error=2.0), toys=30_000, hybrid=True)
    # A Poisson count whose mean is Gamma(5, 1) is negative binomial.
    assert agrees(found.p0, found.errors["p0"], stats.nbinom.sf(10, 5, 0.5))
    assert found.toys.hybrid


def test_hybrid_toys_keep_to_the_bounds():
    lognormal = modifier("rate", "normsys", {"hi": 1.5, "lo": 1 / 1.5})
    model = infer.load(channel([3.0], [4.0], [9], [lognormal]), bounds={"rate": (-2.0, -1.0)})
    prior = stats.truncnorm(-2, -1)
    exact = integrate.quad(lambda a: prior.pdf(a) * stats.poisson.sf(8, 4 * 1.5**a), -2, -1)[0]
    found = significance(model, toys=200_000, hybrid=True)
    assert agrees(found.p0, found.errors["p0"], exact)


@pytest.mark.parametrize("count", [2, 5, 14, 60])
def test_default_significance_reaches_any_depth(count):
    found = significance(one_bin(6.0, 0.5, count))
    assert agrees(found.p0, found.errors["p0"], stats.poisson.sf(count - 1, 0.5))
    assert agrees(found.z, found.errors["z"], stats.norm.isf(stats.poisson.sf(count - 1, 0.5)))
    median = stats.poisson.median(6.5)
    assert agrees(found.p0_expected, found.errors["p0_expected"], stats.poisson.sf(median - 1, 0.5))


@pytest.mark.parametrize("count", [0, 2, 15])
def test_default_cls_of_a_huge_signal(count):
    found = hypotest.test(one_bin(45.0, 0.4, count))
    exact = stats.poisson.cdf(count, 45.4) / stats.poisson.cdf(count, 0.4)
    assert found.cls == pytest.approx(exact, rel=0.1, abs=0)
    assert abs(found.cls - exact) < 4 * found.errors["cls"]


def test_no_toy_beyond_is_a_bound():
    found = significance(one_bin(6.0, 0.5, 14), toys=1000)
    assert found.p0 == pytest.approx(stats.beta.ppf(0.95, 1, 1000))
    assert found.upper_bounds == ["p0"]
    assert any("upper bound on p0" in warning for warning in found.warnings)


def test_an_expected_cls_that_underflows_is_a_bound():
    found = hypotest.test(one_bin(1e4, 1e4, 1e4), toys=100)
    assert "cls_expected[2]" in found.upper_bounds
    assert 0 < max(found.cls_expected) < 1e-250


def test_events_without_background_need_no_toys():
    found = significance(one_bin(1.0, 0.0, 3))
    assert (found.p0, found.z, found.toys) == (0.0, None, None)
    assert not any("toys were used" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("count", "background", "cl"),
    [(0, 3.0, 0.9), (1, 0.0, 0.9), (12, 4.0, 0.9), (3, 1.0, 0.6827), (20, 15.0, 0.6827)],
)
def test_belt_is_the_plain_poisson_construction(count, background, cl):
    found = interval(one_bin(1.0, background, count), cl=cl, toys=30_000)
    assert agrees(found.lower, found.errors["lower"], lower_end(count, background, cl))
    assert agrees(found.upper, found.errors["upper"], upper_ends([count], background, cl)[1][0])


@pytest.mark.parametrize(
    ("pull", "ends"), [(-2.0, (0.0, 0.40)), (0.5, (0.0, 2.14)), (1.7, (0.38, 3.34))]
)
def test_asymptotic_belt_gives_table_x_of_the_paper(pull, ends):
    found = interval(one_bin(1e4, 1e8, 1e8 + 1e4 * pull), cl=0.9, asymptotic=True)
    assert (found.lower, found.upper) == pytest.approx(ends, abs=0.006)
    assert found.toys is None


def test_the_users_bounds_are_the_belts():
    model = infer.load(one_bin(100.0, 1e4, 1e4 - 50), bounds={"mu": (-20, 20)})
    found = interval(model, toys=3000)
    assert agrees(found.lower, found.errors["lower"], -1.5)
    assert agrees(found.upper, found.errors["upper"], 0.5)
    capped = interval(infer.load(one_bin(100.0, 1e4, 1e4 + 50), bounds={"mu": (0, 0.6)}), toys=500)
    assert capped.upper == 0.6


@pytest.mark.parametrize("statistic", ["qtilde", "ttilde"])
def test_distributions_follow_the_formulae_at_high_counts(statistic):
    found = hypotest.test(one_bin(1500.0, 1e6, 1e6 + 200), statistic=statistic, toys=5000)
    for shape in found.distributions.hypotheses:
        assert sum(shape.counts) == 5000
        distance = np.cumsum(np.array(shape.counts) / 5000 - shape.asymptotic)
        assert np.abs(distance).max() < 0.025


@pytest.mark.parametrize(("asimov", "hybrid"), [(True, False), (False, True)])
def test_weights_that_cannot_measure_a_tail_give_a_true_bound(asimov, hybrid):
    """The counts alone tell the hypotheses apart by 400 sigma, and the statistic by 4."""
    model = infer.load(one_bin(2e5, 1e6, 1e6, error=1e5), asimov=asimov)
    result = infer.test(model, mu=2, toys=500, hybrid=hybrid)
    gaussian = infer.test(model, mu=2, asymptotic=True).cls_expected
    assert "cls_expected[0]" in result.upper_bounds
    assert result.cls_expected == sorted(result.cls_expected)
    assert np.all(np.array(result.cls_expected[:3]) > gaussian[:3])

    strong = infer.load(one_bin(1e6, 1e6, 2e6, error=1e5), asimov=asimov)
    found = infer.significance(strong, toys=500, hybrid=hybrid)
    assert "p0_expected" in found.upper_bounds
    assert found.z_expected == pytest.approx(stats.norm.isf(3 / 500), abs=0.01)


@pytest.mark.parametrize(("signal", "background", "error"), [(10, 1, 0.5), (20, 2, 1.0)])
def test_a_blind_discovery_reaches_beyond_the_toys(signal, background, error):
    tau = background / error**2

    def q0(on, off):
        pooled = np.maximum(on + off, 1e-300) / (1 + tau)
        gain = special.xlogy(on, on / pooled) + special.xlogy(off, off / (tau * pooled))
        return np.where(on * tau > off, 2 * gain, 0)

    on, off = np.arange(100)[:, None], np.arange(100)
    chance = stats.poisson.pmf(on, background) * stats.poisson.pmf(off, tau * background)
    exact = chance[q0(on, off) >= q0(signal + background, tau * background) - 1e-6].sum()
    found = significance(infer.load(one_bin(signal, background, 0, error=error), asimov=True))
    assert found.z == pytest.approx(stats.norm.isf(exact), abs=0.1)


def test_a_toy_is_refitted_on_the_branch_that_its_free_fit_finds():
    one_sided = modifier("shape", "histosys", {"hi_data": [14, 24], "lo_data": [12, 16]})
    context = Context(channel([8, 2], [20, 20], [20, 20], [one_sided]), 1)
    toys, truth = np.array([[24, 21, 0.294], [13, 27, -0.622]]), context.nominal(1.0)
    found = Statistic(1.0, context.positive_box, True, truth)(context.fitter, toys, truth)
    mu, pull = np.meshgrid(np.linspace(0, 1, 101), np.linspace(-3, 3, 1201), indexing="ij")
    means = context.model.likelihood.yields(np.column_stack([mu.ravel(), pull.ravel()])).clip(0)
    for toy, q in zip(toys, found, strict=True):
        deviance = (pull.ravel() - toy[2]) ** 2 - 2 * stats.poisson.logpmf(toy[:2], means).sum(1)
        profile = deviance.reshape(mu.shape).min(axis=1)
        assert q == pytest.approx(profile[-1] - profile.min(), abs=2e-3)
