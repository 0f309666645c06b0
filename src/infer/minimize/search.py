"""The search for a lower minimum than the one that a fit has found.

Second minima come from systematics that move the yields non-linearly: one-sided ones, and ones
large enough to switch a sample off. They are tried one at a time where `probes` sees a chance, and
together, from scattered starts, where they are large.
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
_EXPLODED = 100

# A minimum this close in deviance may be the lowest at other values of the POI.
_RIVAL = 2.0
_MOST_RIVALS = 4


class Search:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._probes = Probes(fitter)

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
        if self._probes.rugged:
            improved[self._from_scattered_starts(fits, data, box, active)] = True
        for _ in range(_MOST_ROUNDS if self.suspects.size else 0):
            owner, parameters, values = self._probes.propose(
                fits.take(active), data[active], box.take(active)
            )
            owner = active[owner]
            if not owner.size:
                break
            # The others adapt while the parameter is held, or it would roll straight back.
            held = box.take(owner).holding(parameters, values)
            starts = self.fitter.explore(data[owner], fits.x[owner], held, steps=10).x
            rough = self.fitter.explore(data[owner], starts, box.take(owner))
            active = self._take_lower(fits, data, box, owner, rough)
            improved[active] = True
            if not active.size:
                break
        return improved

    def _from_scattered_starts(
        self, fits: Fits, data: Floats, box: Box, active: Indices
    ) -> Indices:
        """Rivals gain as the tension grows, so scatter around the worst fit to each data set, and
        start the other fits from the minima that this shows."""
        explore, interpolated = self.fitter.explore, self.fitter.interpolated
        worst = {data[i].tobytes(): i for i in active[np.argsort(fits.deviance[active])]}
        scouts = np.array(sorted(worst.values()))
        n_starts = _SCATTERED_STARTS * (3 if self.fitter.likelihood.batch_size(2) > 100 else 1)
        owner = np.repeat(scouts, n_starts)
        scatter = _SCATTER * mirrored_noise(n_starts, interpolated)
        starts = self._tamed(fits.x[owner], np.tile(scatter, (len(scouts), 1)))
        rough = explore(data[owner], starts, box.take(owner), fits.x[scouts[0]])
        improved = self._take_lower(fits, data, box, owner, rough)

        pairs = []
        for index in np.setdiff1d(active, scouts, assume_unique=True):
            scout = worst[data[index].tobytes()]
            close = rough.take((owner == scout) & (rough.deviance < fits.deviance[scout] + _RIVAL))
            _, distinct = np.unique(close.deviance.round(2), return_index=True)
            if len(distinct) > 1 or scout in improved:
                pairs += [(index, x) for x in close.x[distinct[:_MOST_RIVALS]]]
        if not pairs:
            return improved
        owner, starts = map(np.array, zip(*pairs, strict=True))
        rough = explore(data[owner], starts, box.take(owner))
        return np.concatenate([improved, self._take_lower(fits, data, box, owner, rough)])

    @np.errstate(all="ignore")
    def _tamed(self, x: Floats, shifts: Floats) -> Floats:
        """x + shifts, drawn in until no yield has exploded: the way down from there is too long."""
        yields = self.fitter.likelihood.yields
        ceiling = _EXPLODED * (np.abs(yields(x)) + 1)
        wild = np.arange(len(x))
        for _ in range(8):
            wild = wild[~(np.abs(yields(x[wild] + shifts[wild])) < ceiling[wild]).all(axis=1)]
            shifts[wild] *= 0.75
        return x + shifts

    def _take_lower(
        self, fits: Fits, data: Floats, box: Box, owner: Indices, rough: Fits
    ) -> Indices:
        """Finish the explorations that are below their owner in `fits`, and let them replace it."""
        promising = np.flatnonzero(rough.deviance < fits.deviance[owner] - LOWER)
        owner = owner[promising]
        found = self.fitter.fit(data[owner], rough.x[promising], box.take(owner), recover=False)
        lower = found.deviance < fits.deviance[owner] - LOWER
        lower[lower] = self._physical(found.x[lower], fits.x[owner[lower]])
        improved = sorted(set(owner[lower]))
        for index in improved:
            fits.put([index], found.take(lower & (owner == index)).lowest())
        return np.array(improved, dtype=np.intp)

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
