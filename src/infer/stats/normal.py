"""The normal distribution's tail in log space, without the start-up cost of scipy."""

import math
from statistics import NormalDist

_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


def log_tail(z: float) -> float:
    """ln P(X > z), finite however large z is."""
    if z < 0:
        return math.log1p(-0.5 * math.erfc(-z / math.sqrt(2)))
    if z < 35:
        return math.log(0.5 * math.erfc(z / math.sqrt(2)))
    u = 1 / (z * z)
    series = u * (-1 + u * (3 + u * (-15 + 105 * u)))
    return -0.5 * z * z - math.log(z) - _LOG_ROOT_2PI + math.log1p(series)


def sigmas(log_p: float) -> float:
    """The inverse of `log_tail`."""
    if log_p >= 0:
        return -math.inf
    if log_p == -math.inf:
        return math.inf
    if log_p > -math.log(2):
        return NormalDist().inv_cdf(-math.expm1(log_p))
    if log_p > -700:
        return -NormalDist().inv_cdf(math.exp(log_p))
    z = math.sqrt(-2 * log_p)
    for _ in range(4):
        z += (log_tail(z) - log_p) / (z + 1 / z)
    return z
