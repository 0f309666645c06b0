"""Feldman-Cousins intervals on a workspace: a Neyman construction with the ordering of t-tilde.

Feldman and Cousins, Phys. Rev. D 57, 3873. The nuisance parameters are profiled in the statistic,
and sit at their conditional fit to the data in each tested value's toys.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from infer.minimize.box import Box
from infer.stats.asymptotics import chi2_level, log_two_sided
from infer.stats.belt import Belt
from infer.stats.context import Context
from infer.stats.exclusion import asimov_profile
from infer.stats.level_sets import LevelSets
from infer.stats.profile import Profile, until_settled
from infer.stats.toys.inversion import Crossing, Curve, explore
from infer.stats.toys.observed import Observed
from infer.stats.toys.runner import Runner
from infer.stats.toys.tails import IMPOSSIBLE, Tail, counted

_EFFORT = 1e5
# How many toys must lie beyond the critical value: at the least, and by default.
BEYOND = 4, 50
_FEW_BINS = 4

# In units of the asymptotic interval's width.
_STEP = 1 / 12
_FINE_STEP = 1 / 48
_MARGIN = 0.3
_FURTHEST = 50
_TOLERANCE = 1e-3
_ASYMPTOTIC_TOLERANCE = 1e-4


class Reading(NamedTuple):
    """The test of one value."""

    p_value: Tail
    statistic: float = math.inf
    critical: float = math.nan


class Construction(NamedTuple):
    """An end is None where it is open."""

    estimate: float
    lower: Crossing | None
    upper: Crossing | None
    belt: Belt


Reader = Callable[[Sequence[float]], list[Reading]]


def physical_box(context: Context) -> Box:
    """A signal strength ends at 0, unless the user says otherwise. A systematic does not."""
    model = context.model
    is_factor = model.parameters.types[model.poi] in ("normfactor", "shapefactor")
    return context.positive_box if is_factor and not model.poi_bounded else context.fitter.box


def toy_belt(context: Context, runner: Runner, cl: float) -> Construction:
    observed = Observed(context, physical_box(context))
    toys = runner.options.number_for(cl, context.model, _EFFORT, BEYOND)

    def read(values: Sequence[float]) -> list[Reading]:
        tested = [observed.hypothesis(value) for value in values]
        pairs = [(h, observed.statistic(h, one_sided=False)) for h in tested if h.is_possible]
        made = runner.run([hypothesis.ensemble(measure) for hypothesis, measure in pairs], toys)
        found = {}
        for columns, (_, measure) in zip(made, pairs, strict=True):
            heights = np.sort(columns[~np.isnan(columns)])
            critical = float(heights[-1 - int((1 - cl) * len(heights) + 1e-9)])
            p_value = counted(columns[:, 0], measure.observed)
            found[measure.value] = Reading(p_value, measure.observed, critical)
        return [found.get(value, Reading(IMPOSSIBLE)) for value in values]

    # With few bins the p-value is a sawtooth, which a coarse scan would step over.
    jagged = context.model.likelihood.n_bins <= _FEW_BINS
    scan = _Scan(observed.profile, read, cl, _TOLERANCE, fine_ends=jagged)
    return until_settled(scan.run, observed.profile)


def asymptotic_belt(context: Context, cl: float) -> Construction:
    """From t-tilde's asymptotic distribution, as `infer test` evaluates it."""
    observed = Observed(context, physical_box(context))
    profile = observed.profile
    bounds = [float(bound[observed.poi]) for bound in observed.box]
    at_bounds = [observed.hypothesis(bound) if math.isfinite(bound) else None for bound in bounds]
    asimovs = [
        asimov_profile(context, h.truth, observed.box) if h and h.is_possible else None
        for h in at_bounds
    ]

    def read(values: Sequence[float]) -> list[Reading]:
        at = np.array(values)
        heights = profile.heights(profile.at(at)).value
        heights[at == profile.estimate] = 0.0
        rooms = [
            np.full(len(at), np.inf) if a is None else a.heights(a.at(at)).value for a in asimovs
        ]
        rows = zip(heights.tolist(), *np.sqrt(rooms).tolist(), strict=True)
        return [_asymptotic_reading(cl, *row) for row in rows]

    scan = _Scan(profile, read, cl, _ASYMPTOTIC_TOLERANCE)

    def attempt() -> Construction:
        found = scan.run()
        profile.at(
            np.array([end.value for end in (found.lower, found.upper) if end]), thorough=True
        )
        return found

    return until_settled(attempt, profile)


