"""CLs and CLs+b upper limits from toys, with the expected band."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from infer.errors import FitError
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion
from infer.stats.profile import until_settled
from infer.stats.toys.hypothesis import BAND_SHARES
from infer.stats.toys.inversion import Crossing, Curve, explore
from infer.stats.toys.observed import Observed
from infer.stats.toys.runner import Runner
from infer.stats.toys.tails import IMPOSSIBLE, Pooled, Tail

_EFFORT = 4e4
# Pooling makes do with few toys beyond the level: at the least, and by default.
_BEYOND = 1, 10
# Tested values lie on a fixed ladder and between its rungs, so that a longer run finds saved toys.
_RUNGS_PER_OCTAVE = 4
# How closely a jagged curve is followed, relative to the limit, unless the toys' noise is larger.
_OBSERVED_TOLERANCE, _BAND_TOLERANCE = 0.002, 0.01
# How far below and above the asymptotic limits the search goes.
_NEAREST, _FURTHEST = 1e-3, 50


class ToyLimits(NamedTuple):
    """None where no limit exists."""

    observed: Crossing | None
    """On the context's data, which are predicted if it is blind."""
    expected: list[Crossing | None]
    readings: dict[float, list[Tail]]
    """At each tested value, ascending: the band's five p-values, then the observed one."""


def toy_limits(context: Context, runner: Runner, cl: float, *, cls: bool = True) -> ToyLimits:
    """The search starts from the asymptotic limits, and tests only values next to a crossing."""
    toys = runner.options.number_for(cl, context.model, _EFFORT, _BEYOND)
    observed = Observed(context, context.positive_box)
    guesses = _asymptotic_limits(observed, cl)
    found = until_settled(
        lambda: _Search(observed, runner, toys, 1 - cl, cls).run(guesses), observed.profile
    )
    if (end := found.observed) and end.is_bound:
        context.warn(
            "No toy was as extreme as the deficit in the data, so the limit is only a bound: the "
            "exact one is lower. Use more --toys."
        )
    return found


def _asymptotic_limits(observed: Observed, cl: float) -> list[float]:
    context, profile = observed.context, observed.profile
    # The formulae have no answer for events without any background.
    with suppress(FitError):
        limits = Exclusion(context).limits(cl)
        if found := [value for value in (limits.observed, *limits.expected) if value is not None]:
            return found
    return [profile.estimate + 2 * profile.scale]


class _Search:
    def __init__(
        self, observed: Observed, runner: Runner, toys: int, level: float, cls: bool
    ) -> None:
        self.observed, self.runner = observed, runner
        self.toys, self.level, self.cls = toys, level, cls
        self.floor, self.ceiling = (float(bound[observed.poi]) for bound in observed.box)
        self.background = observed.background(self.floor)
        self.tolerances = [*[_BAND_TOLERANCE] * 5, _OBSERVED_TOLERANCE]
        self.readings = {self.floor: [Tail(1.0, 0.0)] * len(self.tolerances)}

    def run(self, guesses: list[float]) -> ToyLimits:
        nearest = _NEAREST * (min(guesses) - self.floor)
        furthest = _FURTHEST * (max(guesses) - self.floor)
        first = [value for guess in guesses for value in self._rungs(guess - self.floor)]
        explore(first, self._test, lambda: self._further(nearest, furthest))
        found = [self._crossing(curve) for curve in self._curves()]
        # Where outcomes are few, lines of the band coincide, and noise could swap them.
        band = sorted(found[:5], key=lambda end: math.inf if end is None else end.value)
        return ToyLimits(found[5], band, dict(sorted(self.readings.items())))

    def _curves(self) -> Iterator[Curve]:
        for line in range(len(self.tolerances)):
            yield Curve({at: tails[line] for at, tails in self.readings.items()}, self.level)

    def _crossing(self, curve: Curve) -> Crossing | None:
        if curve.is_open:
            return None
        if curve.bracket[0] == self.floor:
            return Crossing(self.floor, curve.bracket[1] - self.floor)
        return curve.crossing(curve.root - self.floor)

    def _rungs(self, distance: float) -> list[float]:
        """The two on either side of a distance from the floor."""
        below = math.floor(_RUNGS_PER_OCTAVE * math.log2(min(distance, self.ceiling - self.floor)))
        rungs = (2 ** (rung / _RUNGS_PER_OCTAVE) for rung in (below, below + 1))
        return [min(self.floor + rung, self.ceiling) for rung in rungs]

    def _further(self, nearest: float, furthest: float) -> Iterator[float]:
        top = max(self.readings) - self.floor
        for curve, tolerance in zip(self._curves(), self.tolerances, strict=True):
            if curve.is_open:
                if top < furthest:
                    stride = 1.1 if curve.excess[-1] > -0.3 else 1.6
                    far_out = top > 4 * furthest / _FURTHEST
                    yield self._rungs(top * (3 if far_out else stride))[1]
            elif curve.bracket[0] == self.floor:
                if (lowest := curve.bracket[1] - self.floor) > nearest:
                    yield self._rungs(lowest / (8 if lowest < 300 * nearest else 2))[0]
            elif missing := set(self._rungs(curve.root - self.floor)) - set(self.readings):
                yield from missing
            else:
                yield from curve.doubts(curve.root - self.floor, tolerance)

    def _test(self, values: Sequence[float]) -> None:
        observed, background = self.observed, self.background
        signals = [observed.hypothesis(value) for value in values]
        self.readings |= {s.value: [IMPOSSIBLE] * 6 for s in signals if not s.is_possible}
        signals = [signal for signal in signals if signal.is_possible]
        statistics = [observed.statistic(signal, one_sided=True) for signal in signals]
        ensembles = [
            one.ensemble(statistic, other)
            for signal, statistic in zip(signals, statistics, strict=True)
            for one, other in ((signal, background), (background, signal))
        ]
        made = self.runner.run(ensembles, self.toys)
        for first, statistic in zip(made, statistics, strict=True):
            pooled = Pooled(first, next(made), estimates=True)
            if self.cls:
                tails = [*map(pooled.ratio_at, BAND_SHARES), pooled.ratio(statistic.observed)]
            else:
                tails = [*map(pooled.tail_at, BAND_SHARES), pooled.tail(0, statistic.observed)]
            self.readings[statistic.value] = tails
