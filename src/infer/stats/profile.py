"""The profile likelihood of one parameter, for one set of data."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infer.errors import FitError
from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.minimize.guided import Guide
from infer.minimize.search import LOWER, Search
from infer.model.arrays import Floats, Indices
from infer.stats.roots import rising_roots

# In units of the parameter's error. A profile that is still low out there has levelled out.
FAR = 1e5

_MOST_REVISIONS = 6


class Heights(NamedTuple):
    """-2 ln of the profile likelihood ratio, and its derivative."""

    value: Floats
    slope: Floats


class Profile:
    """Conditional fits, each started from those already made.

    If one of them falls below the free fit, that was not the lowest minimum: it is redone, `best`
    changes and `revised` is set.
    """

    def __init__(self, search: Search, data: Floats, index: int, box: Box, best: Fits) -> None:
        """`best` is the converged free fit within `box`."""
        self.search, self.fitter = search, search.fitter
        self.data, self.index, self.box, self.best = data, index, box, best
        self.revised = False
        self.n_discoveries = 0
        """How often a lower minimum has made earlier heights out of date."""
        self._known = best.take([0])

    @property
    def estimate(self) -> float:
        return float(self.best.x[0, self.index])

    @cached_property
    def guide(self) -> Guide:
        return self.fitter.guide(self.best.x[0])

    @cached_property
    def scale(self) -> float:
        """About the parameter's error: from the expected Hessian, and never zero or infinite."""
        unit = np.equal(np.arange(self.best.x.shape[1]), self.index)[:, None] * 1.0
        error = float(np.sqrt(2 * self.guide.times(unit)[self.index, 0]))
        return max(error, 0.3 * float(self.fitter.scales.unit[self.index, 0]) * self._is_free)

    @property
    def _is_free(self) -> bool:
        return not self.fitter.model.parameters.constrained[self.index]

    def at(self, values: Floats, *, thorough: bool = False) -> Fits:
        """The conditional fits. See `fit_together`."""
        return fit_together([(self, values)], thorough=thorough)[0]

    def heights(self, fits: Fits) -> Heights:
        value = np.maximum(fits.deviance - self.best.deviance[0], 0.0)
        return Heights(value, fits.gradient[:, self.index])

    def crossings(self, levels: Floats, sides: Floats) -> Floats:
        """The nearest values below (side -1) or above (+1) the estimate at which the profile has
        risen to `levels`. NaN where it does not within the bounds."""

        def attempt() -> Floats:
            centre = self.estimate
            bound = np.where(sides > 0, self.box.upper[self.index], self.box.lower[self.index])
            room = np.minimum(np.abs(bound - centre), FAR * self.scale)
            open_sides = np.flatnonzero(room > 0)

            def excess(which: Indices, distance: Floats) -> tuple[Floats, Floats]:
                side, level = sides[open_sides[which]], levels[open_sides[which]]
                root, slope = square_root(self.heights(self.at(centre + side * distance)))
                return root - np.sqrt(level), slope * side

            found = np.full(len(levels), np.nan)
            guess = np.sqrt(levels[open_sides]) * self.scale
            found[open_sides] = rising_roots(excess, guess, room[open_sides])
            found = np.asarray(centre + sides * found)
            self.at(found[np.isfinite(found)], thorough=True)
            return found

        return until_settled(attempt, self)

    def starts(self, values: Floats) -> Floats:
        """Between two known fits on one branch, interpolate. Otherwise take the nearest."""
        known = self._known.x
        position = known[:, self.index]
        right = np.searchsorted(position, values).clip(0, len(known) - 1)
        left = np.maximum(right - 1, 0)
        gap = position[right] - position[left]
        share = ((values - position[left]) / np.where(gap > 0, gap, 1.0)).clip(0, 1)
        jump = np.abs(known[right] - known[left])[:, self.fitter.interpolated].max(
            axis=1, initial=0
        )
        share = np.where(jump > 0.5, share.round(), share)[:, None]
        return np.asarray(known[left] * (1 - share) + known[right] * share)

    def remember(self, fits: Fits) -> None:
        """Keep fits as starting points, and redo the free fit if one of them is below it."""
        fits = fits.take(fits.converged)
        inside = fits.x[:, self.index].clip(self.box.lower[self.index], self.box.upper[self.index])
        below = (fits.deviance < self.best.deviance[0] - LOWER) & (inside == fits.x[:, self.index])
        self._add(fits)
        if below.any():
            best = self.search.best_fit(self.data, fits.take(below).lowest().x[0], self.box)
            self.best = self.fitter.require(best, self.data, self.box, "The fit")
            self.revised = True
            self.adopt(self.best)

    def adopt(self, discovery: Fits) -> None:
        """Follow a newly found minimum back through the known fits, wherever it is lower."""
        self.n_discoveries += 1
        # Nothing lies below zero.
        values = self._known.x[self._known.deviance > LOWER, self.index]
        box = self.box.holding(self.index, values)
        self._add(self.fitter.fit(self.data, discovery.x[0], box, recover=False))
        self._add(discovery)

    def _add(self, fits: Fits) -> None:
        """Keep the known fits in order, with the lowest at each value."""
        merged = Fits.joined(self._known, fits.take(fits.converged))
        merged = merged.take(np.lexsort((merged.deviance, merged.x[:, self.index])))
        self._known = merged.take(np.diff(merged.x[:, self.index], prepend=-np.inf) > 0)


