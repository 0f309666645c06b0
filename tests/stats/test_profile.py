import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr

import infer
from infer.stats.context import Context
from infer.stats.normal import log_tail, sigmas
from infer.stats.profile import Profile
from infer.stats.roots import rising_roots
from tests.small_workspaces import channel, modifier


@given(st.floats(-8, 500))
def test_the_normal_tail_and_its_inverse(z):
    assert log_tail(z) == pytest.approx(log_ndtr(-z), rel=1e-12)
    assert sigmas(log_tail(z)) == pytest.approx(z, abs=1e-9)


def test_roots_are_found_from_poor_guesses_or_reported_missing():
    shapes = [
        lambda x: (x**3 - 8, 3 * x**2),
        lambda x: (math.log(x / 5e3), 1 / x),
        lambda x: (-1 - 1 / x, x**-2),
        lambda x: (math.inf, math.nan) if x > 0.3 else (x - 1, 1),
        lambda x: (x - 2e6, 1),
    ]

    def function(which, distances):
        return np.array([shapes[i](x) for i, x in zip(which, distances, strict=True)]).T

    roots = rising_roots(function, np.array([100.0, 1, 1, 1, 1e4]), 1e6)
    assert roots == pytest.approx([2, 5e3, math.nan, 0.3, math.nan], rel=1e-6, nan_ok=True)


def test_a_conditional_fit_below_the_free_one_revises_it():
    lopsided = modifier("alpha", "normsys", {"hi": 1.5, "lo": 1.25})
    context = Context(channel([0, 10], [400, 20], [560, 50], [lopsided]), 1)
    wrong = context.fitter.fit(context.data, np.array([-1.2, 2.0]))
    profile = Profile(context.search, context.data, context.model.poi, context.fitter.box, wrong)
    profile.at(np.array([2.0]), thorough=True)
    assert profile.revised
    assert profile.best.deviance[0] < wrong.deviance[0] - 1
    assert profile.best.deviance == pytest.approx(context.best_fit.deviance)


def test_a_signal_that_a_systematic_can_switch_off_has_no_limit():
    document = channel([5], [50], [50])
    vanishes = modifier("off", "histosys", {"hi_data": [10.0], "lo_data": [0.0]})
    document["channels"][0]["samples"][0]["modifiers"].append(vanishes)
    result = infer.limit(document)
    # The signal is gone at a cost of 1, so CLs cannot fall below 2 (1 - Phi(1)) = 0.32.
    assert result.observed is None
    assert result.expected == [None] * 5
    assert any("No limit" in warning for warning in result.warnings)
