import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from infer.stats import asymptotics


@given(st.floats(1e-3, 900), st.integers(1, 60))
def test_chi2_tail(statistic, ndof):
    expected = stats.chi2.logsf(statistic, ndof)
    assert asymptotics.log_chi2_tail(statistic, ndof) == pytest.approx(expected, 1e-9, 1e-12)


def test_chi2_tail_does_not_underflow():
    assert asymptotics.log_chi2_tail(1e5, 2) == -5e4


@pytest.mark.parametrize("ndof", [1, 2])
@pytest.mark.parametrize("cl", [0.1, 0.6827, 0.95, 0.999999])
def test_chi2_level(cl, ndof):
    assert asymptotics.chi2_level(cl, ndof) == pytest.approx(stats.chi2.ppf(cl, ndof))


def gaussian_quantiles(n=400_000):
    return stats.norm.ppf((np.arange(n) + 0.5) / n)


@pytest.mark.parametrize("room", [(0.5, 1.0), (0.0, 2.0), (3.0, 0.2), (1.0, math.inf)])
@pytest.mark.parametrize("statistic", [0.1, 1.0, 5.0])
def test_two_boundaries_against_the_definition(room, statistic):
    estimate = gaussian_quantiles()
    t = estimate**2 - (estimate - estimate.clip(-room[0], room[1])) ** 2
    p_value = math.exp(asymptotics.log_two_sided(statistic, *room))
    assert p_value == pytest.approx((t >= statistic).mean(), abs=1e-5)


@pytest.mark.parametrize("to_lower", [None, 2.5, math.inf])
@pytest.mark.parametrize("statistic", [0.5, 3.0, 9.0])
def test_one_sided_against_the_definition(to_lower, statistic):
    separation = 1.5
    bound = -(separation if to_lower is None else to_lower)
    found = asymptotics.log_clsb_and_clb(statistic, separation**2, to_lower)
    for truth, log_p in zip((0, -separation), found, strict=True):
        estimate = (truth + gaussian_quantiles()).clip(max=0)
        q = estimate**2 - (estimate - estimate.clip(bound)) ** 2
        assert math.exp(log_p) == pytest.approx((q >= statistic).mean(), abs=1e-5)


@given(st.floats(0.51, 0.9999))
def test_the_band_reaches_the_level_at_its_separations(cl):
    for method, band in (("cls", asymptotics.expected_cls), ("clsb", asymptotics.expected_clsb)):
        for line, separation in enumerate(asymptotics.expected_separations(cl, method)):
            if separation > 0:
                assert band(separation**2)[line] == pytest.approx(1 - cl)
            else:
                assert band(0.0)[line] <= 1 - cl