def fit_together(
    requests: Sequence[tuple[Profile, Floats]], *, thorough: bool = False, sketch: bool = False
) -> list[Fits]:
    """Conditional fits of several profiles of one parameter in one model, as a single batch.

    The deviance is infinite at values that cannot give the data; any other failure is a FitError.
    `thorough` also checks each fit's curvature and searches for lower minima. Use it on the values
    that a result quotes, and `sketch`, which stops sooner, on those that are only drawn.
    """
    first = requests[0][0]
    fitter = first.fitter
    sizes = [len(values) for _, values in requests]
    data = np.repeat([profile.data for profile, _ in requests], sizes, axis=0)
    start = np.concatenate([profile.starts(values) for profile, values in requests])
    box = first.box.holding(first.index, np.concatenate([values for _, values in requests]))
    # Newton's method has the lower overhead, and wins while its Hessians are small and few.
    few = fitter.small and len(start) <= fitter.likelihood.batch_size(2) // 2
    guide = None if few else first.guide
    tolerance = None if thorough else 1e-5 if sketch else 1e-8
    fits = fitter.fit(data, start, box, guide=guide, tolerance=tolerance)
    failed = np.flatnonzero(np.isnan(fits.deviance))
    fitter.require(fits.take(failed), data[failed], box.take(failed), "The fit")
    improved = first.search.improve(fits, data, box) if thorough else np.zeros(len(fits), bool)

    results = []
    for (profile, _), end, size in zip(requests, np.cumsum(sizes), sizes, strict=True):
        own = fits.take(np.arange(end - size, end))
        profile.remember(own)
        for index in np.flatnonzero(improved[end - size : end]):
            profile.adopt(own.take([int(index)]))
        results.append(own)
    return results


def until_settled[T](attempt: Callable[[], T], *profiles: Profile) -> T:
    """Repeat a calculation until it has turned up no lower minimum."""
    for _ in range(_MOST_REVISIONS):
        before = sum(profile.n_discoveries for profile in profiles)
        result = attempt()
        if sum(profile.n_discoveries for profile in profiles) == before:
            return result
    first = profiles[0]
    names = first.fitter.model.parameters.listed(first.search.suspects)
    raise FitError(
        f"The likelihood has too many minima to be sure of the lowest. Check {names} for one-sided "
        "or very large variations."
    )


def square_root(heights: Heights) -> Heights:
    """The square root of a profile is nearly a straight line, which suits root finding."""
    root = np.sqrt(heights.value)
    return Heights(root, heights.slope / (2 * np.maximum(root, 1e-100)))
