"""Upper limits on the POI."""

from typing import Unpack

from infer.errors import InputError
from infer.stats.choices import check_choice, check_cl
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion, LimitCurve, Limits, as_expected, note_limits
from infer.stats.load import ModelSource
from infer.stats.result import Result
from infer.stats.toys.limit import toy_limits
from infer.stats.toys.options import DEFAULT_TOYS, ToyKeywords, ToyOptions, ToySummary
from infer.stats.toys.runner import open_runner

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
    toys: ToySummary | None = None
    blind: bool
    minimizer: str
    curve: LimitCurve | None


def limit(
    model: ModelSource, *, cl: float = 0.95, method: str = "cls", **toys: Unpack[ToyKeywords]
) -> LimitResult:
    """The upper limit on the POI and its expected band, by "cls" or "clsb".

    No range or starting value is needed. With the asymptotic formulae, the band comes from the
    Asimov data of the background-only fit, and the cost is about 40 warm-started fits.

    Toys are used with `toys=N`, and at very low counts unless `asymptotic=True`: 2N at each of
    about 15 values. They take `seed`, `hybrid`, `toy_folder`, `jobs` and `scheduler`.
    """
    options = ToyOptions.of(**toys)
    return limit_in(Context(model, default_inject=0.0), cl=cl, method=method, toys=options)


def limit_in(
    context: Context, *, cl: float = 0.95, method: str = "cls", toys: ToyOptions = DEFAULT_TOYS
) -> LimitResult:
    """`limit`, sharing its fits with other questions."""
    cl = check_cl(cl)
    if method == "bayes":
        raise InputError("For a Bayesian limit, call infer.bayes_limit.")
    check_choice("method", method, METHODS)
    if toys.wanted(context):
        return _with_toys(context, cl, method, toys)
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


def _with_toys(context: Context, cl: float, method: str, options: ToyOptions) -> LimitResult:
    with open_runner(context, options, "limit") as runner:
        found = toy_limits(context, runner, cl, cls=method == "cls")
    options.note_switch(context)
    ends = [*found.expected, found.expected[2] if as_expected(context) else found.observed]
    *expected, on_data = (end and end.value for end in ends)
    *expected_errors, error = (end and end.error for end in ends)
    note_limits(context, Limits(on_data, expected), cl, method)
    rows = [[tail.value for tail in tails] for tails in found.readings.values()]
    curve = None if as_expected(context) else [row[5] for row in rows]
    return LimitResult(
        poi=context.model.poi_name,
        method=method,
        calculator="toys",
        cl=cl,
        observed=None if context.blind else on_data,
        expected=expected,
        predicted=on_data if context.blind else None,
        observed_error=error,
        expected_errors=expected_errors,
        toys=runner.finish(),
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        curve=LimitCurve(
            values=list(found.readings),
            observed=None if context.blind else curve,
            expected=[row[:5] for row in rows],
            predicted=curve if context.blind else None,
        ),
        **runner.common({"cl": cl, "method": method}),
    )
