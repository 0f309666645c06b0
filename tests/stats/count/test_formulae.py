import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from infer.stats.count.efficiency import count_efficiency
from infer.stats.count.onoff import count_onoff
from infer.stats.count.poisson import count_poisson
from infer.stats.count.sensitivity import count_sensitivity
from infer.stats.count.sigmas import count_convert, count_global
from infer.stats.count.tails import log_beta_tail, log_gamma_tail
from infer.stats.count.ttest import count_ttest

LEVELS = st.sampled_from([0.6827, 0.9, 0.95, 0.999])


@given(st.integers(1, 500), LEVELS)
def test_classical_ends_leave_the_right_tails(count, cl):
    central = count_poisson(count, method="garwood", cl=cl)
    assert stats.poisson.sf(count - 1, central.lower) == pytest.approx((1 - cl) / 2)
    assert stats.poisson.cdf(count, central.upper) == pytest.approx((1 - cl) / 2)
    limit = count_poisson(count, 0.5, method="upper", cl=cl)
    assert stats.poisson.cdf(count, limit.upper + 0.5) == pytest.approx(1 - cl)


def test_an_empty_classical_interval_is_no_number():
    result = count_poisson(0, 3, method="upper", cl=0.9)
    assert (result.lower, result.upper) == (None, None)
    assert "-0.6974" in result.warnings[0]


@given(st.integers(0, 200), st.floats(0, 200), LEVELS)
def test_the_cls_limit_has_that_cls(count, background, cl):
    upper = count_poisson(count, background, method="cls", cl=cl).upper
    cls = stats.poisson.cdf(count, background + upper) / stats.poisson.cdf(count, background)
    assert cls == pytest.approx(1 - cl)


@pytest.mark.parametrize("background", [0, 3, 1e3, 1e6])
def test_no_events_give_the_same_cls_limit_over_any_background(background):
    assert count_poisson(0, background, method="cls").upper == pytest.approx(math.log(20))


@pytest.mark.parametrize(("prior", "power"), [("flat", 0), ("jeffreys", -0.5)])
@pytest.mark.parametrize(("count", "background"), [(0, 0), (1, 0), (4, 3), (15, 3.2), (2, 9)])
def test_bayesian_intervals_hold_their_probability(count, background, prior, power):
    result = count_poisson(count, background, method="bayes", prior=prior, cl=0.9)

    def density(signal):
        return (signal + background) ** (count + power) * math.exp(-signal)

    total = integrate.quad(density, 0, 200)[0]
    for ends in ((0, result.upper), result.central, result.shortest):
        assert integrate.quad(density, *ends)[0] / total == pytest.approx(0.9)
    assert integrate.quad(density, 0, result.central[0])[0] / total == pytest.approx(0.05)
    start, end = result.shortest
    if start > 0:
        assert density(start) == pytest.approx(density(end))
    else:
        assert density(1e-9) >= density(end)


@given(st.integers(1, 300), st.floats(0, 1), LEVELS)
def test_efficiency_intervals(total, fraction, cl):
    passed = round(fraction * total)
    intervals = count_efficiency(passed, total, cl=cl).intervals
    mirrored = count_efficiency(total - passed, total, cl=cl).intervals
    for method, (lower, upper) in intervals.items():
        assert 0 <= lower <= passed / total <= upper <= 1
        assert (1 - upper, 1 - lower) == pytest.approx(mirrored[method], abs=1e-12)
    test = stats.binomtest(passed, total)
    assert intervals["clopper-pearson"] == pytest.approx(test.proportion_ci(cl), abs=1e-9)
    assert intervals["wilson"] == pytest.approx(test.proportion_ci(cl, "wilson"), abs=1e-9)


def test_efficiency_by_hand():
    intervals = count_efficiency(81, 263, cl=0.95).intervals
    assert intervals["wald"] == pytest.approx((0.2522, 0.3638), abs=5e-5)
    assert intervals["agresti-coull"] == pytest.approx((0.2552, 0.3663), abs=5e-5)
    assert intervals["jeffreys"] == pytest.approx(stats.beta(81.5, 182.5).interval(0.95))
    assert count_efficiency(0, 20, method="wald").warnings


@given(st.integers(1, 300), st.integers(0, 300), st.floats(0.3, 3))
def test_onoff_against_a_sum_and_a_fit(n_on, n_off, tau):
    result = count_onoff(n_on, n_off, tau)
    share = stats.binom(n_on + n_off, 1 / (1 + tau))
    assert result.p_binomial == pytest.approx(share.sf(n_on - 1), rel=1e-9, abs=0)
    assert stats.norm.cdf(result.z_binomial) == pytest.approx(share.cdf(n_on - 1), rel=1e-8, abs=0)

    def nll(on, off):
        return on + off - special.xlogy(n_on, on) - special.xlogy(n_off, off)

    null = optimize.minimize_scalar(lambda b: nll(b, tau * b), bounds=(0, 600)).fun
    assert result.z_profile**2 == pytest.approx(2 * (null - nll(n_on, n_off)), abs=1e-6)
    assert result.z_profile * result.excess >= -1e-12


def test_onoff_with_nothing_seen():
    result = count_onoff(0, 0, 2)
    assert (result.z_binomial, result.p_binomial, result.z_profile) == (None, 1, 0)


