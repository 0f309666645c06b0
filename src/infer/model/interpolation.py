"""Interpolation between a systematic's variations (Cranmer et al., CERN-OPEN-2012-016)."""

import numpy as np

from infer.model.arrays import Floats

DEGREE = 6

# An end of zero is the limit of small ones. This one is within 1e-10 of that limit, and large
# enough to survive the polynomial's rounding.
SMALLEST_END = 1e-13

# DIFFERENTIATE[d] @ (1, x, ..., x^6) is the d-th derivative of those powers.
DIFFERENTIATE = np.stack(
    [np.linalg.matrix_power(np.diag(np.arange(1.0, DEGREE + 1), -1), d) for d in range(3)]
)

_END_CONDITIONS = np.concatenate(
    [DIFFERENTIATE @ end ** np.arange(DEGREE + 1) for end in (1.0, -1.0)]
)
_FROM_END_CONDITIONS = np.linalg.inv(_END_CONDITIONS[:, 1:])


def rate_polynomial(log_hi: Floats, log_lo: Floats) -> Floats:
    """Coefficients of x to x^6 in a normsys factor between -1 and 1 (code 4), one row per entry.

    The polynomial is 1 at 0, and meets hi^x at 1 and lo^-x at -1 in value, slope and curvature.
    """
    hi, lo = np.exp(log_hi), np.exp(log_lo)
    ends = np.stack(
        [hi - 1, hi * log_hi, hi * log_hi**2, lo - 1, -lo * log_lo, lo * log_lo**2], axis=-1
    )
    return np.asarray(ends @ _FROM_END_CONDITIONS.T)


def smooth_abs(x: Floats) -> tuple[Floats, Floats, Floats]:
    """|x| with its corner rounded between -1 and 1 (code 4p), and its two derivatives."""
    inner = np.minimum(np.maximum(x, -1.0), 1.0)
    square = inner * inner
    value = x * inner * (1.875 + square * (0.375 * square - 1.25))
    slope = inner * (3.75 + square * (2.25 * square - 5.0))
    curvature = 3.75 + square * (11.25 * square - 15.0)
    return value, slope, curvature


def smooth_ramp(x: Floats) -> tuple[Floats, Floats, Floats]:
    """max(x, 0) for x up to 1, with its corner rounded above 0, and its two derivatives."""
    x = np.maximum(x, 0.0)
    value = x**3 * (6 + x * (3 * x - 8))
    slope = x**2 * (18 + x * (15 * x - 32))
    curvature = x * (36 + x * (60 * x - 96))
    return value, slope, curvature
