"""Logarithms of gamma and beta tail areas, which stay finite where the areas underflow."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]

UNDERFLOW = 1e-250
LARGE_SHAPE = 1e4
BISECTIONS = 80
LAGUERRE_NODES = 16


def bisect(is_below_root: Callable[[Floats], Any], low: ArrayLike, high: ArrayLike) -> Floats:
    """Where a condition turns false between `low` and `high`, for many problems at once."""
    start, end = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    for _ in range(BISECTIONS):
        middle = (start + end) / 2
        if np.all((middle == start) | (middle == end)):
            break
        below = is_below_root(middle)
        start, end = np.where(below, middle, start), np.where(below, end, middle)
    return start


def _far_tail(log_density: Callable[[Floats], Floats], start: Floats, slope: Floats) -> Floats:
    """The log area beyond `start`, so far out that the log density is nearly a straight line."""
    nodes, weights = np.polynomial.laguerre.laggauss(LAGUERRE_NODES)
    terms = log_density(start[..., None] - nodes / slope[..., None]) + nodes + np.log(weights)
    area: Floats = np.logaddexp.reduce(terms, axis=-1) - np.log(np.abs(slope))
    return area


def log_gamma_tail(shape: float, x: ArrayLike, *, upper: bool) -> Floats:
    """The log area above or below `x` of a gamma distribution of unit scale."""
    x = np.asarray(x, dtype=float)
    area = (special.gammaincc if upper else special.gammainc)(shape, x)
    logs = np.array(np.log(np.maximum(area, UNDERFLOW)))
    # For a large shape, scipy's series stops short of convergence beyond 4.5 sigma.
    far = area < (UNDERFLOW if shape < LARGE_SHAPE else 1e-5)
    if np.any(far):
        if shape < LARGE_SHAPE:
            log_peak = shape * math.log(shape) - shape - math.lgamma(shape)
        else:
            log_peak = math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape)
        logs[far] = log_peak + _far_tail(
            lambda u: shape * (u - np.expm1(u)), np.log(x[far] / shape), shape - x[far]
        )
    return logs


def log_beta_tail(a: float, b: float, log_odds: float) -> float:
    """The log area of a beta distribution below the x whose x / (1 - x) has this logarithm."""
    x, rest = special.expit(log_odds), special.expit(-log_odds)
    area = special.betainc(a, b, x) if x < 0.5 else special.betaincc(b, a, rest)
    if area > UNDERFLOW:
        return math.log(area)

    def log_density(u: Floats) -> Floats:
        density: Floats = a * special.log_expit(u) + b * special.log_expit(-u)
        return density

    far = _far_tail(log_density, np.array(log_odds), np.array(a * rest - b * x))
    return float(far - special.betaln(a, b))


def z_from_log_p(log_p: float) -> float:
    """The one-sided significance of a p-value, from its natural logarithm."""
    return 0.0 - float(special.ndtri_exp(log_p))


def z_from_tails(log_p: float, log_rest: float) -> float:
    """The same from the logarithms of p and 1 - p, which keeps large deficits exact too."""
    return z_from_log_p(log_p) if log_p < log_rest else -z_from_log_p(log_rest)


def representable(log_p: float) -> float | None:
    """A p-value, or None if it is too small for a float."""
    return math.exp(log_p) if log_p > math.log(1e-307) else None
