"""Two-sided intervals on the POI."""

from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.belt import Belt
from infer.stats.choices import check_choice, check_cl
from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.regions import Piece, ProfileCurve, profile_interval, wald_interval
from infer.stats.result import Result

METHODS = ("profile", "wald")


class IntervalResult(Result, frozen=True, kw_only=True, tag="interval"):
    """When blind, the interval is that of the predicted data."""

    poi: str
    method: str
    calculator: str
    """How the method was evaluated, such as "asymptotic" or "toys"."""
    cl: float
    estimate: float
    lower: float | None
    upper: float | None
    """The outermost ends. They stop at a bound, and are None where the interval is open."""
    intervals: list[Piece]
    """More than one if the accepted values are disconnected."""
    errors: dict[str, float] = {}
    """Monte Carlo errors, by the name of the field."""
    blind: bool
    minimizer: str
    curve: ProfileCurve | None = None
    belt: Belt | None = None


def interval(
    model: ModelSource, *, method: str = "profile", cl: float = ONE_SIGMA_CL
) -> IntervalResult:
    """An interval on the POI: from the "profile" likelihood, or "wald" from the HESSE error."""
    return interval_in(Context(model, default_inject=1.0), method=method, cl=cl)


def interval_in(
    context: Context, *, method: str = "profile", cl: float = ONE_SIGMA_CL
) -> IntervalResult:
    """`interval`, sharing its fits with other questions."""
    cl = check_cl(cl)
    check_choice("method", method, METHODS)
    region = (profile_interval if method == "profile" else wald_interval)(context, cl)
    return IntervalResult(
        poi=context.model.poi_name,
        method=method,
        calculator="asymptotic",
        cl=cl,
        estimate=region.estimate,
        lower=region.pieces[0][0],
        upper=region.pieces[-1][1],
        intervals=region.pieces,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        curve=region.curve,
        **context.common({"cl": cl, "method": method}),
    )