def test_far_tails_against_sums():
    counts = np.arange(20_001)
    terms = stats.poisson.logpmf(counts, 2000)
    assert log_gamma_tail(5000, 2000, upper=False) == pytest.approx(special.logsumexp(terms[5000:]))
    assert log_gamma_tail(11, 2000, upper=True) == pytest.approx(special.logsumexp(terms[:11]))
    terms = stats.binom.logpmf(counts, 20_000, 0.25)
    found = log_beta_tail(9000, 11_001, -math.log(3))
    assert found == pytest.approx(special.logsumexp(terms[9000:]), rel=1e-10)


@pytest.mark.parametrize("z", [3, 5, 8])
def test_tails_of_very_many_events(z):
    count = 1e10
    mean = count * (1 - 1 / (9 * count) - z / (3 * math.sqrt(count))) ** 3  # Wilson and Hilferty
    assert log_gamma_tail(count, mean, upper=False) == pytest.approx(stats.norm.logsf(z))
    assert count_sensitivity(z * 1e5, 1e10).z_exact_discovery == pytest.approx(z, abs=1e-3)


@given(st.floats(0.1, 100), st.floats(0.1, 100), st.floats(0.02, 2))
def test_the_asimov_formula_with_an_error(s, b, relative):
    v = (relative * b) ** 2
    first = (s + b) * math.log((s + b) * (b + v) / (b**2 + (s + b) * v))
    second = b**2 / v * math.log1p(v * s / (b * (b + v)))
    result = count_sensitivity(s, b, relative * b)
    assert result.z_asimov == pytest.approx(math.sqrt(2 * (first - second)), rel=1e-5)
    known = math.sqrt(2 * ((s + b) * math.log1p(s / b) - s))
    assert result.known_background.z_asimov == pytest.approx(known)


@pytest.mark.parametrize(("s", "n_off", "tau"), [(6, 9, 2), (3, 1, 0.25), (80, 1999, 40)])
def test_exact_asimov_values_against_sums(s, n_off, tau):
    """The mean counts are whole numbers here, so that the p-values are plain sums."""
    result = count_sensitivity(s, n_off / tau, math.sqrt(n_off) / tau)
    mean = round((n_off + 1) / tau)
    background = stats.nbinom(n_off + 1, tau / (1 + tau))
    assert result.z_exact_discovery == pytest.approx(stats.norm.isf(background.sf(s + mean - 1)))
    counts = np.arange(mean + 1)
    p = background.pmf(counts) @ stats.poisson.cdf(mean - counts, s)
    assert result.z_exact_exclusion == pytest.approx(stats.norm.isf(p))


@pytest.mark.parametrize("error", [0, 1e-9, 1e-4, 1e-3])
def test_exact_asimov_values_with_a_known_background(error):
    result = count_sensitivity(7, 5, error)
    assert result.z_exact_discovery == pytest.approx(stats.norm.isf(stats.poisson.sf(11, 5)))
    assert result.z_exact_exclusion == pytest.approx(stats.norm.isf(stats.poisson.cdf(5, 12)))


SAMPLES = st.tuples(st.floats(-5, 5), st.floats(0.1, 5), st.integers(2, 60))


@given(SAMPLES, SAMPLES)
def test_t_tests_against_scipy(first, second):
    result = count_ttest(first, second)
    for test, equal in ((result.student, True), (result.welch, False)):
        expected = stats.ttest_ind_from_stats(*first, *second, equal_var=equal)
        assert (test.t, test.p_value) == pytest.approx(expected, rel=1e-8, abs=1e-300)


def test_the_t_test_of_one_sample():
    values = np.random.default_rng(1).normal(1, 2, 9)
    test = count_ttest((values.mean(), values.std(ddof=1), 9), null=-1, cl=0.9).student
    expected = stats.ttest_1samp(values, -1)
    assert (test.t, test.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert (test.lower, test.upper) == pytest.approx(expected.confidence_interval(0.9))


def test_conversions_far_into_the_tail():
    assert count_convert(z=5).p_value == pytest.approx(2.8665157e-7, rel=1e-7, abs=0)
    assert count_convert(p=0.05, two_sided=True).z == pytest.approx(1.959964)
    z = count_convert(p="1e-5000").z
    mills = -(z**2) / 2 - math.log(z * math.sqrt(2 * math.pi)) - 1 / z**2
    assert mills / math.log(10) == pytest.approx(-5000, abs=1e-6)
    back = count_convert(z=z)
    assert (back.p_value, back.log10_p) == (None, pytest.approx(-5000, abs=1e-6))


def test_the_global_p_value_of_a_random_field():
    rng = np.random.default_rng(3)
    bumps = stats.norm.pdf(np.linspace(5, 55, 200)[:, None], np.arange(60), 1.5)
    scans = rng.normal(size=(30_000, 60)) @ (bumps.T / np.linalg.norm(bumps, axis=1))
    upcrossings = np.sum((scans[:, :-1] < 1) & (scans[:, 1:] >= 1), axis=1).mean()
    direct = np.mean(scans.max(axis=1) > 3)
    assert count_global(3, upcrossings, 1).p_global == pytest.approx(direct, rel=0.08)
    assert count_global(0.5, 20).z_global is None
