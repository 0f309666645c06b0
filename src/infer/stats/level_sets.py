"""Where one parameter's profile lies under given levels, which may be in several pieces."""

import math
from collections.abc import Sequence

import numpy as np

from infer.minimize.fitter import Fits
from infer.model.arrays import Floats, Indices
from infer.stats.branches import Lattice
from infer.stats.profile import FAR, Profile, square_root, until_settled
from infer.stats.result import optional
from infer.stats.roots import rising_roots

Piece = tuple[float | None, float | None]
"""It stops at a bound. An end is None if there is none, and the profile never rises enough."""

# In errors, for the level 4. The survey goes well beyond the intervals, to meet further dips.
_SURVEY = np.array([-7.0, -5, -3.5, -2.2, -1.1, 1.1, 2.2, 3.5, 5, 7])
_FURTHER = np.array([4.0, 12, 30])
_RUNAWAY = 1000
_CONSTRAINED_SURVEY = 21
_PEAK_BISECTIONS = 10
_REFINEMENTS = 4
_UNEVEN = 0.01

# A slope that changes the height by less than this between two nodes is rounding noise.
_FLAT = 1e-4

# These two are in the square root of the height.
_RISEN = 0.1
_ON_LEVEL = 1e-6


class LevelSets:
    """Finds the pieces by root finding between the nodes of a survey of the profile."""

    def __init__(self, profile: Profile, levels: Sequence[float], margin: float) -> None:
        """The `span` is where the profile lies under the highest level plus the `margin`."""
        self.profile = profile
        self.levels = np.array([*levels, max(levels) + margin])
        self.bounds = profile.box.lower[profile.index], profile.box.upper[profile.index]
        self.pieces: list[list[Piece]] = []
        """For each level."""
        self.span = 0.0, 0.0
        self._origin = profile.estimate
        """Stays in the survey if a lower minimum turns up elsewhere."""

    def find(self, also: Fits | None = None) -> None:
        """`also` are conditional fits that join the survey, and have been searched already."""

        def attempt() -> Floats:
            survey = Lattice(self.profile, {self.profile.index: self._survey()})
            nodes = self._ordered(survey.fill(search=not also), *([also] if also else []))
            nodes = self._with_turns(self._refined(self._extended(nodes)))
            ends = self._crossings(nodes)
            *self.pieces, outer = [self._paired(row) for row in ends]
            (low, _), (_, high) = outer[0], outer[-1]
            self.span = self._span(low, high)
            quoted = np.concatenate(ends[:-1])
            quoted = quoted[(self.bounds[0] < quoted) & (quoted < self.bounds[1])]
            self.profile.at(quoted, thorough=True)
            return np.asarray(quoted)

        until_settled(attempt, self.profile)

    @property
    def _runaway(self) -> bool:
        """Whether the best fit has slid far out along a flat valley, not worth a survey."""
        return abs(self.profile.estimate - self._origin) > _RUNAWAY * self.profile.scale

    def _survey(self) -> Floats:
        profile, level = self.profile, self.levels[-2]
        table, index = profile.fitter.model.parameters, profile.index
        steps = profile.scale * math.sqrt(max(level, 4) / 4) * _SURVEY
        centres = np.array([self._origin, self._origin if self._runaway else profile.estimate])
        values = np.add.outer(centres, steps).ravel()
        if table.constrained[index]:
            # Further out, the constraint alone lifts the deviance above every level.
            reach = min(math.sqrt(profile.best.deviance[0] + level), 5) * table.width[index]
            around = table.nominal[index] + np.linspace(-reach, reach, _CONSTRAINED_SURVEY)
            values = np.append(values.clip(around[0], around[-1]), around)
        return np.unique(np.append(values, centres).clip(*self.bounds))

    def _ordered(self, *batches: Fits) -> Fits:
        """With the best fit, and the lowest at each value."""
        profile, fits = self.profile, Fits.joined(*batches)
        profile.remember(fits)
        fits = fits if self._runaway else Fits.joined(profile.best, fits)
        fits = fits.take(np.lexsort((fits.deviance, fits.x[:, profile.index])))
        return fits.take(np.diff(fits.x[:, profile.index], prepend=-np.inf) > 0)

    def _extended(self, nodes: Fits) -> Fits:
        """Go on where the profile is falling at the survey's end: it may return under a level."""
        profile, sides = self.profile, np.array([-1, 1])
        ends = nodes.take([0, -1])
        value, slope = ends.x[:, profile.index], ends.gradient[:, profile.index]
        falling = ends.converged & (sides * slope * profile.scale < -_FLAT) & (value != self.bounds)
        if not falling.any():
            return nodes
        further = value[falling, None] + sides[falling, None] * profile.scale * _FURTHER
        return self._ordered(nodes, profile.at(np.unique(further.clip(*self.bounds))))

    def _refined(self, nodes: Fits) -> Fits:
        """Halve the gaps whose rise fits neither end's slope: a dip or a second branch may hide."""
        profile, index = self.profile, self.profile.index
        for _ in range(_REFINEMENTS):
            values, slope = nodes.x[:, index], nodes.gradient[:, index]
            with np.errstate(invalid="ignore"):
                misfit = np.diff(nodes.deviance) - np.diff(values) * [slope[:-1], slope[1:]]
                uneven = (misfit > _UNEVEN).all(axis=0) | (misfit < -_UNEVEN).all(axis=0)
            gaps = np.flatnonzero(uneven & nodes.converged[:-1] & nodes.converged[1:])
            if not gaps.size:
                break
            box = profile.box.holding(index, np.tile((values[gaps] + values[gaps + 1]) / 2, 2))
            starts = nodes.x[np.append(gaps, gaps + 1)]
            found = profile.fitter.fit(profile.data, starts, box, recover=False)
            nodes = self._ordered(nodes, found.take(found.converged))
        return nodes

    def _turns(self, nodes: Fits, sign: int) -> Indices:
        """The gaps that hold a dip (+1) or a peak (-1)."""
        index = self.profile.index
        gap = np.diff(nodes.x[:, index])
        slope = np.where(nodes.converged, sign * nodes.gradient[:, index], 0.0)
        return np.flatnonzero((slope[:-1] * gap < -_FLAT) & (slope[1:] * gap > _FLAT))

    def _with_turns(self, nodes: Fits) -> Fits:
        """Add the dips and peaks, so that the profile is monotonic between the nodes."""
        profile, index = self.profile, self.profile.index
        dips, values = self._turns(nodes, 1), nodes.x[:, index]
        if dips.size:
            box = profile.box.bounding(index, values[dips], values[dips + 1])
            lower = dips + (nodes.deviance[dips + 1] < nodes.deviance[dips])
            found = profile.fitter.fit(profile.data, nodes.x[lower], box)
            nodes = self._ordered(
                nodes, profile.fitter.require(found, profile.data, box, "The fit")
            )
        for _ in range(_PEAK_BISECTIONS):
            peaks, values = self._turns(nodes, -1), nodes.x[:, index]
            heights = profile.heights(nodes).value
            peaks = peaks[np.maximum(heights[peaks], heights[peaks + 1]) < self.levels[-2]]
            if not peaks.size:
                break
            nodes = self._ordered(nodes, profile.at((values[peaks] + values[peaks + 1]) / 2))
        return nodes

    def _crossings(self, nodes: Fits) -> list[Floats]:
        """For each level, the ends of its pieces in ascending order."""
        profile = self.profile
        values = np.concatenate([self.bounds[:1], nodes.x[:, profile.index], self.bounds[1:]])
        roots = np.sqrt(np.pad(profile.heights(nodes).value, 1, constant_values=np.inf))
        under = roots < np.sqrt(self.levels)[:, None]
        row, gap = np.nonzero(under[:, :-1] != under[:, 1:])
        inner, outer = gap + ~under[row, gap], gap + under[row, gap]
        origin, side, target = values[inner], outer - inner, np.sqrt(self.levels[row])
        beyond = (outer == 0) | (outer == len(values) - 1)
        # A profile that is flat or falling where the survey ends stays under the level.
        rising = (side * nodes.gradient[inner - 1, profile.index] > 0) & (roots[inner] > _RISEN)
        room = np.abs(values[outer] - origin)
        room = np.where(beyond, np.minimum(room, FAR * profile.scale), room)
        share = (target - roots[inner]) / (roots[outer] - roots[inner])
        guess = np.where(share > 0, room * share.clip(0.01), np.minimum(room / 2, profile.scale))
        # The margin is only for show, and not worth fits far beyond the survey.
        for_show = row == len(self.levels) - 1
        on_node = target - roots[inner] < _ON_LEVEL
        sought = np.flatnonzero((room > 0) & ~on_node & ~(beyond & (for_show | ~rising)))

        def excess(which: Indices, distance: Floats) -> tuple[Floats, Floats]:
            ends = sought[which]
            root, slope = square_root(
                profile.heights(profile.at(origin[ends] + side[ends] * distance))
            )
            return root - target[ends], slope * side[ends]

        distance = np.where(on_node, 0.0, np.nan)
        distance[sought] = rising_roots(excess, guess[sought], room[sought])
        ends = np.where(np.isnan(distance), values[outer], origin + side * distance)
        ends[for_show & beyond & (room > 0)] = np.nan
        return [ends[row == index] for index in range(len(self.levels))]

    @staticmethod
    def _paired(ends: Floats) -> list[Piece]:
        return [(optional(low), optional(high)) for low, high in ends.reshape(-1, 2)]

    def _span(self, low: float | None, high: float | None) -> tuple[float, float]:
        """An open side goes a little beyond whatever does end there."""
        centre, reach = self._origin, _SURVEY[-1] * self.profile.scale
        ends = [end for row in self.pieces for piece in row for end in piece if end is not None]
        beyond = centre + 1.3 * (np.array([centre, *ends]) - centre)
        low = min(centre - reach, float(beyond.min())) if low is None else low
        high = max(centre + reach, float(beyond.max())) if high is None else high
        return float(max(low, self.bounds[0])), float(min(high, self.bounds[1]))
