"""Which systematics could hide a second minimum, and at which values."""

from functools import cached_property

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.model.arrays import Floats, Indices, Mask

_VALUES = np.array([-3.0, -2.0, -1.4, -1.0, -0.6, -0.3, 0.3, 0.6, 1.0, 1.4, 2.0, 3.0])
_MOST_SUSPECTS = 24
_MOST_PROPOSALS = 8

# Bends are in Poisson errors. Below the first, even a pull of 5 leaves the deviance convex.
_LEAST_BEND = 0.05
_EXPLOSIVE_BEND = 1e3

# Allows for the other parameters not acting quite linearly.
_MARGIN = 0.2


def mirrored_noise(n: int, which: Mask) -> Floats:
    """(n, parameter): fixed unit normal numbers on some parameters, in opposite pairs."""
    noise = np.random.default_rng(0).standard_normal((n // 2, len(which))) * which
    return np.concatenate([noise, -noise])


class Probes:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._varied = fitter.interpolated & ~fitter.model.parameters.fixed

    def _bends(self, shifts: Floats) -> Floats:
        """How far from linear the yields are along each shift, with a clear signal present."""
        fitter = self.fitter
        table, poi = fitter.model.parameters, fitter.model.poi_index
        x = table.nominal.copy()
        if poi is not None and not table.fixed[poi] and not table.constrained[poi]:
            x[poi] = 10 * fitter.scales.unit[poi, 0]
        yields = fitter.likelihood.yields
        with np.errstate(all="ignore"):
            centre = yields(x)
            bend = yields(x + shifts) + yields(x - shifts) - 2 * centre
            return np.asarray(np.linalg.norm(bend / np.sqrt(np.abs(centre) + 0.1), axis=1))

    @cached_property
    def suspects(self) -> Indices:
        """The systematics whose own effect is furthest from linear."""
        candidates = np.flatnonzero(self._varied)
        size = self._bends(np.equal.outer(candidates, np.arange(len(self._varied))))
        worst = np.argsort(-size, kind="stable")[:_MOST_SUSPECTS]
        return np.asarray(candidates[worst[size[worst] > _LEAST_BEND]])

    @cached_property
    def explosive(self) -> bool:
        """Whether ordinary values of all systematics together multiply some yield enormously."""
        bends = self._bends(mirrored_noise(16, self._varied)[:8])
        return not np.median(bends) < _EXPLOSIVE_BEND

    def propose(self, fit: Fits, data: Floats, box: Box) -> tuple[Indices, Floats]:
        """Suspects, and values for them, that may lead to a lower minimum.

        Take the deviance as linear in the yields around the fit. That is a lower bound on what
        refitting the other parameters can reach, as far as they act linearly. So a value is only
        worth a fit where this bound falls below the present deviance.
        """
        likelihood, suspects, x = self.fitter.likelihood, self.suspects, fit.x[0]
        table = likelihood.parameters
        values = _VALUES.clip(box.lower[suspects, None], box.upper[suspects, None])
        points = np.tile(x, (values.size + 1, 1))
        points[np.arange(values.size), np.repeat(suspects, len(_VALUES))] = values.ravel()
        with np.errstate(all="ignore"):
            yields = likelihood.yields(points)
        slope = 2 - 2 * data[: likelihood.n_bins] / np.maximum(yields[-1], 1e-12)
        if likelihood.ignored is not None:
            slope[likelihood.ignored] = 0.0
        offsets = points[:, table.gaussian] - data[likelihood.n_poisson :]
        penalty = ((offsets / table.sigma[table.gaussian]) ** 2).sum(axis=1)
        linearised = yields @ slope + penalty
        bound = (linearised[:-1] - linearised[-1]).reshape(values.shape)

        distance = values - x[suspects, None]
        worthwhile = (np.abs(distance) > 0.15) & (bound < _MARGIN * np.minimum(distance**2, 1.0))
        # The constraint alone must not cost more than the whole of the present deviance.
        worthwhile &= penalty[:-1].reshape(values.shape) - penalty[-1] < fit.deviance[0] + 1
        chosen = []
        for side in (distance < 0, distance > 0):
            scores = np.where(worthwhile & side, bound, np.inf)
            column = scores.argmin(axis=1)
            rows = np.flatnonzero(np.isfinite(scores.min(axis=1)))
            chosen += [(scores[r, column[r]], suspects[r], values[r, column[r]]) for r in rows]
        best = np.array(sorted(chosen)[:_MOST_PROPOSALS]).reshape(-1, 3)
        return best[:, 1].astype(np.intp), best[:, 2]
