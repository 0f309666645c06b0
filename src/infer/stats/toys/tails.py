"""Tail probabilities from toys, by counting or by pooling two hypotheses' toys with weights."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Mask
from infer.stats.normal import sigmas

# Two statistics this close are one outcome, seen through the noise of two fits.
TIE = 2e-5

BOUND_CL = 0.95
"""Of the upper bound that stands for a probability with no toy in its tail."""

_MOST_LOG_RATIO = 690.0
# Beyond this, one toy outweighs the rest of a tail, and the error is as large as the value anyway.
_STEEPEST = 30.0

# Where the weights' logarithms have a larger variance than this at a given statistic, a tail that
# rests on few toys has missed those that carry its sum. A small sample needs more of them.
_HARMLESS_SCATTER = 2.0
_FEWEST_EFFECTIVE, _FEWEST_OF_FEW, _FEW = 3, 10, 1000
_UNDERFLOW = math.exp(20 - _MOST_LOG_RATIO)


class Tail(NamedTuple):
    value: float
    error: float
    """The Monte Carlo error."""
    is_bound: bool = False


IMPOSSIBLE = Tail(1e-30, 0.0)
"""Stands in a search for a value that cannot give the data."""


def reaching(statistics: Floats, observed: float) -> Mask:
    """P(q >= q_obs) counts ties."""
    return statistics >= observed - TIE


def counted(statistics: Floats, observed: float) -> Tail:
    """The share of toys that reach the observed statistic. Failed ones (NaN) add to the error."""
    good = int((~np.isnan(statistics)).sum())
    beyond = int(reaching(statistics, observed).sum())
    unknown = 1 - good / len(statistics)
    if not beyond:
        return Tail(-math.expm1(math.log1p(-BOUND_CL) / good) + unknown, 1 / good, True)
    if observed <= TIE:
        return Tail(1.0, 0.0)
    share = beyond / good
    return Tail(share, math.sqrt(max(share * (1 - share), 1 / good) / good) + unknown)


def significance(p: Tail, *, sides: int = 1) -> tuple[float, float]:
    """A p-value in standard deviations, never below 0, with its Monte Carlo error."""
    z = max(sigmas(math.log(p.value / sides)), 0.0)
    return z, p.error / sides * math.sqrt(2 * math.pi) * math.exp(z**2 / 2) if z else 0.0


def bound_warning(names: Sequence[str]) -> str:
    return (
        f"No toy was as extreme as the data, so there is only an upper bound on "
        f"{', '.join(names)}, at {BOUND_CL:.0%} CL. Use more --toys."
    )


class Pooled:
    """The toys of two hypotheses as one sample, in which each toy has a weight for either.

    A toy's weights are its probabilities under the two, as shares of their sum: the balance
    heuristic of multiple importance sampling. This has no bias, and lets the toys of one hypothesis
    measure the far tail of the other, where that has few toys or none.

    It fails where the toys tell the hypotheses apart far better than the statistic does, as when
    large systematics are profiled but have the same value in both. A tail that none of the first
    hypothesis's toys reach may then be only bounded.
    """

    def __init__(self, first: Floats, second: Floats, *, estimates: bool = False) -> None:
        """Equally many rows of (statistic, log ratio), each ensemble having the other as rival.

        With `estimates`, as a search wants them, one toy stands in for such a bound.
        """
        statistics = np.concatenate([first[:, 0], second[:, 0]])
        log_ratio = np.concatenate([first[:, 1], -second[:, 1]])
        good = int((~np.isnan(statistics)).sum())
        order = np.argsort(-statistics)[:good]
        self._unknown = len(statistics) - good
        self._toys = len(first)
        self._gap = np.nanmax(first[:, 0]) + TIE, np.nanmin(second[:, 0]) - TIE
        self._falling = statistics[order]
        odds = np.exp(log_ratio[order].clip(-_MOST_LOG_RATIO, _MOST_LOG_RATIO))
        self._weights = np.array([1 / (1 + odds), odds / (1 + odds)])
        self._weights /= self._weights.sum(axis=1, keepdims=True)
        self._sums = self._weights.cumsum(axis=1)
        self._estimates = estimates
        # Weights that follow the statistic q are at least exp(-q / 2). Scatter lowers their median.
        with np.errstate(invalid="ignore"):
            scatter = -np.nanmedian(second[:, 0] + 2 * second[:, 1])
        self._doubtful = int((self._falling > self._gap[0]).sum()) * (scatter > _HARMLESS_SCATTER)
        """A tail of up to this many toys has only scattered weights to go by."""

    def reached_by(self, observed: float) -> int:
        """How many toys, of either hypothesis, are in the tail."""
        return int(reaching(self._falling, observed).sum())

    def tail(self, which: int, observed: float) -> Tail:
        """For the first hypothesis (0) or the second (1)."""
        n = self.reached_by(observed)
        if not n:
            return counted(np.full(self._toys, -np.inf), observed)
        if n == len(self._falling):
            return Tail(1.0, 0.0)
        if not which and self._is_unmeasured(n):
            return self._without_toys(1.0)
        value = min(float(self._sums[which, n - 1]), 1.0)
        error = value * self._spread(self._influence(which, n))
        unseen = 0.0 if which else self._unseen(observed)
        return Tail(value + unseen, error + unseen, value < _UNDERFLOW)

    def tail_at(self, share: float) -> Tail:
        """The first hypothesis's tail where the second's is `share`, as for an expected result."""
        found = self.tail(0, start := self.quantile(1, share))
        n = self.reached_by(start)
        if found.is_bound or self._is_unmeasured(n) or n == len(self._falling):
            return found
        return found._replace(error=found.value * self._spread(self._floating_influence(n)))

    def ratio(self, observed: float) -> Tail:
        """The first hypothesis's tail over the second's, such as CLs.

        Beyond every toy it is that of the furthest few, which is an upper bound, since the ratio
        falls as the statistic rises.
        """
        n = self.reached_by(observed)
        value, error, is_bound = self._ratio(n or self._furthest_few(), is_bound=not n)
        unseen = 0.0 if self._is_unmeasured(n or self._furthest_few()) else self._unseen(observed)
        return Tail(value + unseen, error + unseen, is_bound)

    def ratio_at(self, share: float) -> Tail:
        """The ratio for the statistic that has `share` of the second hypothesis in its tail."""
        return self._ratio(self.reached_by(self.quantile(1, share)), floating=True)

    def quantile(self, which: int, share: float) -> float:
        """The highest statistic that has at least `share` of a hypothesis in its tail."""
        place = int(np.searchsorted(self._sums[which], share))
        return float(self._falling[min(place, len(self._falling) - 1)])

    def _unseen(self, observed: float) -> float:
        """Between two hypotheses far apart no toy lands, and up to a toy's worth may lie there."""
        between = self._gap[0] < observed < self._gap[1]
        return 0.5 / self._toys if between else 0.0

    def _is_unmeasured(self, n: int) -> bool:
        if n > self._doubtful:
            return False
        total = self._sums[0, n - 1]
        shares = self._weights[0, :n] / total
        fewest = _FEWEST_OF_FEW if n < _FEW else _FEWEST_EFFECTIVE
        return bool(total < _UNDERFLOW or shares @ shares > 1 / fewest)

    def _without_toys(self, share: float) -> Tail:
        """The first hypothesis's tail where it has no toy, over `share`."""
        bound = counted(np.full(self._toys, -np.inf), 0.0)
        value = min((bound.error if self._estimates else bound.value) / share, 1.0)
        return Tail(value, bound.error / share, not self._estimates)

    def _furthest_few(self) -> int:
        return self.reached_by(self._falling[min(4, len(self._falling) - 1)])

    def _ratio(self, n: int, *, is_bound: bool = False, floating: bool = False) -> Tail:
        """With `floating`, the tail's start was itself found from the toys."""
        if n == len(self._falling):
            return Tail(1.0, 0.0, is_bound)
        if self._is_unmeasured(n):
            # The ratio only falls from the first hypothesis's furthest toy onwards.
            return self._without_toys(float(self._sums[1, self._doubtful - 1]))
        above, below = self._sums[:, n - 1].tolist()
        influence = (
            self._floating_influence(n)
            if floating
            else self._influence(0, n) - self._influence(1, n)
        )
        # A handful of toys cannot show their own spread.
        spread = math.hypot(self._spread(influence), 0.5 / n)
        value = min(above / below, 1.0)
        return Tail(value, value * spread, is_bound or value < _UNDERFLOW)

    def _influence(self, which: int, n: int) -> Floats:
        """Each toy's effect on the logarithm of a tail of `n` toys."""
        influence = -self._weights[which]
        influence[:n] += self._weights[which, :n] / self._sums[which, n - 1]
        return np.asarray(influence)

    def _floating_influence(self, n: int) -> Floats:
        """That on the first tail, where its start moves so as to keep the second one fixed."""
        around = (
            self._weights[:, int(0.8 * n) : int(1.2 * n) + 1].sum(axis=1) / self._sums[:, n - 1]
        )
        steepness = min(float(around[0]) / float(around[1]), _STEEPEST)
        return self._influence(0, n) - steepness * self._influence(1, n)

    def _spread(self, influence: Floats) -> float:
        worst = self._unknown * float(np.abs(influence).max())
        return math.sqrt(influence @ influence) + worst
