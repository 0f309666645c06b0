"""Which systematics could hide a second minimum, and at which values."""

from functools import cached_property

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.model.arrays import Floats, Indices, Mask

_VALUES = np.array([-3.0, -2.0, -1.4, -1.0, -0.6, -0.3, 0.3, 0.6, 1.0, 1.4, 2.0, 3.0])
_MOST_SUSPECTS = 24
_MOST_PROPOSALS = 8

# A bend is y(+1) + y(-1) - 2 y(0), and its size is in Poisson errors of the worst bin. Below the
# first of these, even a pull of 5 leaves the deviance convex.
_LEAST_BEND = 0.03
_MILD_BEND = 0.3
_RUGGED_BEND = 10.0

# The constraint bends the deviance by 2. A mild systematic that takes back less than this is safe.
_HARMLESS = 0.5

# Allows for the other parameters not acting quite linearly.
_MARGIN = 0.2

# The cosine above which two fits are pulled the same way.
_ALIGNED = 0.97


def mirrored_noise(n: int, which: Mask) -> Floats:
    """(n, parameter): fixed unit normal numbers on some parameters, in opposite pairs."""
    noise = np.random.default_rng(0).standard_normal((n // 2, len(which))) * which
    return np.concatenate([noise, -noise])


class Probes:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._varied = fitter.interpolated & ~fitter.model.parameters.fixed

    @cached_property
    def _reference(self) -> Floats:
        """The nominal point, with a clear signal so that its systematics count too."""
        table, poi = self.fitter.model.parameters, self.fitter.model.poi_index
        x = table.nominal.copy()
        if poi is not None and not table.fixed[poi] and not table.constrained[poi]:
            x[poi] = 10 * self.fitter.scales.unit[poi, 0]
        return x

    def _bends(self, ends: Floats) -> tuple[Floats, Floats]:
        """Every bin's bend and its size, from the yields of some shifts and their opposites."""
        centre = self.fitter.likelihood.yields(self._reference)
        bends = ends[: len(ends) // 2] + ends[len(ends) // 2 :] - 2 * centre
        return bends, np.abs(bends / np.sqrt(np.abs(centre) + 0.1)).max(axis=1)

    @cached_property
    @np.errstate(all="ignore")
    def _worst(self) -> tuple[Indices, Floats, Floats]:
        x, candidates = self._reference, np.flatnonzero(self._varied)
        values = np.append(x[candidates] + 1, x[candidates] - 1)
        ends = self.fitter.likelihood.shifted_yields(x, np.tile(candidates, 2), values)
        bends, sizes = self._bends(ends)
        worst = np.argsort(-sizes, kind="stable")[:_MOST_SUSPECTS]
        worst = worst[sizes[worst] > _LEAST_BEND]
        return candidates[worst], bends[worst], sizes[worst]

    @property
    def suspects(self) -> Indices:
        """The systematics whose own effect is furthest from linear."""
        return self._worst[0]

    @cached_property
    @np.errstate(all="ignore")
    def rugged(self) -> bool:
        """Whether ordinary values of all systematics together bend some yield far beyond what the
        data resolve, so that several of them can conspire."""
        points = self._reference + mirrored_noise(16, self._varied)
        _, sizes = self._bends(self.fitter.likelihood.yields(points))
        return not np.sort(sizes)[len(sizes) // 2] < _RUGGED_BEND

    @np.errstate(all="ignore")
    def propose(self, fits: Fits, data: Floats, box: Box) -> tuple[Indices, Indices, Floats]:
        """Fits, parameters and values for them, that may lead to a lower minimum.

        Take the deviance as linear in the yields around a fit. That is a lower bound on what
        refitting the other parameters can reach, as far as they act linearly. So a value is only
        worth a fit where this bound falls below the present deviance.
        """
        likelihood = self.fitter.likelihood
        present = likelihood.yields(fits.x)
        slopes = 2 - 2 * data[:, : likelihood.n_bins] / np.maximum(present, 1e-12)
        if likelihood.ignored is not None:
            slopes[:, likelihood.ignored] = 0.0
        pulls = slopes * np.sqrt(np.abs(present))
        overlap = pulls @ pulls.T
        tension = np.sqrt(overlap.diagonal())
        cleared = np.zeros(len(fits), dtype=bool)
        found: list[tuple[int, int, float]] = []
        for i in np.argsort(-tension, kind="stable"):
            # A weaker pull on the same bins can hide nothing that a stronger one does not.
            if (cleared & (overlap[i] > _ALIGNED * tension[i] * tension)).any():
                continue
            own = self._for_one(fits.take([i]), data[i], box.take(i), present[i], slopes[i])
            cleared[i] = not own
            found += [(i, parameter, value) for _, parameter, value in own]
        owners, parameters, values = np.array(found).reshape(-1, 3).T
        return owners.astype(np.intp), parameters.astype(np.intp), values

    def _for_one(
        self, fit: Fits, data: Floats, box: Box, present: Floats, slope: Floats
    ) -> list[tuple[float, int, float]]:
        """The most promising bounds, with their parameters and values."""
        likelihood, x = self.fitter.likelihood, fit.x[0]
        table = likelihood.parameters
        suspects, bends, sizes = self._worst
        if (np.abs(x) <= 1.5 * np.abs(self._reference))[~table.constrained].all():
            suspects = suspects[(sizes > _MILD_BEND) | (bends @ slope < -_HARMLESS)]

        values = _VALUES.clip(box.lower[suspects, None], box.upper[suspects, None])
        aux = np.zeros(len(x))
        aux[table.gaussian] = data[likelihood.n_poisson :]
        precision = np.nan_to_num(table.sigma[suspects, None] ** -2)
        bound = precision * ((values - aux[suspects, None]) ** 2 - (x - aux)[suspects, None] ** 2)
        distance = values - x[suspects, None]
        # The constraint alone must not cost more than the whole of the present deviance.
        worthwhile = (np.abs(distance) > 0.15) & (bound < fit.deviance[0] + 1)
        shifted = suspects[np.nonzero(worthwhile)[0]], values[worthwhile]
        bound[worthwhile] += (likelihood.shifted_yields(x, *shifted) - present) @ slope
        worthwhile &= bound < _MARGIN * np.minimum(distance**2, 1.0)
        chosen = []
        for side in (distance < 0, distance > 0):
            scores = np.where(worthwhile & side, bound, np.inf)
            column = scores.argmin(axis=1)
            rows = np.flatnonzero(np.isfinite(scores.min(axis=1)))
            chosen += [(scores[r, column[r]], suspects[r], values[r, column[r]]) for r in rows]
        return sorted(chosen)[:_MOST_PROPOSALS]
