import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize

import infer
from infer.minimize import newton
from infer.minimize.descent import Descent, Status
from infer.minimize.factor import Factor, Inverse
from infer.minimize.recovery import _behind_barrier, recover_fit
from infer.stats.context import Context
from tests.random_workspaces import random_workspace
from tests.small_workspaces import channel, modifier, one_bin

seeds = st.integers(0, 10**6)


def scipy_minimum(context, start, box, data=None):
    likelihood, data = context.model.likelihood, context.data if data is None else data

    def objective(x):
        value, gradient = likelihood.deviance_and_gradient(x, data)
        return min(value, 1e30), gradient

    options = {"ftol": 1e-14, "gtol": 1e-8, "maxiter": 2000}
    bounds = list(zip(*box, strict=True))
    return minimize(objective, start, jac=True, bounds=bounds, options=options).fun


@given(seeds)
def test_the_factorisation_solves_the_dense_system(seed):
    context = Context(random_workspace(seed, size=0.1), 1)
    likelihood, x = context.model.likelihood, context.model.parameters.init
    hessian = likelihood.hessian(x, likelihood.expected_data(x))
    hessian.constraints[...] += 1.0
    rng = np.random.default_rng(seed)
    held, vectors = rng.random(len(x)) < 0.2, rng.normal(size=(len(x), 2))
    solution = Factor(hessian, held[None], np.ones((1, len(x)))).solve(vectors[None])[0]
    expected = np.linalg.solve(hessian.dense()[0][np.ix_(~held, ~held)], vectors[~held])
    assert solution[~held] == pytest.approx(expected, rel=1e-5, abs=1e-8)
    assert not solution[held].any()

    inverse, whole = Inverse(hessian, held, np.ones(len(x))), np.zeros((len(x), len(x)))
    whole[np.ix_(~held, ~held)] = np.linalg.inv(hessian.dense()[0][np.ix_(~held, ~held)])
    some = rng.permutation(len(x))[: 1 + 2 * len(x) // 3]
    assert inverse.times(vectors) == pytest.approx(whole @ vectors, rel=1e-5, abs=1e-8)
    assert inverse.diagonal() == pytest.approx(whole.diagonal(), rel=1e-5, abs=1e-8)
    assert inverse.among(some) == pytest.approx(whole[np.ix_(some, some)], rel=1e-5, abs=1e-8)


@settings(max_examples=30)
@given(seeds, st.sampled_from([None, 0.0, 1.5]))
def test_scipy_finds_nothing_lower(seed, mu):
    context = Context(random_workspace(seed), 1)
    box = context.fitter.box if mu is None else context.fitter.box.holding(context.model.poi, mu)
    fit = context.minimum(box, "The fit")
    assert context.model.likelihood.deviance(fit.x[0], context.data) == pytest.approx(
        fit.deviance[0], abs=1e-6
    )
    assert fit.deviance[0] <= scipy_minimum(context, fit.x[0], box) + 1e-6


@settings(max_examples=15)
@given(seeds)
def test_guided_fits_reach_newtons_minima(seed):
    context = Context(random_workspace(seed, size=0.03), 1)
    fitter, truth = context.fitter, context.model.parameters.nominal
    toys = context.model.likelihood.sample(np.random.default_rng(seed), truth, 40)
    guided = fitter.fit(toys, truth, guide=fitter.guide(truth), tolerance=1e-8)
    polished = fitter.fit(toys, guided.x)
    assert guided.converged.all()
    assert guided.deviance == pytest.approx(polished.deviance, abs=1e-4)


def test_each_fit_of_a_batch_can_hold_its_own_parameter():
    context = Context(random_workspace(2, size=0.1), 1)
    fitter, x = context.fitter, context.best_fit.x[0]
    which = np.flatnonzero(~context.model.parameters.fixed)
    values = x[which] + 0.02
    batch = fitter.fit(context.data, x, fitter.box.holding(which, values), guide=fitter.guide(x))
    for index, value, deviance in zip(which, values, batch.deviance, strict=True):
        box = fitter.box.holding(index, value)
        assert deviance == pytest.approx(scipy_minimum(context, x.clip(*box), box), abs=1e-5)


def test_a_fit_leaves_the_saddle_of_a_one_sided_systematic():
    both_up = modifier("alpha", "normsys", {"hi": 1.3, "lo": 1.3})
    context = Context(infer.load(channel([1], [100], [130], [both_up]), fix={"mu": 0}), 1)
    fit = context.fitter.fit(context.data, context.model.parameters.init)
    grid = np.column_stack([np.linspace(-2, 2, 40001), np.zeros(40001)])
    lowest = context.model.likelihood.deviance(grid, context.data).min()
    assert fit.deviance[0] == pytest.approx(lowest, abs=1e-6)


@pytest.mark.parametrize("side", [1, -1])
def test_the_search_finds_the_lower_of_two_minima(side):
    lopsided = modifier("alpha", "normsys", {"hi": 1.5, "lo": 1.25})
    context = Context(infer.load(channel([1], [400], [560], [lopsided]), fix={"mu": 0}), 1)
    grid = np.column_stack([np.linspace(-3, 3, 60001), np.zeros(60001)])
    lowest = context.model.likelihood.deviance(grid, context.data).min()
    start = np.array([side * 1.2, 0.0])
    assert (context.fitter.fit(context.data, start).deviance[0] > lowest + 1) == (side < 0)
    assert context.minimum(None, "", start).deviance[0] == pytest.approx(lowest, abs=1e-5)


def test_the_search_does_not_cancel_a_signal_with_a_negative_background():
    document = channel([30], [50], [50])
    modifiers = [
        modifier("shape", "histosys", {"hi_data": [0.05], "lo_data": [0.0]}),
        modifier("rate", "normsys", {"hi": 20.0, "lo": 0.1}),
    ]
    document["channels"][0]["samples"].append(
        {"name": "rare", "data": [0.025], "modifiers": modifiers}
    )
    context = Context(document, 1)
    box = context.fitter.box.holding(context.model.poi, 1.5)
    names = context.model.parameters.names
    far = np.array([{"mu": 1.5, "rate": 2.4, "shape": -2.0}[name] for name in names])
    artefact, found = context.fitter.fit(context.data, far, box), context.minimum(box, "")
    assert context.model.sample_yields(artefact.x[0])["sr"][2, 0] < -20
    assert artefact.deviance[0] < found.deviance[0]
    assert context.model.sample_yields(found.x[0])["sr"][2, 0] > -1


def test_a_fit_starts_from_a_negative_yield_and_rests_on_an_empty_bin():
    bounds = [{"name": "mu", "bounds": [[-5, 10]]}]
    context = Context(channel([2, 3], [1.5, 20], [0, 15], settings=bounds), 1)
    fits = context.fitter.fit(context.data, np.array([[-5.0], [1.0], [9.0]]))
    assert fits.x[:, 0] == pytest.approx(-0.75, abs=1e-6)


@pytest.fixture
def hobbled_newton(monkeypatch):
    """One step in each attempt."""

    def descend(self, fits, *_):
        newton.newton(self.likelihood, self.scales, fits)

    monkeypatch.setattr("infer.minimize.fitter.Fitter._descend", descend)
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)


