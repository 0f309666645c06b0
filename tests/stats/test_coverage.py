"""Coverage against exact sums and closed forms."""

import numpy as np
import pytest
from scipy import stats

import infer
from infer.stats.count.unified import acceptance
from infer.stats.coverage.study import coverage
from tests.closed_forms import one_bin_ratio
from tests.small_workspaces import one_bin

COUNTS = np.arange(60)


def assert_covers(found, exact):
    assert np.abs(np.subtract(found.coverage, exact) / found.errors).max() < 4


def chance(signal, background, covered):
    return stats.poisson.pmf(COUNTS, signal + background)[covered].sum()


def test_poisson_coverage_is_the_exact_sum():
    values, methods = [0.4, 1.2, 3.6], ["profile", "wald", "feldman-cousins", "cls", "clsb"]
    found = coverage(one_bin(1.0, 1.0, 1), method=methods, mu=values, toys=4000, inner_toys=20_000)
    level = stats.chi2.ppf(0.6827, 1)

    def in_belt(s):
        low, high = acceptance(s, 1.0, 0.6827)
        return (low <= COUNTS) & (high >= COUNTS)

    rules = [
        lambda s: [one_bin_ratio(s, 1.0, 1.0, n) <= level for n in COUNTS],
        # The observed Hessian gives the variance mean^2 / n, and none without events.
        lambda s: (COUNTS > 0) & (COUNTS * (1 - (s + 1) / COUNTS.clip(1)) ** 2 <= level),
        in_belt,
        lambda s: stats.poisson.cdf(COUNTS, s + 1) > 0.05 * stats.poisson.cdf(COUNTS, 1),
        lambda s: stats.poisson.cdf(COUNTS, s + 1) > 0.05,
    ]
    for method, rule in zip(found.methods, rules, strict=True):
        assert_covers(method, [chance(s, 1.0, rule(s)) for s in values])
    assert any("wald undercovers" in warning for warning in found.warnings)
    assert not any("feldman-cousins undercovers" in warning for warning in found.warnings)


def test_gaussian_limit_with_a_sideband():
    # The POI's standard deviation is 1: 1000 from the count and as much from the sideband.
    model = infer.load(one_bin(1000 * 2**0.5, 1e6, 1e6, error=1000.0), asimov=True)
    methods = ["profile", "feldman-cousins", "cls", "clsb"]
    found = coverage(model, method=methods, cl=0.9, mu=[0, 0.5, 6], toys=4000, asymptotic=True)
    profile, belt, cls, clsb = found.methods
    assert_covers(belt, [0.9] * 3)
    assert_covers(clsb, [1, 0.9, 0.9])
    assert cls.coverage[1] > 0.99
    assert profile.coverage[::2] == pytest.approx([0.95, 0.9], abs=0.02)

    at_bound, _, far = found.estimator
    assert at_bound.bias == pytest.approx((2 * np.pi) ** -0.5, abs=4 * at_bound.bias_error)
    assert at_bound.at_bound == pytest.approx(0.5, abs=0.04)
    assert far.cramer_rao == pytest.approx(1 + 6 * 2**0.5 / 2000, rel=1e-4)
    assert far.variance == pytest.approx(far.cramer_rao, abs=4 * far.variance_error)
    assert far.variance_error == pytest.approx((2 / 4000) ** 0.5, rel=0.15)
    assert far.pull_mean == pytest.approx(0, abs=4 * far.pull_mean_error)
    assert far.pull_width == pytest.approx(1, abs=4 * far.pull_width_error)
    assert sum(far.pull_counts) == 4000


def test_bayesian_limit():
    # With a flat prior and a known background it is the CLs limit: 2.3 for no events, 3.5 for one.
    found = coverage(one_bin(1.0, 0.5, 1), method="bayes-limit", cl=0.9, mu=2.8, toys=30)
    without_events = coverage(one_bin(1.0, 0.5, 1), method="cls", cl=0.9, mu=2.8, toys=30)
    assert found.methods[0].coverage == without_events.methods[0].coverage != [1.0]


def test_command_and_plots(cli, workspaces, tmp_path):
    path, line = (
        tmp_path / "coverage.json",
        ("coverage", workspaces / "counting.yaml", "--toys", 50),
    )
    outcome = cli(*line, "--range", "0:2", "--points", 3, "-o", path)
    assert "Cramér-Rao" in outcome.stdout
    saved = infer.read_result(path)
    assert saved.values == [0, 1, 2]
    assert list(infer.figures(saved)) == [
        "coverage",
        "bias",
        "variance",
        "pulls",
        "pull-distribution",
    ]
    assert cli(*line, "--json", "-j", 2).json == cli(*line, "--json").json


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--hybrid", "make toys of their own"),
        ("--method cls --inner-toys 500 --asymptotic", "Leave out --inner-toys"),
        ("--method cls --inner-toys 5", "needs --inner-toys 80"),
        ("--mu 1 --points 3", "not both"),
        ("--mu -1", "not at -1"),
        ("--points 1", "from 2 to"),
        ("--toys 3", "10 or more"),
    ],
)
def test_refusals(cli, workspaces, options, words):
    outcome = cli("coverage", workspaces / "counting.yaml", *options.split())
    assert outcome.status == 2
    assert words in outcome.stderr
