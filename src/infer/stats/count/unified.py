"""The unified intervals of Feldman and Cousins (Phys. Rev. D 57, 3873) for a Poisson count.

No scan is needed. Two counts swap places in the likelihood-ratio order at a mean that has a
closed form. Between two such swaps the counts that outrank the observed one are a fixed run,
and the observation is accepted where that run holds less than the confidence level.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from infer.stats.count.tails import Floats, bisect

# The teeth of the upper end's sawtooth in the background shrink, so the nearest is the highest.
TEETH = 3
# Above this background, the mean upper limit is a quadrature instead of a sum over every count.
EXACT_SUM_BACKGROUND = 1000


def _reach(mean: float, cl: float) -> int:
    """A distance from `mean` beyond which Chernoff's bound rules acceptance out."""
    exponent = math.log(2 / (1 - cl))
    return math.ceil(math.sqrt(2 * mean * exponent) + 2 * exponent)


def _best_fit_term(count: Floats, background: Floats | float, reference: Floats | float) -> Floats:
    """ln L(count | best physical mean) - ln L(count | reference)."""
    shift = np.maximum(count, background) - reference
    term: Floats = special.xlog1py(count, shift / reference) - shift
    return term


def _swap(count: Floats, rival: Floats, background: Floats | float) -> Floats:
    """The total mean at which two different counts rank equally."""
    reference = np.maximum(np.maximum(count, background), 1)
    rise = _best_fit_term(rival, background, reference)
    rise = rise - _best_fit_term(count, background, reference)
    mean: Floats = np.maximum(reference * np.exp(rise / (rival - count)), background)
    return mean


def _accepts(below: Floats, above: Floats, mean: Floats, cl: float) -> Floats:
    """Whether the counts strictly between `below` and `above` hold less than `cl`."""
    outside = np.where(below < 0, 0, special.pdtr(np.maximum(below, 0), mean))
    accepted: Floats = outside + special.gammainc(above, mean) > 1 - cl
    return accepted


def lower_end(count: int, background: float, cl: float) -> float:
    """The least signal mean whose acceptance region holds `count`."""
    if count <= background:
        return 0.0
    n = np.array([count], dtype=float)
    # Counts below the first rival are too improbable to matter, and share its stretch.
    first = max(count - 2 * _reach(count, 1 - 1e-15), 0)
    rivals = np.arange(first, count, dtype=float)
    ends = np.concatenate([[background], _swap(n, rivals, background), n])
    below = np.append(-1, rivals)
    at_start, at_end = _accepts(below, n, ends[:-1], cl), _accepts(below, n, ends[1:], cl)
    i = int(np.argmax(np.logical_or(at_start, at_end)))
    if at_start[i]:
        return float(ends[i] - background)
    edge = bisect(
        lambda mean: np.logical_not(_accepts(below[i], n, mean, cl)), ends[i], ends[i + 1]
    )
    return float(edge[0] - background)


def upper_ends(counts: ArrayLike, background: float, cl: float) -> tuple[Floats, Floats]:
    """For each count, the paper's upper end and that of the plain construction.

    The paper lengthens an interval until its upper end never rises with the background.
    """
    n = np.asarray(counts, dtype=float)[:, None]
    top = max(float(n.max()), background)
    width = _reach(top, cl) + _reach(top + _reach(top, cl), cl) + 2
    # In each stretch of means, a rival is the least count above n that does not outrank it.
    rivals = np.maximum(n, math.floor(background)) + 1 + np.arange(width)
    ends = np.hstack([np.maximum(n, background), _swap(n, rivals, background)])
    at_start, at_end = _accepts(n, rivals, ends[:, :-1], cl), _accepts(n, rivals, ends[:, 1:], cl)
    somewhere = np.logical_or(at_start, at_end)
    somewhere[:, 0] = True
    last = width - 1 - np.argmax(somewhere[:, ::-1], axis=1, keepdims=True)
    rival, start, end, whole = (
        np.take_along_axis(array, last, axis=1) for array in (rivals, ends, ends[:, 1:], at_end)
    )
    edge = bisect(lambda mean: _accepts(n, rival, mean, cl), np.where(whole, end, start), end)
    plain = edge[:, 0] - background
    teeth = _teeth(n, rival + 1 + np.arange(TEETH), background, cl)
    return np.maximum(plain, teeth.max(axis=1).round(9)), plain


def _teeth(n: Floats, rivals: Floats, background: float, cl: float) -> Floats:
    """The upper end just as a growing background makes each rival's stretch accept `n`."""
    start = _swap(n, rivals, background)
    mean = bisect(lambda mean: np.logical_not(_accepts(n, rivals, mean, cl)), start, rivals)
    return mean - bisect(lambda trial: _swap(n, rivals, trial) < mean, background, rivals)


def _probabilities(counts: Floats, mean: float) -> Floats:
    chances: Floats = np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1))
    return chances


def mean_upper_end(background: float, cl: float) -> float:
    """The paper's sensitivity: the mean upper end over experiments with no signal."""
    reach = _reach(background, 1 - 1e-8)
    stride = 1 if background <= EXACT_SUM_BACKGROUND else int(math.sqrt(background) / 4)
    counts = np.arange(max(int(background) - reach, 0), background + reach, stride, dtype=float)
    weights = _probabilities(counts, background)
    return float(np.average(upper_ends(counts, background, cl)[0], weights=weights))


def acceptance(signal: float, background: float, cl: float) -> tuple[float, float]:
    """The least and the greatest count accepted for a signal mean."""
    mean = signal + background
    if mean == 0:
        return 0, 0
    reach = _reach(mean, max(cl, 1 - 1e-8))
    counts = np.arange(max(int(mean) - reach, 0), mean + reach, dtype=float)
    rank = _best_fit_term(counts, background, mean)
    order = np.argsort(rank, kind="stable")
    chances = _probabilities(counts[order], mean)
    enough = min(int(np.searchsorted(np.cumsum(chances), cl * chances.sum())), len(order) - 1)
    accepted = counts[rank <= rank[order[enough]]]
    return float(accepted[0]), float(accepted[-1])
