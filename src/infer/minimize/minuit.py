"""MINUIT, through iminuit, on the exact derivatives."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from iminuit import Minuit

from infer.minimize.descent import Descent, Scales, Status
from infer.model.arrays import Floats, Indices, Mask
from infer.model.likelihood import Evaluation, Likelihood

# MINUIT keeps dense matrices and diagonalises them, which takes minutes beyond this size.
LARGEST_FOR_MINUIT = 600


class Objective:
    """One fit's deviance as MINUIT sees it: a function of the `varied` parameters alone."""

    def __init__(self, likelihood: Likelihood, fit: Descent, varied: Indices) -> None:
        self.likelihood, self.fit, self.varied = likelihood, fit, varied
        self._last: tuple[bytes, int, Evaluation] | None = None

    def point(self, values: Floats) -> Floats:
        x = self.fit.x.copy()
        x[self.varied, 0] = values
        return x

    def _evaluate(self, values: Floats, order: int) -> Evaluation:
        key = np.asarray(values).tobytes()
        if not (self._last and self._last[0] == key and self._last[1] >= order):
            self._last = key, order, self.fit.evaluate(self.likelihood, order, self.point(values))
        return self._last[2]

    def value(self, values: Floats) -> float:
        value = float(self._evaluate(values, 1).value[0])
        return value if value < 1e100 else 1e100

    def gradient(self, values: Floats) -> Floats:
        return np.asarray(self._evaluate(values, 1).gradient[self.varied, 0])

    def hessian(self, values: Floats) -> Floats:
        hessian = self._evaluate(values, 2).hessian
        assert hessian is not None
        return np.asarray(hessian.dense()[0][np.ix_(self.varied, self.varied)])

    def minuit(self, steps: Floats, *, bounded: bool) -> Minuit:
        """A MINUIT at the fit's point, with first `steps` for all of the model's parameters."""
        fit, varied = self.fit, self.varied
        start = fit.x[varied, 0]
        if bounded:
            # Minuit2 carries a user's Hessian through its change of variables to first order only,
            # which leaves it singular at a bound.
            minuit = Minuit(self.value, start, grad=self.gradient)
            minuit.limits = list(zip(fit.lower[varied, 0], fit.upper[varied, 0], strict=True))
        else:
            # iminuit calls g2 needless beside a Hessian, but MIGRAD asks for it on flat ground.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "hessian overrides g2")
                minuit = Minuit(
                    self.value,
                    start,
                    grad=self.gradient,
                    g2=lambda values: self.hessian(values).diagonal(),
                    hessian=self.hessian,
                )
        minuit.errors = steps[varied]
        # Strategy 0 leaves out MIGRAD's own calls of HESSE. It stops at an EDM of 0.002 tol.
        minuit.strategy, minuit.tol = 0, 1e-5
        return minuit


def migrad(likelihood: Likelihood, scales: Scales, fits: Descent) -> None:
    """Minimise each unfinished fit with MIGRAD, in place."""
    for index in np.flatnonzero(fits.status == Status.UNFINISHED):
        fit = fits.take(np.array([index]))
        while fit.status[0] == Status.UNFINISHED and _migrad_once(likelihood, scales, fit):
            pass
        fits.put(np.array([index]), fit)


def _migrad_once(likelihood: Likelihood, scales: Scales, fit: Descent) -> bool:
    varied = np.flatnonzero(fit.lower < fit.upper)
    natural = scales.natural(fit.x)
    valid = True
    if varied.size:
        # MINUIT's change of variables is flat at a bound, so a start there would never leave it.
        margin = np.minimum(1e-3 * scales.unit, (fit.upper - fit.lower) / 4)
        fit.x = np.minimum(np.maximum(fit.x, fit.lower + margin), fit.upper - margin)
        objective = Objective(likelihood, fit, varied)
        minuit = objective.minuit(0.1 * natural[:, 0], bounded=True).migrad()
        fit.x, valid = objective.point(np.array(minuit.values)), minuit.valid
    found = fit.evaluate(likelihood, 1)
    fit.value, fit.gradient = found.value, found.gradient
    # For the same reason it only ever comes close to a bound.
    near = 1e-5 * natural
    fit.x = np.where((fit.x < fit.lower + near) & (fit.gradient > 0), fit.lower, fit.x)
    fit.x = np.where((fit.x > fit.upper - near) & (fit.gradient < 0), fit.upper, fit.x)
    too_soft = fit.too_soft(found)
    fit.finish(np.array([valid]), too_soft)
    return valid


class Verdict(NamedTuple):
    """What MIGRAD and HESSE make of a minimum."""

    valid: bool
    x: Floats
    deviance: float
    edm: float
    covariance: Floats | None
    """Of the varied parameters; None unless HESSE calls it accurate."""


def confirm(
    likelihood: Likelihood, x: Floats, data: Floats, errors: Floats, at_bound: Mask
) -> Verdict:
    """Run MIGRAD from a minimum, and then HESSE, on the parameters that have finite `errors`.

    MINUIT gets no limits, as its change of variables would distort the errors near one. Instead,
    parameters at a bound are held for MIGRAD and released for HESSE.
    """
    column = x[:, None]
    fit = Descent.begin(likelihood, column, data[:, None], column, column)
    fit.softness = likelihood.exact_softness(fit.data)
    varied = np.flatnonzero(np.isfinite(errors))
    objective = Objective(likelihood, fit, varied)
    minuit = objective.minuit(errors, bounded=False)
    valid, edm = True, 0.0
    if not at_bound[varied].all():
        minuit.fixed = at_bound[varied].tolist()
        fmin = minuit.migrad(iterate=1).fmin
        assert fmin is not None
        valid, edm = fmin.is_valid, fmin.edm
    found = objective.point(np.array(minuit.values))[:, 0]
    if at_bound[varied].any():
        minuit = objective.minuit(errors, bounded=False)
    minuit.strategy = 1
    minuit.hesse()
    covariance = np.array(minuit.covariance) if minuit.accurate else None
    return Verdict(valid, found, objective.value(found[varied]), edm, covariance)


def minos(
    profile: Callable[[float], tuple[float, float]],
    estimate: float,
    error: float,
    bounds: tuple[float, float],
) -> Floats:
    """MINOS on a profile that gives its height and slope: the values below and above the estimate
    where it rises by 1, or NaN where MINOS finds none."""
    cached = cache(profile)
    minuit = Minuit(
        lambda values: min(cached(values[0])[0], 1e100),
        [estimate],
        grad=lambda values: np.array([cached(values[0])[1]]),
        g2=lambda _: np.array([2 / error**2]),
    )
    minuit.errors, minuit.strategy = [error], 0
    # Limits beyond reach would only cost precision in the change of variables.
    minuit.limits = [
        (
            bounds[0] if bounds[0] > estimate - 100 * error else None,
            bounds[1] if bounds[1] < estimate + 100 * error else None,
        )
    ]
    if not minuit.migrad(iterate=1).valid:
        return np.full(2, np.nan)
    found = minuit.minos().merrors[0]
    valid = [
        found.lower_valid and not found.at_lower_limit,
        found.upper_valid and not found.at_upper_limit,
    ]
    return np.where(valid, found.min + np.array([found.lower, found.upper]), np.nan)
