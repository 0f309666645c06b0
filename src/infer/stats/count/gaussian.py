"""The Feldman-Cousins interval on a Gaussian mean that cannot be negative."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from infer.stats.belt import Belt
from infer.stats.choices import check_cl
from infer.stats.count.checks import check_number, check_positive
from infer.stats.count.tails import Floats, bisect
from infer.stats.result import Result, provenance

# In units of sigma: no confidence level that a float can hold reaches further.
REACH = 9.0
MOST_SIGMAS = 1e12
BELT_POINTS = 201


class GaussianResult(Result, frozen=True, kw_only=True, tag="count-gaussian"):
    x: float
    sigma: float
    cl: float
    lower: float
    upper: float
    sensitivity: float
    """The mean upper end of experiments whose true mean is 0."""
    belt: Belt


def count_gaussian(x: float, sigma: float = 1.0, *, cl: float = 0.6827) -> GaussianResult:
    """The interval on a non-negative mean, from a measurement `x` with resolution `sigma`.

    >>> round(count_gaussian(-3.0, cl=0.9).upper, 2)
    0.26
    """
    check_positive("Sigma", sigma, 1e100)
    check_number("The measurement over sigma", x / sigma, -MOST_SIGMAS, MOST_SIGMAS)
    cl = check_cl(cl)
    pull = float(x / sigma)
    upper = float(_upper_end(pull, cl))
    lower = float(bisect(lambda mean: ~_accepts(mean, pull, cl), 0, max(pull, 0)))
    outcomes = np.linspace(-8, 8, 801)
    sensitivity = np.average(_upper_end(outcomes, cl), weights=np.exp(-(outcomes**2) / 2))

    means = np.linspace(max(lower - 3, 0), upper + 3, BELT_POINTS)
    reach = bisect(lambda distance: _outside(means, distance) > 1 - cl, 0 * means, REACH)
    low = np.maximum(means + _low_edge(means, reach), min(pull, 0) - REACH)
    belt = Belt(
        parameter="True mean",
        observable="Measurement",
        values=(sigma * means).tolist(),
        low=(sigma * low).tolist(),
        high=(sigma * (means + reach)).tolist(),
        observed=float(x),
    )
    return GaussianResult(
        x=float(x),
        sigma=float(sigma),
        cl=cl,
        lower=sigma * lower,
        upper=sigma * upper,
        sensitivity=sigma * float(sensitivity),
        belt=belt,
        warnings=[],
        provenance=provenance({}, {"x": x, "sigma": sigma, "cl": cl}, libraries=("scipy",)),
    )


def _low_edge(mean: Floats, distance: Floats) -> Floats:
    """Relative to the mean, the low measurement that ranks with one `distance` above it."""
    beyond_zero = -(mean**2 + distance**2) / np.maximum(2 * mean, 1e-200)
    return np.where(distance <= mean, -distance, beyond_zero)


def _outside(mean: Floats, distance: Floats) -> Floats:
    chance: Floats = special.ndtr(-distance) + special.ndtr(_low_edge(mean, distance))
    return chance


def _accepts(mean: Floats, x: ArrayLike, cl: float) -> np.typing.NDArray[np.bool_]:
    best = np.maximum(x, 0)
    distance = np.sqrt((mean - best) ** 2 - 2 * mean * np.minimum(x, 0))
    return _outside(mean, distance) > 1 - cl


def _upper_end(x: ArrayLike, cl: float) -> Floats:
    best = np.maximum(x, 0)
    return bisect(lambda mean: _accepts(mean, x, cl), best, best + REACH)
