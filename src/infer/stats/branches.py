"""Conditional fits where the likelihood may have several minima.

Each minimum moves smoothly with the held values, and so makes a branch. The profile is the lowest
branch at each point. A search at a few points finds the branches, and neighbours pass them on.
"""

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.minimize.search import LOWER
from infer.model.arrays import Floats, Indices
from infer.progress import Advance
from infer.stats.profile import Profile, until_settled

_TOLERANCE = 1e-8
_ROUNDING = 1e-6
_BATCH = 256

# Searched points on each axis, by the number of axes: at first, and once a second branch has shown.
_ANCHORS = {1: (4, 13), 2: (3, 5)}

# Neighbours whose heights differ by this much more than their slopes say may be on two branches.
_SEAM = 0.01


def height_at(profile: Profile, value: float) -> float:
    """-2 ln of the profile likelihood ratio at a value that a result quotes."""
    fitter, box = profile.fitter, profile.box.holding(profile.index, value)
    if profile.search.suspects.size:
        # A start from the best fit stays on its branch, which need not be the lowest this far out.
        profile.at(np.array([value]))
        profile.remember(
            fitter.fit(profile.data, fitter.model.parameters.nominal, box, recover=False)
        )

    def attempt() -> Floats:
        return profile.heights(profile.at(np.array([value]), thorough=True)).value

    return float(until_settled(attempt, profile)[0])


class Lattice:
    """The lowest fits at every combination of some parameters' values, in row-major order."""

    def __init__(self, profile: Profile, axes: dict[int, Floats]) -> None:
        """`axes` has ascending values by parameter, with the profile's own parameter first."""
        self.profile, self.axes = profile, axes
        self.held = np.array(list(axes))
        self.values = np.stack(np.meshgrid(*axes.values(), indexing="ij"), axis=-1)
        self.places = np.arange(self.values[..., 0].size).reshape(self.values.shape[:-1])
        self.values = self.values.reshape(-1, len(axes))
        shape = self.places.size, profile.best.x.shape[1]
        self.fits = Fits(np.zeros(shape), np.full(shape[0], np.nan), np.zeros(shape))

    def fill(self, advance: Advance = lambda _: None, *, search: bool = True) -> Fits:
        """The deviance is infinite where the values cannot give the data.

        Without `search`, other minima are sought only if neighbours show a second branch.
        """
        self._sweep(advance)
        few, many = _ANCHORS[len(self.axes)]
        moved = self._retry(self.fits.x, *self._seams())
        if search:
            moved = np.union1d(moved, self._search(few))
        if moved.size:
            self._spread(moved)
            self._spread(self._search(many))
        failed = np.flatnonzero(np.isnan(self.fits.deviance))
        self.profile.fitter.require(
            self.fits.take(failed), self.profile.data, self._box(failed), "The fit"
        )
        return self.fits

    def offer(self, starts: Floats) -> None:
        """Try another start at every point, and keep what is lower."""
        points = self.places.ravel()
        self._spread(self._retry(starts, points, points))

    def _box(self, points: Indices) -> Box:
        box = self.profile.box
        for index, values in zip(self.held, self.values[points].T, strict=True):
            box = box.holding(int(index), values)
        return box

    def _fit(self, points: Indices, starts: Floats, *, recover: bool) -> Fits:
        profile, box = self.profile, self._box(points)
        return profile.fitter.fit(
            profile.data, starts, box, guide=profile.guide, tolerance=_TOLERANCE, recover=recover
        )

    def _sweep(self, advance: Advance) -> None:
        """Start along the profile, and go outwards in the second parameter, column by column."""
        columns = self.places.reshape(len(self.places), -1).T
        second = self.values[columns[:, 0], -1]
        first = int(np.abs(second - self.profile.best.x[0, self.held[-1]]).argmin())
        x, converged = self.fits.x, np.zeros(len(self.fits), dtype=bool)
        for step in range(max(first + 1, len(columns) - first)):
            sides = [s for s in ((-1, 1) if step else (0,)) if 0 <= first + s * step < len(columns)]
            points, behind, further = (
                np.concatenate([columns[first + side * max(step - back, 0)] for side in sides])
                for back in range(3)
            )
            starts = self.profile.starts(self.values[points, 0])
            trend = (x[behind] - x[further]) * converged[further, None]
            trend[np.abs(trend[:, self.profile.fitter.interpolated]).max(axis=1, initial=0) > 1] = 0
            starts = np.where(converged[behind, None], x[behind] + trend, starts)
            for part in _batches(len(points)):
                self.fits.put(points[part], self._fit(points[part], starts[part], recover=True))
                advance(len(points[part]))
            converged = self.fits.converged

    def _neighbours(self) -> tuple[Indices, Indices]:
        """Each adjacent pair, in both orders."""
        along = [np.moveaxis(self.places, axis, 0) for axis in range(self.places.ndim)]
        one = np.concatenate([places[:-1].ravel() for places in along])
        other = np.concatenate([places[1:].ravel() for places in along])
        return np.append(one, other), np.append(other, one)

    def _seams(self) -> tuple[Indices, Indices]:
        source, target = self._neighbours()
        deviance, slope = self.fits.deviance, self.fits.gradient[:, self.held]
        step = self.values[target] - self.values[source]
        with np.errstate(invalid="ignore"):
            rise = deviance[target] - deviance[source]
            mismatch = rise - ((slope[source] + slope[target]) / 2 * step).sum(axis=1)
        seam = ~(np.abs(mismatch) < _SEAM) & self.fits.converged[source]
        return source[seam], target[seam]

    def _retry(self, starts: Floats, source: Indices, target: Indices) -> Indices:
        """Refit each target from its source's start. Returns those that this lowered."""
        lowered = np.zeros(len(self.fits), dtype=bool)
        for part in _batches(len(source)):
            points = target[part]
            found = self._fit(points, starts[source[part]], recover=False)
            for index in np.flatnonzero(found.converged).tolist():
                # Rounding noise must not count as a gain, or neighbours would trade fits for ever.
                noise = 10 * LOWER + _ROUNDING * found.deviance[index]
                if not self.fits.deviance[points[index]] - found.deviance[index] <= noise:
                    self.fits.put([points[index]], found.take([index]))
                    lowered[points[index]] = True
        return np.flatnonzero(lowered)

    def _spread(self, moved: Indices) -> None:
        source, target = self._neighbours()
        while moved.size:
            pairs = np.isin(source, moved)
            moved = self._retry(self.fits.x, source[pairs], target[pairs])

    def _search(self, per_axis: int) -> Indices:
        """Look for lower minima at evenly spread points. Returns those that had one."""
        sizes = [len(values) for values in self.axes.values()]
        spread = (np.linspace(0, n - 1, per_axis).round().astype(int) for n in sizes)
        anchors = np.unique(self.places[np.ix_(*spread)])
        if self.profile.search.suspects.size:
            nominal = self.profile.fitter.model.parameters.nominal[None]
            lowered = self._retry(nominal, np.zeros_like(anchors), anchors)
        else:
            lowered = anchors[:0]
        fits = self.fits.take(anchors)
        improved = self.profile.search.improve(fits, self.profile.data, self._box(anchors))
        self.fits.put(anchors, fits)
        return np.union1d(lowered, anchors[improved])


def _batches(size: int) -> list[slice]:
    return [slice(first, first + _BATCH) for first in range(0, size, _BATCH)]
