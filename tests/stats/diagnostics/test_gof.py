import math

import numpy as np
import pytest
from scipy import special, stats

import infer
from infer.stats.diagnostics.gof import gof
from tests.diagnostic_workspaces import regions, sample, signal, workspace
from tests.random_workspaces import Oracle, random_workspace
from tests.small_workspaces import channel, modifier, one_bin


def deviance(n, mean):
    return 2 * (mean - n + special.xlogy(n, n / mean))


def pure(**counts):
    """Channels of ten signal events each, and nothing else."""
    return workspace({name: ([n], [signal(10)]) for name, n in counts.items()})


def test_closed_forms():
    counts = np.array([12, 30, 18])
    result = gof(pure(a=12, b=30, c=18))
    assert (result.statistic, result.ndof) == (pytest.approx(deviance(counts, 20).sum()), 2)
    assert result.p_value == pytest.approx(stats.chi2.sf(result.statistic, 2))
    assert (result.pearson.statistic, result.pearson.p_value) == pytest.approx(
        tuple(stats.chisquare(counts)), rel=1e-5
    )
    shares = [share.statistic for share in result.channels.values()]
    assert shares == pytest.approx(deviance(counts, 20), rel=1e-4)

    found = result.compatibility
    assert (found.statistic, found.ndof) == (pytest.approx(result.statistic), 2)
    for own, n in zip([*found.separate.values(), found.combined], [*counts, 60], strict=True):
        size = 10 * len(own.channels)
        assert own.value == pytest.approx(n / size, rel=1e-5)
        ends = size * (own.value + np.array(own.shifts))
        assert deviance(n, ends) == pytest.approx([1, 1], abs=1e-3)
        assert own.shifts[0] < 0 < own.shifts[1]


