"""The maximum-likelihood estimate on toys: its bias, its variance and its pulls."""

import math

import numpy as np

from infer.minimize.factor import Factor
from infer.minimize.fitter import Fitter
from infer.model.arrays import Floats
from infer.stats.result import Record, optional
from infer.stats.toys.statistic import TOLERANCE, guide_for

PULL_EDGES = np.linspace(-5, 5, 41)

# A variance beyond this many natural scales squared comes from the solver's ridge, not the data.
_UNBOUNDED = 1e6


class Estimator(Record, frozen=True, kw_only=True):
    """At one true value. Each error is that of the Monte Carlo."""

    true_value: float
    bias: float
    bias_error: float
    variance: float
    variance_error: float
    cramer_rao: float | None
    """The least variance of an unbiased estimator: the inverse of the Fisher information."""
    pull_mean: float | None
    pull_mean_error: float | None
    pull_width: float | None
    pull_width_error: float | None
    pull_counts: list[int]
    """Of (estimate - true value) / HESSE error. The end bins include what lies beyond them."""
    at_bound: float
    """The share of estimates that rest on a bound of the POI."""
    without_error: float
    """The share with no HESSE error, and so no pull."""


def estimates(fitter: Fitter, toys: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Each toy's best fit of the POI, NaN if it failed, and its HESSE error, NaN if it has none."""
    fits = fitter.fit(toys, truth, guide=guide_for(fitter, toys, truth), tolerance=TOLERANCE)
    errors = np.full(len(toys), np.nan)
    good = np.flatnonzero(fits.converged)
    step = fitter.likelihood.batch_size(2)
    for start in range(0, len(good), step):
        some = good[start : start + step]
        errors[some] = np.sqrt(_variances(fitter, fits.x[some], toys[some]))
    return np.where(fits.converged, fits.x[:, fitter.model.poi], np.nan), errors


def _variances(fitter: Fitter, x: Floats, data: Floats) -> Floats:
    """As in `Covariance`: parameters at a bound are held only where the Hessian needs it."""
    poi, (lower, upper) = fitter.model.poi, fitter.box
    natural = fitter.scales.natural(x.T).T
    hessian = fitter.likelihood.hessian(x, data)
    unit = np.zeros((*x.shape, 1))
    unit[:, poi] = 1.0
    found = np.full(len(x), np.nan)
    for held in (np.broadcast_to(lower == upper, x.shape), (x <= lower) | (x >= upper)):
        with np.errstate(all="ignore"):
            factor = Factor(hessian, held, 2 / natural**2)
            variance = 2 * factor.solve(unit)[:, poi, 0]
        sound = (
            (factor.damping == 0) & (variance > 0) & (variance < _UNBOUNDED * natural[:, poi] ** 2)
        )
        found = np.where(np.isnan(found) & sound, variance, found)
        if not np.isnan(found).any():
            break
    return found


def summarise(fitter: Fitter, truth: Floats, values: Floats, errors: Floats) -> Estimator:
    """From the estimates and errors of the toys that did not fail."""
    poi = fitter.model.poi
    shifts = values - truth[poi]
    bias, bias_error, variance, variance_error = _moments(shifts)
    pulls = (shifts / errors)[~np.isnan(errors)]
    mean, mean_error, spread, spread_error = _moments(pulls)
    asimov = fitter.likelihood.expected_data(truth)
    return Estimator(
        true_value=float(truth[poi]),
        bias=bias,
        bias_error=bias_error,
        variance=variance,
        variance_error=variance_error,
        cramer_rao=optional(_variances(fitter, truth[None], asimov[None])[0]),
        pull_mean=optional(mean),
        pull_mean_error=optional(mean_error),
        pull_width=optional(math.sqrt(spread)),
        pull_width_error=optional(spread_error / (2 * math.sqrt(spread))) if spread else None,
        pull_counts=np.histogram(pulls.clip(*PULL_EDGES[[0, -1]]), PULL_EDGES)[0].tolist(),
        at_bound=float(np.isin(values, [bound[poi] for bound in fitter.box]).mean()),
        without_error=float(np.isnan(errors).mean()),
    )


def _moments(sample: Floats) -> tuple[float, float, float, float]:
    """The mean and the variance, each with its error."""
    n = len(sample)
    if n < 2:
        return math.nan, math.nan, math.nan, math.nan
    squares = (sample - sample.mean()) ** 2
    variance = float(squares.sum() / (n - 1))
    return float(sample.mean()), math.sqrt(variance / n), variance, float(squares.std()) / n**0.5
