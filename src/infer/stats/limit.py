"""Upper limits on the POI."""

from infer.stats.choices import check_choice, check_cl
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion, LimitCurve
from infer.stats.load import ModelSource
from infer.stats.result import Result

METHODS = ("cls", "clsb")


class LimitResult(Result, frozen=True, kw_only=True, tag="limit"):
    poi: str
    method: str
    calculator: str
    """How the method was evaluated, such as "asymptotic" or "toys"."""
    cl: float
    observed: float | None
    """None when blind, or where no limit exists."""
    expected: list[float | None]
    """From -2 to +2 sigma."""
    predicted: float | None = None
    """When blind: the limit on the predicted data, with whatever signal was injected."""
    observed_error: float | None = None
    """The Monte Carlo error of `observed` or `predicted`."""
    expected_errors: list[float | None] | None = None
    blind: bool
    minimizer: str
    curve: LimitCurve | None


def limit(model: ModelSource, *, cl: float = 0.95, method: str = "cls") -> LimitResult:
    """The upper limit on the POI and its expected band, by "cls" or "clsb".

    The band comes from the Asimov data of the background-only fit. The cost is about 40
    warm-started fits, and no range or starting value is needed.
    """
    return limit_in(Context(model, default_inject=0.0), cl=cl, method=method)


def limit_in(context: Context, *, cl: float = 0.95, method: str = "cls") -> LimitResult:
    """`limit`, sharing its fits with other questions."""
    cl = check_cl(cl)
    check_choice("method", method, METHODS)
    exclusion = Exclusion(context)
    limits = exclusion.limits(cl, method)
    exclusion.note(limits, cl, method)
    return LimitResult(
        poi=context.model.poi_name,
        method=method,
        calculator="asymptotic",
        cl=cl,
        observed=None if context.blind else limits.observed,
        expected=limits.expected,
        predicted=limits.observed if context.blind else None,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        curve=exclusion.curve(limits, method),
        **context.common({"cl": cl, "method": method}),
    )
