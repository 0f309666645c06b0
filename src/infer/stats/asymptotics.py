"""Asymptotic p-values (Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727), in log space."""

import math

from infer.stats.normal import log_tail, sigmas

BAND_SIGMAS = (-2, -1, 0, 1, 2)


def log_clsb_and_clb(q: float, q_asimov: float) -> tuple[float, float]:
    """For the statistic q-tilde, given its value on the background-only Asimov data."""
    separation = math.sqrt(q_asimov)
    if q <= q_asimov or not separation:
        z = math.sqrt(q)
    else:
        z = (q + q_asimov) / (2 * separation)
    return log_tail(z), log_tail(z - separation)


def log_cls(q: float, q_asimov: float) -> float:
    if math.isinf(q) or math.isinf(q_asimov):
        return -math.inf
    log_clsb, log_clb = log_clsb_and_clb(q, q_asimov)
    return log_clsb - log_clb


def expected_cls(q_asimov: float) -> list[float]:
    """The band, from -2 to +2 sigma."""
    return [math.exp(log_tail(math.sqrt(q_asimov) - n) - log_tail(-n)) for n in BAND_SIGMAS]


def expected_separations(cl: float) -> list[float]:
    """The values of sqrt(q_asimov) at which each line of the band reaches CLs = 1 - cl."""
    return [n + sigmas(math.log1p(-cl) + log_tail(-n)) for n in BAND_SIGMAS]
