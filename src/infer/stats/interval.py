"""Two-sided intervals on the POI."""

from typing import Unpack

from infer.errors import InputError
from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.belt import Belt
from infer.stats.choices import check_choice, check_cl
from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.regions import Piece, ProfileCurve, profile_interval, wald_interval
from infer.stats.result import Result
from infer.stats.toys.belt import asymptotic_belt, toy_belt
from infer.stats.toys.options import (
    DEFAULT_TOYS,
    ToyKeywords,
    ToyOptions,
    ToySummary,
    warn_of_low_counts,
)
from infer.stats.toys.runner import open_runner

METHODS = ("feldman-cousins", "profile", "wald")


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
    toys: ToySummary | None = None
    blind: bool
    minimizer: str
    curve: ProfileCurve | None = None
    belt: Belt | None = None


def interval(
    model: ModelSource,
    *,
    method: str = "feldman-cousins",
    cl: float = ONE_SIGMA_CL,
    **toys: Unpack[ToyKeywords],
) -> IntervalResult:
    """An interval on the POI: "feldman-cousins", "profile" likelihood, or "wald" from HESSE.

    The first makes `toys` toys at each of about 30 values, or none with `asymptotic=True`. They
    take `seed`, `hybrid`, `toy_folder`, `jobs` and `scheduler`.
    """
    options = ToyOptions.of(**toys)
    return interval_in(Context(model, default_inject=1.0), method=method, cl=cl, toys=options)


def interval_in(
    context: Context,
    *,
    method: str = "feldman-cousins",
    cl: float = ONE_SIGMA_CL,
    toys: ToyOptions = DEFAULT_TOYS,
) -> IntervalResult:
    """`interval`, sharing its fits with other questions."""
    cl = check_cl(cl)
    if method == "bayes":
        raise InputError("For a Bayesian interval, call infer.bayes_interval.")
    check_choice("method", method, METHODS)
    if method == "feldman-cousins":
        return _feldman_cousins(context, cl, toys)
    toys.refuse(f"--method {method}")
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


def _feldman_cousins(context: Context, cl: float, options: ToyOptions) -> IntervalResult:
    runner = None
    if options.asymptotic:
        warn_of_low_counts(context)
        found = asymptotic_belt(context, cl)
    else:
        with open_runner(context, options, "interval") as runner:
            found = toy_belt(context, runner, cl)
    ends = {"lower": found.lower, "upper": found.upper}
    lower, upper = (end and end.value for end in ends.values())
    context.note_poi(upper)
    if open_ends := [name for name, end in ends.items() if end is None]:
        context.warn(
            f"The interval has no {' or '.join(open_ends)} end: the data accept "
            f"{context.model.poi_name} however far out it is, since the model can absorb it."
        )
    return IntervalResult(
        poi=context.model.poi_name,
        method="feldman-cousins",
        calculator="toys" if runner else "asymptotic",
        cl=cl,
        estimate=found.estimate,
        lower=lower,
        upper=upper,
        intervals=[(lower, upper)],
        errors={name: end.error for name, end in ends.items() if end and runner},
        toys=runner.finish() if runner else None,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        belt=found.belt,
        **(runner or context).common({"cl": cl, "method": "feldman-cousins"}),
    )
