"""The search for a lower minimum than the one that a fit has found.

Second minima come from systematics that move the yields non-linearly: one-sided ones, and ones large
enough to switch a sample off. Take the deviance as linear in the yields around the present minimum.
That is a lower bound on what refitting the other parameters can reach, as far as they act linearly.
So a systematic is only worth trying at values where this bound falls below the present deviance.
"""

from functools import cached_property

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.model.arrays import Floats, Indices, Mask

# A real gain in deviance, as opposed to a fit that converged a little further.
LOWER = 1e-5

_PROBES = np.array([-3.0, -2.0, -1.4, -1.0, -0.6, -0.3, 0.3, 0.6, 1.0, 1.4, 2.0, 3.0])
_LEAST_BEND = 0.05
_MOST_SUSPECTS = 24
_MOST_TRIALS = 8
_MOST_ROUNDS = 8
_MARGIN = 0.2


class Search:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter

    @cached_property
    def suspects(self) -> Indices:
        """The systematics whose effect is furthest from linear, in units of the Poisson errors."""
        fitter = self.fitter
        table, poi = fitter.model.parameters, fitter.model.poi_index
        candidates = np.flatnonzero(fitter.interpolated & ~table.fixed)
        if fitter.minimizer == "minuit" or not candidates.size:
            return candidates[:0]
        x = table.nominal.copy()
        if poi is not None and not table.fixed[poi] and not table.constrained[poi]:
            x[poi] = 10 * fitter.scales.unit[poi, 0]
        shifts = np.equal.outer(candidates, np.arange(len(x)))
        yields = fitter.likelihood.yields
        centre = yields(x)
        bend = (yields(x + shifts) + yields(x - shifts) - 2 * centre) / np.sqrt(
            np.abs(centre) + 0.1
        )
        size = np.linalg.norm(bend, axis=1)
        worst = np.argsort(-size, kind="stable")[:_MOST_SUSPECTS]
        return candidates[worst[size[worst] > _LEAST_BEND]]

    def best_fit(self, data: Floats, start: Floats | None = None, box: Box | None = None) -> Fits:
        """Fit, by default from the workspace's values, and search on from there."""
        start = self.fitter.start(data, box) if start is None else start
        fits = self.fitter.fit(data, start, box)
        self.improve(fits, data, box)
        return fits

    def improve(self, fits: Fits, data: Floats, box: Box | None = None) -> Mask:
        """Replace each fit, in place, by the lowest minimum found. Returns those that moved."""
        box = box or self.fitter.box
        data = np.broadcast_to(data, (len(fits), data.shape[-1]))
        improved = np.zeros(len(fits), dtype=bool)
        # Nothing lies below zero.
        active = np.flatnonzero(fits.converged & (fits.deviance > LOWER))
        for _ in range(_MOST_ROUNDS if self.suspects.size else 0):
            proposals = [self._proposals(fits.take([i]), data[i], box.take(i)) for i in active]
            owner = np.repeat(active, [len(values) for _, values in proposals])
            if not owner.size:
                break
            parameters, values = map(np.concatenate, zip(*proposals, strict=True))
            found = self._try(data[owner], fits.x[owner], box.take(owner), parameters, values)
            active = np.unique(owner[found.deviance < fits.deviance[owner] - LOWER])
            for index in active:
                fits.put([index], found.take(owner == index).lowest())
            improved[active] = True
        return improved

    def _try(
        self, data: Floats, start: Floats, box: Box, parameters: Indices, values: Floats
    ) -> Fits:
        """Hold each parameter at its new value while the others adapt, and then let it go."""
        fit = self.fitter.fit
        held = fit(data, start, box.holding(parameters, values), recover=False)
        return fit(data, held.x, box, recover=False)

    def _proposals(self, fit: Fits, data: Floats, box: Box) -> tuple[Indices, Floats]:
        """Parameters, and values for them, that may lead to a lower minimum."""
        likelihood, suspects, x = self.fitter.likelihood, self.suspects, fit.x[0]
        table = likelihood.parameters
        values = _PROBES.clip(box.lower[suspects, None], box.upper[suspects, None])
        points = np.tile(x, (values.size + 1, 1))
        points[np.arange(values.size), np.repeat(suspects, len(_PROBES))] = values.ravel()
        yields = likelihood.yields(points)
        slope = 2 - 2 * data[: likelihood.n_bins] / np.maximum(yields[-1], 1e-12)
        if likelihood.ignored is not None:
            slope[likelihood.ignored] = 0.0
        pulls = (points[:, table.gaussian] - data[likelihood.n_poisson :]) / table.sigma[
            table.gaussian
        ]
        linearised = yields @ slope + (pulls**2).sum(axis=1)
        bound = (linearised[:-1] - linearised[-1]).reshape(values.shape)

        # On each side, the nearest dip of the bound: its near-parabola around the fit is no news.
        distance = values - x[suspects, None]
        bound[np.abs(distance) < 0.15] = np.inf
        worthwhile = bound < _MARGIN * np.minimum(distance**2, 1.0)
        worthwhile &= values**2 < fit.deviance[0] + 1
        chosen = []
        for side in (distance < 0, distance > 0):
            scores = np.where(worthwhile & side, bound, np.inf)
            column = scores.argmin(axis=1)
            rows = np.flatnonzero(np.isfinite(scores.min(axis=1)))
            chosen += [(scores[r, column[r]], suspects[r], values[r, column[r]]) for r in rows]
        best = np.array(sorted(chosen)[:_MOST_TRIALS]).reshape(-1, 3)
        return best[:, 1].astype(np.intp), best[:, 2]