def test_minuit_finishes_what_newton_cannot(hobbled_newton):
    context = Context(one_bin(10, 50, 75, error=8), 1)
    assert context.best_fit.x[0, context.model.poi] == pytest.approx(2.5, abs=1e-3)


def test_an_impossible_fit_names_the_bin(cli, tmp_path):
    context = Context(one_bin(2, 1, 3, error=0.1), 1)
    with pytest.raises(infer.FitError, match=r"at mu = -20 .*positive yield in sr\[0\]"):
        context.conditional_fit(-20.0)


def test_a_failed_fit_names_parameters_and_is_not_a_number(hobbled_newton, monkeypatch):
    monkeypatch.setattr("infer.minimize.recovery.LARGEST_FOR_MINUIT", 0)
    context = Context(one_bin(10, 50, 500, error=8), 1)
    assert np.isnan(context.fitter.fit(context.data, np.array([0.1, 3.0])).deviance[0])
    with pytest.raises(infer.FitError, match=r"did not converge.*(mu|sideband)"):
        context.minimum(None, "The fit")


def test_a_start_just_inside_a_bound_does_not_jam():
    context = Context(one_bin(10, 50, 20, error=10), 1)
    starts = np.column_stack([np.full(9, 1e-13), np.linspace(0.6, 1.4, 9)])
    fits = context.fitter.fit(context.data, starts, recover=False)
    # Without signal, the count and the sideband's 25 events measure one rate.
    assert fits.x == pytest.approx(np.tile([0, 45 / 75], (9, 1)), abs=1e-6)


def test_a_runaway_factor_is_followed_to_the_infimum():
    """A huge signal that two systematics all but switch off can take any shape for free."""

    def shape(name, high, low):
        return modifier(name, "histosys", {"hi_data": high, "lo_data": low})

    workspace = channel([1, 1], [10, 10], [16, 3])
    signal = workspace["channels"][0]["samples"][0]
    signal["modifiers"] += [shape(name, [0, 0], [1, 1]) for name in ("off1", "off2")]
    signal["modifiers"].append(shape("tilt", [2, 0], [0, 2]))
    context = Context(workspace, 1)
    fit = context.fitter.fit(context.data, np.array([20, 0.6, 0.6, 0.3]), recover=False)
    # Each then halves the signal: x + (15 x^2 - 10 x^4 + 3 x^6) / 8 = 1.
    pull = brentq(lambda x: x + (15 * x**2 - 10 * x**4 + 3 * x**6) / 8 - 1, 0, 1)
    assert fit.deviance[0] == pytest.approx(2 * pull**2, abs=2e-4)


def test_recovery_need_not_match_a_value_that_was_only_rounding():
    context = Context(one_bin(10, 50, 75, error=8), 1)
    fitter = context.fitter
    columns = (array[:, None] for array in (np.array([2.4, 1.0]), context.data, *fitter.box))
    fits = Descent.begin(fitter.likelihood, *columns)
    fits.value[0] = -0.5
    recover_fit(fitter.likelihood, fitter.scales, fits, 0)
    assert fits.status[0] == Status.CONVERGED
    assert fits.x[:, 0] == pytest.approx([2.5, 1.0], abs=1e-5)


def test_a_barrier_leads_to_the_minimum_on_a_curved_wall():
    """The second bin's deficit wants k below the wall, where the first bin's yield is zero."""
    factors = [modifier("k", "normfactor"), modifier("rate", "normsys", {"hi": 3, "lo": 1 / 3})]
    context = Context(channel([-2, 1, 0], [4, 10, 0], [0, 3, 0], factors), 1)
    fitter, box = context.fitter, context.fitter.box.holding(context.model.poi, 1.0)
    columns = (array[:, None] for array in (context.nominal(1.0), context.data, *box))
    fit = _behind_barrier(
        fitter.likelihood, fitter.scales, Descent.begin(fitter.likelihood, *columns)
    )
    assert fit.status[0] == Status.CONVERGED
    assert fit.value[0] == pytest.approx(2 * (6 - 3 - 3 * np.log(2)), abs=1e-4)
