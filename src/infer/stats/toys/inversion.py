"""Where a test begins to reject, from p-values that are noisy and, at low counts, jagged.

The accepted values need not be connected, so the outermost count and nothing is bisected blindly.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats
from infer.stats.normal import sigmas
from infer.stats.toys.tails import Tail

# In units of a crossing's scale: how far on each side its slope is taken.
_WINDOW = 0.15


class Crossing(NamedTuple):
    value: float
    error: float
    is_bound: bool = False
    """Whether a p-value next to it was only a bound, so that the true crossing is further in."""


class Curve:
    """One p-value against the tested values, read outwards: upwards for `side` 1, down for -1.

    It is straightened into standard deviations beyond the level, so negative where accepted.
    """

    def __init__(self, readings: dict[float, Tail], level: float, side: int = 1) -> None:
        values = sorted(readings, reverse=side < 0)
        self._side, self._tails = side, [readings[value] for value in values]
        self._x = side * np.array(values)
        height = np.array([_straightened(tail.value) for tail in self._tails])
        lowered = [t.value * math.exp(-min(t.error / t.value, 1.0)) for t in self._tails]
        self._noise = np.array([_straightened(p) for p in lowered]) - height
        self.excess = height - _straightened(level)
        accepted = np.flatnonzero(self.excess < 0)
        self._last = int(accepted[-1]) if accepted.size else 0

    @property
    def is_open(self) -> bool:
        """Whether the outermost tested value is accepted."""
        return self._last == len(self._x) - 1

    @property
    def bracket(self) -> tuple[float, float]:
        """The outermost accepted value, and the next."""
        inner, outer = (self._side * self._x[self._last : self._last + 2]).tolist()
        return inner, outer

    @property
    def root(self) -> float:
        return float(np.interp(0.0, self.excess[self._last : self._last + 2], self.bracket))

    def crossing(self, scale: float) -> Crossing:
        """`scale` is about the distance over which the curve rises by a few units."""
        error = math.hypot(*self._uncertainties(scale))
        bound = all(tail.is_bound for tail in self._tails[self._last : self._last + 2])
        return Crossing(self.root, error, bound)

    def doubts(self, scale: float, tolerance: float) -> Iterator[float]:
        """The middles of the cells that may hide a crossing other than the interpolated one."""
        statistical, jagged = self._uncertainties(scale)
        enough = max(statistical, tolerance * scale)
        middles = self._side * (self._x[:-1] + self._x[1:]) / 2
        if jagged > enough:
            yield float(middles[self._last])
        lowest = np.minimum(self.excess[:-1], self.excess[1:])
        may_dip = (lowest < self._roughness()) & (np.diff(self._x) > 2 * enough)
        yield from middles[self._last + 1 :][may_dip[self._last + 1 :]].tolist()

    def _uncertainties(self, scale: float) -> tuple[float, float]:
        """Of the root: from the toys' noise, and from not knowing the curve within its cell."""
        x, root = self._x, self._side * self.root
        ends = (root + _WINDOW * scale * np.array([-1, 1])).clip(x[0], x[-1])
        rise = float(np.diff(np.interp(ends, x, self.excess))[0])
        slope = max(rise / float(ends[1] - ends[0]), 0.01 / scale)
        width = float(x[self._last + 1] - x[self._last])
        jagged = min(width, float(self._roughness()[self._last]) / slope) / 2
        return float(np.interp(root, x, self._noise)) / slope, jagged

    def _roughness(self) -> Floats:
        """How far each cell's rise departs from its neighbours' trend, beyond the noise."""
        width = np.diff(self._x)
        bend = np.abs(np.diff(np.diff(self.excess) / width))
        bend -= 2 * self._noise[1:-1] * (1 / width[:-1] + 1 / width[1:])
        padded = np.pad(bend.clip(min=0), 1)
        return np.asarray(width * np.maximum(padded[:-1], padded[1:]))


def _straightened(p: float) -> float:
    """sqrt(q), as far as the asymptotic formulae hold, and so nearly linear in the tested value."""
    return sigmas(math.log(p) - math.log(2))


def explore(
    first: Iterable[float],
    test: Callable[[Sequence[float]], None],
    further: Callable[[], Iterable[float]],
) -> None:
    """Test values in rounds, until `further` proposes no new one."""
    seen: set[float] = set()
    values = sorted(set(first))
    while values:
        test(values)
        seen.update(values)
        values = sorted(set(further()) - seen)
