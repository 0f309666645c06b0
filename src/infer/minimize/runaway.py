"""Fits in which a free factor runs off to infinity, as systematics switch its sample off.

Their product is fixed, so the valley is a hyperbola, which Newton's method follows in thousands of
tiny steps. With the factor held, the rest converges at once, so the fit leaps along the valley.
"""

import numpy as np

from infer.minimize.descent import Descent, Scales, Status
from infer.minimize.newton import newton
from infer.model.arrays import Floats
from infer.model.likelihood import Likelihood

# A factor runs away if it has grown this many times, and is this many of its errors from zero.
_GROWTH = 2.0
_FAR = 30.0

_LEAP = 2.0
_MOST_LEAPS = 24
_STEPS_PER_LEAP = 30
_WORTHWHILE = 1e-4


def follow_runaways(likelihood: Likelihood, scales: Scales, fits: Descent, start: Floats) -> None:
    """Move the unfinished fits that have run away from `start` further out, while that gains."""
    growth = scales.free * (fits.x > _FAR * scales.unit) * fits.x / scales.natural(start)
    active = np.flatnonzero((fits.status == Status.UNFINISHED) & (growth.max(axis=0) > _GROWTH))
    for _ in range(_MOST_LEAPS):
        if not active.size:
            return
        part = fits.take(active)
        factor = growth[:, active].argmax(axis=0), np.arange(len(active))
        part.x[factor] = np.minimum(_LEAP * part.x[factor], part.upper[factor])
        part.lower[factor] = part.upper[factor] = part.x[factor]
        newton(likelihood, scales, part, _STEPS_PER_LEAP)
        gain = np.where(part.status == Status.CONVERGED, fits.value[active] - part.value, 0.0)
        part.status[:] = Status.UNFINISHED
        fits.put(active[gain > 0], part.take(np.flatnonzero(gain > 0)))
        active = active[gain > _WORTHWHILE]