def test_a_lone_sensitive_channel_is_set_against_the_rest():
    weak = [signal(1), sample("background", [400])]
    channels = {"SR": ([30], [signal(10)]), "a": ([410], weak), "b": ([420], weak)}
    separate = gof(workspace(channels)).compatibility.separate
    assert {name: own.value for name, own in separate.items()} == pytest.approx(
        {"SR": 3, "Other channels": 15}, rel=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_statistic_is_pyhfs_likelihood_over_the_saturated_one(seed):
    document = random_workspace(seed)
    model = infer.load(document)
    result, oracle, table = gof(model, split=False), Oracle(document, model), model.parameters
    fitted = infer.pulls(model)
    values = {name: own.value for name, own in (fitted.pulls | fitted.factors).items()}
    x = [values.get(name, init) for name, init in zip(table.names, table.init, strict=True)]
    n = np.concatenate([model.observed, table.aux[table.poisson]])
    saturated = (special.xlogy(n, n) - n - special.gammaln(n + 1)).sum()
    saturated += stats.norm.logpdf(0, scale=table.sigma[table.gaussian]).sum()
    assert result.statistic == pytest.approx(oracle.twice_nll(x) + 2 * saturated, abs=1e-5)
    shares = [*result.channels.values(), result.constraints]
    assert sum(share.statistic for share in shares) == pytest.approx(result.statistic, abs=1e-5)


def test_toys_agree_with_the_exact_sum_where_the_formula_does_not():
    model = infer.load(channel([1, 1], [0.5, 1.5], [2, 0]), fix={"mu": 0})
    first, second = np.meshgrid(np.arange(30), np.arange(30))
    tail = deviance(first, 0.5) + deviance(second, 1.5) >= gof(model).statistic - 1e-9
    exact = (stats.poisson.pmf(first, 0.5) * stats.poisson.pmf(second, 1.5))[tail].sum()
    result = gof(model, toys=40_000)
    assert result.p_value == pytest.approx(exact, abs=4 * result.toys.error)
    assert abs(result.p_asymptotic - exact) > 8 * result.toys.error
    assert sum(result.toys.counts) == 40_000 and result.provenance.seed is not None
    assert any("--toys" in text for text in gof(model).warnings)


def test_toys_with_refits_follow_the_law_at_high_counts():
    result = gof(regions(sr=(160, 85)), toys=4000, seed=3)
    assert result.p_value == pytest.approx(result.p_asymptotic, abs=4 * result.toys.error)
    assert result == gof(regions(sr=(160, 85)), toys=4000, seed=3)


def test_no_degree_of_freedom_gives_no_p_value():
    result = gof(one_bin(10, 20, 36))
    assert (result.ndof, result.p_value, result.pearson.p_value) == (0, None, None)


@pytest.mark.parametrize("modifiers", [[], [modifier("k", "normfactor")]])
def test_bins_that_no_sample_fills_change_nothing(modifiers):
    bins = [5, 10, 20], [30, 20, 10], [48, 21, 33]
    plain = gof(channel(*bins, modifiers))
    padded = gof(channel(*([0, *values, 0] for values in bins), modifiers))
    assert (padded.ndof, padded.warnings) == (2 - len(modifiers), [])
    assert padded.p_value == pytest.approx(plain.p_value)


def test_an_earlier_limit_leaves_the_degrees_of_freedom():
    model = infer.load(channel([5, 10, 20], [3, 2, 1], [4, 3, 2]))
    infer.limit(model)
    assert gof(model).ndof == 2


def test_a_bin_that_the_fit_empties_still_counts():
    result = gof(channel([5, 0], [0, 20], [0, 30]))
    assert (result.statistic, result.ndof) == (pytest.approx(deviance(30, 20), abs=1e-4), 1)


def test_factors_that_the_data_cannot_tell_apart_count_once():
    twice = [modifier("k", "normfactor"), modifier("l", "normfactor")]
    document = channel([5, 10, 20], [30, 20, 10], [38, 27, 33], twice)
    once = channel([5, 10, 20], [30, 20, 10], [38, 27, 33], twice[:1])
    assert gof(document).ndof == gof(once).ndof == 1


def test_blinded_channels_are_not_tested():
    result = gof(infer.load(pure(a=14, b=9, c=1000), blind="c"))
    assert list(result.channels) == ["a", "b"] and result.compatibility is None
    expected = deviance(np.array([14, 9]), 10).sum()
    assert (result.statistic, result.ndof) == (pytest.approx(expected), 2)


def test_a_channels_poi_may_be_negative_unless_bounded():
    parts = [signal(10), sample("b", [100])]
    document = workspace({"a": ([80], parts), "b": ([140], parts)})
    free = gof(document).compatibility
    assert [own.value for own in free.separate.values()] == pytest.approx([-2, 4], rel=1e-4)
    bounded = gof(infer.load(document, bounds={"mu": (0, math.inf)}))
    own = bounded.compatibility.separate["a"]
    assert (own.value, own.shifts[0]) == (0, 0)
    assert any("overstates" in text for text in bounded.warnings)


def test_a_control_region_with_signal_keeps_the_combined_value():
    top = sample("top", [20], modifier("k", "normfactor"))
    sizes = {"CR": (4, 26), "a": (20, 45), "b": (20, 33)}
    document = workspace({name: ([n], [signal(s), top]) for name, (s, n) in sizes.items()})
    assert list(gof(document).compatibility.separate) == ["a", "b"]


def test_groups_of_channels():
    found = gof(pure(e1=12, e2=30, m=18), split={"e": "e*"}).compatibility
    values = {name: own.value for name, own in found.separate.items()}
    assert values == pytest.approx({"e": 2.1, "Other channels": 1.8}, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--split", "*"], "at least two"),
        (["--split", "*", "--split", "ee"], "two groups"),
        (["--split", "ee", "--no-split"], "exclude"),
        (["--split", "ee", "--blind", "mumu"], "--blind"),
        (["--toy-folder", "toys"], "--toys"),
    ],
)
def test_bad_options(cli, workspaces, options, words):
    done = cli("gof", workspaces / "measurement.yaml", *options)
    assert done.status == 2 and words in done.stderr
