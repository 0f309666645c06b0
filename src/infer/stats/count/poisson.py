"""Intervals and limits on a Poisson signal mean over a known background."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from infer.errors import InputError
from infer.stats.belt import Belt
from infer.stats.choices import check_choice, check_cl
from infer.stats.count import unified
from infer.stats.count.checks import check_number, whole_number
from infer.stats.count.tails import Floats, bisect, log_gamma_tail
from infer.stats.result import Result, provenance

DEFAULT_LEVELS = {
    "feldman-cousins": 0.6827,
    "garwood": 0.6827,
    "upper": 0.95,
    "cls": 0.95,
    "bayes": 0.95,
}
# Each prior is a power of the total mean, and adds this to the count in the posterior's shape.
PRIOR_SHAPES = {"flat": 1.0, "jeffreys": 0.5}
MOST_EVENTS = 1e10
MOST_UNIFIED_EVENTS = 1e6
BELT_POINTS = 301


class PoissonResult(Result, frozen=True, kw_only=True, tag="count-poisson"):
    count: int
    background: float
    method: str
    cl: float
    lower: float | None
    upper: float | None
    """Both ends are None if the method leaves no physical value."""
    upper_plain: float | None = None
    """The upper end of the belt itself, before Feldman and Cousins's lengthening."""
    sensitivity: float | None = None
    """The mean Feldman-Cousins upper end of experiments with no signal."""
    belt: Belt | None = None
    prior: str | None = None
    central: tuple[float, float] | None = None
    shortest: tuple[float, float] | None = None


def count_poisson(
    count: int,
    background: float = 0.0,
    *,
    method: str = "feldman-cousins",
    cl: float | None = None,
    prior: str | None = None,
) -> PoissonResult:
    """An interval on the signal mean, given a count and the known mean of its background.

    `feldman-cousins` and `garwood` give intervals, by default at 68.27%. `upper` (classical),
    `cls` and `bayes` give upper limits, by default at 95%. `prior`, for `bayes`, is `flat` or
    `jeffreys`.

    >>> round(count_poisson(0, 3.0, cl=0.9).upper, 2)
    1.08
    """
    count = whole_number("The count", count)
    check_number("The count", count, 0, MOST_EVENTS)
    check_number("The background", background, 0, MOST_EVENTS)
    check_choice("method", method, list(DEFAULT_LEVELS))
    cl = DEFAULT_LEVELS[method] if cl is None else cl
    cl = check_cl(cl)
    if prior is not None and method != "bayes":
        raise InputError(f"A prior is for the method bayes, not for {method}.")

    warnings = []
    details: dict[str, object] = {}
    lower: float | None
    upper: float | None
    if method == "feldman-cousins":
        lower, upper, details = _feldman_cousins(count, background, cl)
    elif method == "cls":
        lower, upper = 0.0, float(_quantile(count + 1, background, cl))
    elif method == "bayes":
        lower, upper, details = _bayes(count, background, cl, prior or "flat")
    else:
        tail = (1 - cl) / 2 if method == "garwood" else 1 - cl
        least = _classical_lower(count, tail) if method == "garwood" and count else 0.0
        lower = max(least - background, 0.0)
        upper = float(special.gammainccinv(count + 1, tail)) - background
        if upper < 0:
            warnings.append(
                f"The count is so far below the background that the upper end, {upper:.4g}, "
                "leaves no physical value. The methods feldman-cousins and cls always do."
            )
            lower = upper = None
    inputs = {"count": count, "background": float(background), "method": method, "cl": cl}
    return PoissonResult(
        **inputs | details,  # type: ignore[arg-type]
        lower=lower,
        upper=upper,
        warnings=warnings,
        provenance=provenance({}, inputs | {"prior": prior}, libraries=("scipy",)),
    )


def _classical_lower(count: int, tail: float) -> float:
    log_tail = math.log(tail)
    return float(bisect(lambda mean: log_gamma_tail(count, mean, upper=False) < log_tail, 0, count))


def _feldman_cousins(
    count: int, background: float, cl: float
) -> tuple[float, float, dict[str, object]]:
    if max(count, background) > MOST_UNIFIED_EVENTS:
        raise InputError(
            f"Poisson belts go up to {MOST_UNIFIED_EVENTS:g} events. So many are Gaussian: use "
            f"`infer count gaussian {count - background:.10g} "
            f"--sigma {math.sqrt(max(count, background)):.6g}`."
        )
    lower = unified.lower_end(count, background, cl)
    upper, plain = (float(end[0]) for end in unified.upper_ends([count], background, cl))
    sensitivity = unified.mean_upper_end(background, cl)
    margin = max(upper - lower, sensitivity, 2.0)
    signals = np.linspace(max(lower - margin, 0), upper + margin, BELT_POINTS).tolist()
    low, high = zip(*(unified.acceptance(s, background, cl) for s in signals), strict=True)
    belt = Belt(
        parameter="Signal mean",
        observable="Count",
        values=signals,
        low=list(low),
        high=list(high),
        observed=float(count),
        discrete=True,
    )
    return lower, upper, {"upper_plain": plain, "sensitivity": sensitivity, "belt": belt}


def _quantile(shape: float, background: float, probability: ArrayLike) -> Floats:
    """The signal quantiles of a gamma-distributed total mean that cannot be below `background`."""
    target = log_gamma_tail(shape, background, upper=True) + np.log1p(-np.asarray(probability))
    return bisect(
        lambda signal: log_gamma_tail(shape, background + signal, upper=True) > target,
        np.zeros_like(target),
        shape + 10 * math.sqrt(shape) + 50,
    )


def _bayes(
    count: int, background: float, cl: float, prior: str
) -> tuple[float, float, dict[str, object]]:
    check_choice("prior", prior, list(PRIOR_SHAPES))
    shape = count + PRIOR_SHAPES[prior]
    upper, *central = _quantile(shape, background, [cl, (1 - cl) / 2, (1 + cl) / 2]).tolist()

    def density_rises(below: Floats) -> bool:
        start, end = _quantile(shape, background, np.minimum([below, below + cl], 1 - 1e-16))
        return bool(special.xlog1py(shape - 1, (end - start) / (background + start)) > end - start)

    shortest = [0.0, upper]
    if shape - 1 > background and (background == 0 or density_rises(np.zeros(()))):
        below = float(bisect(density_rises, 0, 1 - cl))
        shortest = _quantile(shape, background, [below, below + cl]).tolist()
    return 0.0, upper, {"prior": prior, "central": tuple(central), "shortest": tuple(shortest)}
