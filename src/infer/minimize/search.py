"""The search for a lower minimum than the one that a fit has found.

Second minima come from systematics that move the yields non-linearly: one-sided ones, and ones
large enough to switch a sample off. They are tried one at a time where `probes` sees a chance, and
together, from scattered starts, where their product can run away.
"""

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.minimize.probes import Probes, mirrored_noise
from infer.model.arrays import Floats, Indices, Mask

# A real gain in deviance, as opposed to a fit that converged a little further.
LOWER = 1e-5

_MOST_ROUNDS = 8
_SCATTERED_STARTS = 12
_SCATTER = 0.7


class Search:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._probes = Probes(fitter)
        self._rugged = False
        """Whether any fit of this model has ended in a minimum that was not the lowest."""

    @property
    def suspects(self) -> Indices:
        return self._probes.suspects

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
        if self.fitter.minimizer == "minuit" or not active.size:
            return improved
        if self._probes.explosive:
            # Rivals gain as the tension grows, so the worst fit to each data set shows if any exist.
            worst = {data[i].tobytes(): i for i in active[np.argsort(fits.deviance[active])]}
            scouts = np.array(sorted(worst.values()))
            improved[self._from_scattered_starts(fits, data, box, scouts)] = True
            if self._rugged:
                others = np.setdiff1d(active, scouts, assume_unique=True)
                improved[self._from_scattered_starts(fits, data, box, others)] = True
        for _ in range(_MOST_ROUNDS if self.suspects.size else 0):
            proposed = [self._probes.propose(fits.take([i]), data[i], box.take(i)) for i in active]
            owner = np.repeat(active, [len(values) for _, values in proposed])
            if not owner.size:
                break
            # The others adapt while the parameter is held, or it would roll straight back.
            held = box.take(owner).holding(*map(np.concatenate, zip(*proposed, strict=True)))
            guide = self.fitter.guide(fits.x[active[0]])
            starts = self.fitter.explore(data[owner], fits.x[owner], held, guide).x
            active = self._descend(fits, data, box, owner, starts)
            improved[active] = True
            if not active.size:
                break
        return improved

    def _from_scattered_starts(self, fits: Fits, data: Floats, box: Box, which: Indices) -> Indices:
        if not which.size:
            return which
        owner = np.repeat(which, _SCATTERED_STARTS)
        scatter = _SCATTER * mirrored_noise(_SCATTERED_STARTS, self.fitter.interpolated)
        starts = fits.x[owner] + np.tile(scatter, (len(which), 1))
        return self._descend(fits, data, box, owner, starts)

    def _descend(
        self, fits: Fits, data: Floats, box: Box, owner: Indices, starts: Floats
    ) -> Indices:
        """Fit from starts that each belong to one of `fits`, and take over what is lower."""
        fitter = self.fitter
        rough = fitter.explore(data[owner], starts, box.take(owner), fitter.guide(fits.x[owner[0]]))
        promising = np.flatnonzero(rough.deviance < fits.deviance[owner] - LOWER)
        owner = owner[promising]
        found = fitter.fit(data[owner], rough.x[promising], box.take(owner), recover=False)
        lower = found.deviance < fits.deviance[owner] - LOWER
        lower[lower] = self._physical(found.x[lower], fits.x[owner[lower]])
        for index in np.unique(owner[lower]):
            fits.put([index], found.take(lower & (owner == index)).lowest())
        self._rugged |= bool(lower.any())
        return np.unique(owner[lower])

    def _physical(self, found: Floats, present: Floats) -> Mask:
        """Whether each minimum does without further negative samples that the data would notice.

        Far out, a template that is extrapolated below zero times a large rate factor makes a
        negative background of any size, which cancels any signal. That is a fault of the
        interpolation and not a fit, so the search does not jump there.
        """
        physical = np.ones(len(found), dtype=bool)
        if len(found):
            before = self.fitter.model.sample_yields(present)
            for channel, yields in self.fitter.model.sample_yields(found).items():
                deficit = (np.minimum(before[channel], 0) - np.minimum(yields, 0)).sum(axis=1)
                noticeable = np.sqrt(np.abs(yields.sum(axis=1)) + 1)
                physical &= (deficit < noticeable).all(axis=1)
        return physical
