"""The distributions of a test's statistic."""

from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output.distributions import distribution_figures
from infer.stats.hypotest import HypotestResult


def figures(result: HypotestResult) -> dict[str, Figure]:
    if result.distributions is None:
        raise InputError("A test's plot shows its toys, and this one made none. Add --toys N.")
    (poi,) = result.hypothesis
    return distribution_figures(
        result.distributions, poi, result.test_statistic, result.statistic, blind=result.blind
    )