def _asymptotic_reading(cl: float, statistic: float, *to_bounds: float) -> Reading:
    if math.isinf(statistic):
        return Reading(IMPOSSIBLE)
    low, high = 0.0, chi2_level(cl)
    for _ in range(30):
        middle = (low + high) / 2
        accepted = log_two_sided(middle, *to_bounds) > math.log1p(-cl)
        low, high = (middle, high) if accepted else (low, middle)
    p_value = max(math.exp(log_two_sided(statistic, *to_bounds)), IMPOSSIBLE.value)
    return Reading(Tail(p_value, 0.0), statistic, high)


class _Scan:
    """Tests multiples of a power of two, so that a longer run finds saved toys."""

    def __init__(
        self,
        profile: Profile,
        read: Reader,
        cl: float,
        tolerance: float,
        *,
        fine_ends: bool = False,
    ) -> None:
        self.profile, self.read, self.cl = profile, read, cl
        self.tolerance, self.fine_ends = tolerance, fine_ends
        self.bounds = {-1: float(profile.box.lower[profile.index])}
        self.bounds[1] = float(profile.box.upper[profile.index])
        self.readings: dict[float, Reading] = {}
        self.width = math.nan
        self._wilks = LevelSets(profile, [chi2_level(cl)], 0.0)
        self._survey()

    def _survey(self) -> None:
        self._wilks.find()
        self._surveyed = self.profile.n_discoveries

    def run(self) -> Construction:
        low, high = self._wilks_interval()
        self.width, self.readings = high - low, {}
        margin = _MARGIN * self.width
        explore(self._lattice(low - margin, high + margin, _STEP), self._test, self._further)
        lower, upper = self._end(-1), self._end(1)
        return Construction(self.profile.estimate, lower, upper, self._belt())

    def _wilks_interval(self) -> tuple[float, float]:
        """Around all its pieces. An open side goes some way beyond the last end."""
        sets = self._wilks
        if self._surveyed < self.profile.n_discoveries:
            self._survey()
        pieces = sets.pieces[0]
        low, high = pieces[0][0], pieces[-1][1]
        return sets.span[0] if low is None else low, sets.span[1] if high is None else high

    def _lattice(self, start: float, end: float, step: float) -> list[float]:
        step = 2.0 ** round(math.log2(step * self.width))
        first, last = math.floor(min(start, end) / step), math.ceil(max(start, end) / step)
        return [min(max(i * step, self.bounds[-1]), self.bounds[1]) for i in range(first, last + 1)]

    def _test(self, values: Sequence[float]) -> None:
        self.readings.update(zip(values, self.read(values), strict=True))

    def _curve(self, side: int) -> Curve:
        tails = {value: reading.p_value for value, reading in self.readings.items()}
        return Curve({**tails, self.profile.estimate: Tail(1.0, 0.0)}, 1 - self.cl, side)

    def _further(self) -> Iterator[float]:
        for side in (-1, 1):
            curve = self._curve(side)
            outermost = side * max(side * value for value in self.readings)
            reach = abs(outermost - self.profile.estimate) / self.width
            # Go on until the rejection is clear, since a further stretch may be accepted.
            if curve.excess[-1] < 0.3 and outermost != self.bounds[side] and reach < _FURTHEST:
                stride = max(_MARGIN, reach * (0.3 if reach < 10 else 3))
                yield from self._lattice(
                    outermost, outermost + side * stride * self.width, stride / 4
                )
            if curve.is_open:
                continue
            yield from curve.doubts(self.width, self.tolerance)
            if self.fine_ends:
                start = curve.bracket[0]
                end = start + side * 0.2 * self.width
                yield from self._lattice(start, end, _FINE_STEP)

    def _end(self, side: int) -> Crossing | None:
        curve = self._curve(side)
        if not curve.is_open:
            return curve.crossing(self.width)
        bound = self.bounds[side]
        return Crossing(bound, 0.0) if bound in self.readings else None

    def _belt(self) -> Belt:
        shown = {v: r for v, r in sorted(self.readings.items()) if math.isfinite(r.statistic)}
        return Belt(
            parameter=self.profile.fitter.model.poi_name,
            observable="Test statistic −2 ln λ",
            values=list(shown),
            low=[0.0] * len(shown),
            high=[reading.critical for reading in shown.values()],
            observed=[reading.statistic for reading in shown.values()],
        )
