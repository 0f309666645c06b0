"""The Poisson deviance and its derivatives, with a soft wall at a yield of zero."""

from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Mask

# Counts and yields below this are zeros that ALMOST_ZERO has nudged.
NEGLIGIBLE = 1e-40


class PoissonTerms(NamedTuple):
    value: Floats
    slope: Floats
    curvature: Floats | None
    in_wall: Mask


def poisson_terms(mean: Floats, count: Floats, softness: Floats, order: int) -> PoissonTerms:
    """2 (mean - count - count ln(mean / count)), term by term.

    The curvature is count / mean^2, which is infinite at a mean of zero, or absent there when the
    count is zero too. Where it would pass 1 / softness, the term continues as a parabola of that
    curvature. So a fit can start from, or be held by, an empty bin; it then hardens the wall until
    the exact likelihood is what it has minimised.
    """
    edge = np.sqrt(count * softness)
    in_wall = mean < edge
    safe = np.maximum(mean, np.maximum(edge, 1e-100))
    seen = count > NEGLIGIBLE
    unit = np.where(seen, count, 1.0)
    ratio = safe / unit
    # ratio - 1 is exact near the minimum, so this keeps its precision at counts of 1e11.
    value = 2 * unit * ((ratio - seen) - seen * np.log(ratio))
    slope = 2 - 2 * seen / ratio
    curvature = 2 * seen / (ratio * safe) if order > 1 else None
    if in_wall.any():
        depth = np.minimum(mean - safe, 0.0)
        value += depth * (slope + depth / softness)
        slope += 2 * depth / softness
        if curvature is not None:
            curvature = np.where(in_wall, 2 / softness, curvature)
    return PoissonTerms(value, slope, curvature, in_wall)
