"""The profile likelihood ratio on batches of toys."""

import math
from dataclasses import dataclass

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fitter
from infer.minimize.guided import Guide
from infer.model.arrays import Floats

TOLERANCE = 1e-6
"""Of a toy's fits, in deviance."""

_SMALL_BATCH = 1500

# How far one branch of a profile may depart from a parabola, by a factor and in deviance.
_BENT, _SEAM = 1.1, 0.01


def guide_for(fitter: Fitter, toys: Floats, near: Floats) -> Guide | None:
    """None for a small batch, on which Newton's few steps beat a guide's many cheap ones."""
    return fitter.guide(near) if toys.size > _SMALL_BATCH else None


@dataclass(frozen=True)
class Statistic:
    """A measure: -2 ln of the likelihood at POI = `value` over the highest within `box`."""

    value: float
    box: Box
    one_sided: bool
    """Whether it is zero for a best fit above `value`, as q and q-tilde are."""
    start: Floats
    """Parameters that suit `value`."""
    data: Floats | None = None
    observed: float = math.nan
    """The statistic of `data`, which a toy equal to them gets too."""

    def __call__(self, fitter: Fitter, toys: Floats, truth: Floats) -> Floats:
        poi, guide = fitter.model.poi, guide_for(fitter, toys, self.start)
        held_box = self.box.holding(poi, self.value)
        held = fitter.fit(toys, self.start, held_box, guide=guide, tolerance=TOLERANCE)
        result = np.where(held.converged, 0.0, np.nan)

        # The profile's slope says on which side the best fit lies, which often settles the matter.
        slope = held.gradient[:, poi]
        settled = (slope >= 0) & (self.value == self.box.lower[poi])
        settled |= (slope <= 0) & self.one_sided
        rest = np.flatnonzero(~(settled & held.converged) & ~np.isnan(held.deviance))
        # From the conditional fit, the free one can only go down.
        start = np.where(held.converged[rest, None], held.x[rest], truth)
        free = fitter.fit(toys[rest], start, self.box, guide=guide, tolerance=TOLERANCE)
        drop = np.maximum(held.deviance[rest] - np.where(free.converged, free.deviance, np.nan), 0)
        if fitter.interpolated.any():
            # A drop that the two slopes do not explain is that to another branch, which may be the
            # lower one at the tested value too.
            explained = (slope[rest] + free.gradient[:, poi]) / 2 * (self.value - free.x[:, poi])
            jumped = np.flatnonzero(drop > _BENT * explained + _SEAM)
            again = fitter.fit(
                toys[rest[jumped]],
                free.x[jumped],
                held_box,
                guide=guide,
                tolerance=TOLERANCE,
                recover=False,
            )
            drop[jumped] = np.fmin(drop[jumped], (again.deviance - free.deviance[jumped]).clip(0))
        above = self.one_sided & free.converged & (free.x[:, poi] > self.value)
        result[rest] = np.where(above, 0.0, drop)
        if self.data is not None:
            result[(toys == self.data).all(axis=1)] = self.observed
        return result
