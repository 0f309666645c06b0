"""Intervals on a binomial proportion, as Brown, Cai and DasGupta (2001) define them."""

import math
from collections.abc import Callable

from scipy import special

from infer.errors import InputError
from infer.stats.choices import check_choice, check_cl
from infer.stats.count.checks import whole_number
from infer.stats.result import Result, provenance

Ends = tuple[float, float]
# Wald's interval is far from its level with fewer passing or failing events than this.
FEWEST_FOR_WALD = 10


class EfficiencyResult(Result, frozen=True, kw_only=True, tag="count-efficiency"):
    passed: int
    total: int
    efficiency: float
    cl: float
    method: str
    """The method of `lower` and `upper`."""
    lower: float
    upper: float
    intervals: dict[str, tuple[float, float]]
    """The ends by each method that was asked for."""


def _beta(k: int, n: int, tail: float, extra: float) -> Ends:
    lower = special.betaincinv(k + 1 - extra, n - k + extra, tail) if k > 0 else 0.0
    upper = special.betainccinv(k + extra, n - k + 1 - extra, tail) if k < n else 1.0
    return float(lower), float(upper)


def _wald(k: float, n: float, tail: float) -> Ends:
    half = -float(special.ndtri(tail)) * math.sqrt(k * (n - k) / n) / n
    return max(k / n - half, 0.0), min(k / n + half, 1.0)


def _agresti_coull(k: int, n: int, tail: float) -> Ends:
    added = float(special.ndtri(tail)) ** 2
    return _wald(k + added / 2, n + added, tail)


def _wilson(k: int, n: int, tail: float) -> Ends:
    z = -float(special.ndtri(tail))
    centre, half = k + z**2 / 2, z * math.sqrt(k * (n - k) / n + z**2 / 4)
    scale = n + z**2
    return (centre - half) / scale if k > 0 else 0.0, (centre + half) / scale if k < n else 1.0


METHODS: dict[str, Callable[[int, int, float], Ends]] = {
    "clopper-pearson": lambda k, n, tail: _beta(k, n, tail, 1.0),
    "wilson": _wilson,
    "agresti-coull": _agresti_coull,
    "jeffreys": lambda k, n, tail: _beta(k, n, tail, 0.5),
    "wald": _wald,
}


def count_efficiency(
    passed: int, total: int, *, method: str | None = None, cl: float = 0.6827
) -> EfficiencyResult:
    """A central interval on the efficiency of a selection that `passed` of `total` events passed.

    With no `method`, `intervals` holds them all, and `lower` and `upper` are Clopper-Pearson's,
    the only ones that never undercover.

    >>> round(count_efficiency(0, 20, cl=0.95).upper, 4)
    0.1684
    """
    passed = whole_number("The number that passed", passed)
    total = whole_number("The total", total, 1)
    if passed > total:
        raise InputError(f"{passed} events cannot pass out of {total}. The total comes second.")
    cl = check_cl(cl)
    if method is not None:
        check_choice("method", method, list(METHODS))
    names = [method] if method else list(METHODS)
    intervals = {name: METHODS[name](passed, total, (1 - cl) / 2) for name in names}
    warnings = []
    if method == "wald" and min(passed, total - passed) < FEWEST_FOR_WALD:
        warnings.append(
            "Wald's interval undercovers badly when so few events pass or fail. "
            "Use clopper-pearson or wilson."
        )
    options = {"passed": passed, "total": total, "method": method, "cl": cl}
    return EfficiencyResult(
        passed=passed,
        total=total,
        efficiency=passed / total,
        cl=cl,
        method=names[0],
        lower=intervals[names[0]][0],
        upper=intervals[names[0]][1],
        intervals=intervals,
        warnings=warnings,
        provenance=provenance({}, options, libraries=("scipy",)),
    )
