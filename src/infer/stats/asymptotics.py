"""Asymptotic p-values, in log space.

The formulae are those of Cowan, Cranmer, Gross and Vitells: arXiv:1007.1727, and arXiv:1210.6948
for two boundaries. Each treats the unbounded estimate as Gaussian. A *separation* is a distance in
its standard deviations: the square root of the statistic on the Asimov data of another POI value.
"""

import math

import numpy as np

from infer.stats.normal import log_tail, sigmas

BAND_SIGMAS = (-2, -1, 0, 1, 2)
ONE_SIGMA_CL = 0.6827


def deviation(statistic: float, to_bound: float = math.inf) -> float:
    """How far the unbounded estimate must lie from the tested value to give this statistic.

    Beyond a bound, at the separation `to_bound`, the statistic grows only linearly.
    """
    if statistic <= to_bound**2:
        return math.sqrt(statistic)
    return (statistic + to_bound**2) / (2 * to_bound) if to_bound else math.inf


def log_two_sided(statistic: float, to_lower: float, to_upper: float) -> float:
    """The p-value of t or t-tilde, given the separations from the tested value to the bounds."""
    if not statistic:
        return 0.0
    below, above = (log_tail(deviation(statistic, room)) for room in (to_lower, to_upper))
    return float(np.logaddexp(below, above))


def log_clsb_and_clb(
    q: float, q_asimov: float, to_lower: float | None = None
) -> tuple[float, float]:
    """Given the statistic's value on the background-only Asimov data.

    By default the background is also the lower bound, as for q-tilde. q has none: pass infinity.
    """
    separation = math.sqrt(q_asimov)
    # Without any separation, the two hypotheses are the same and q is rounding noise.
    z = deviation(q, (separation if to_lower is None else to_lower) or math.inf)
    return log_tail(z), log_tail(z - separation) if z < math.inf else -math.inf


def log_cls(q: float, q_asimov: float, to_lower: float | None = None) -> float:
    if math.isinf(q) or math.isinf(q_asimov):
        return -math.inf
    log_clsb, log_clb = log_clsb_and_clb(q, q_asimov, to_lower)
    return log_clsb - log_clb


def log_clsb(q: float, q_asimov: float) -> float:
    return log_clsb_and_clb(q, q_asimov)[0]


def expected_cls(q_asimov: float) -> list[float]:
    """The band, from -2 to +2 sigma."""
    return [math.exp(log_tail(math.sqrt(q_asimov) - n) - log_tail(-n)) for n in BAND_SIGMAS]


def expected_clsb(q_asimov: float) -> list[float]:
    return [math.exp(log_tail(math.sqrt(q_asimov) - n)) for n in BAND_SIGMAS]


def expected_separations(cl: float, method: str = "cls") -> list[float]:
    """The separations at which each line of the band reaches 1 - cl. Negative ones never do."""
    shares = [log_tail(-n) if method == "cls" else 0.0 for n in BAND_SIGMAS]
    return [n + sigmas(math.log1p(-cl) + s) for n, s in zip(BAND_SIGMAS, shares, strict=True)]


def log_chi2_tail(statistic: float, ndof: int) -> float:
    """ln P(chi2 > statistic), by the finite series for whole degrees of freedom."""
    if statistic <= 0 or math.isinf(statistic):
        return 0.0 if statistic <= 0 else -math.inf
    half = statistic / 2
    powers = [ndof / 2 - 1 - i for i in range(ndof // 2)]
    terms = [power * math.log(half) - half - math.lgamma(power + 1) for power in powers]
    if ndof % 2:
        terms.append(math.log(2) + log_tail(math.sqrt(statistic)))
    return min(float(np.logaddexp.reduce(terms)), 0.0)


def chi2_level(cl: float, ndof: int = 1) -> float:
    """The rise of -2 ln L that encloses `cl`, for one or two parameters."""
    return sigmas(math.log((1 - cl) / 2)) ** 2 if ndof == 1 else -2 * math.log1p(-cl)
