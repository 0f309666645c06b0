"""The discovery test."""

import math
from typing import Unpack

from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.normal import log_tail
from infer.stats.result import Result, optional
from infer.stats.toys import tails
from infer.stats.toys.distributions import Distributions
from infer.stats.toys.hypothesis import toy_discovery
from infer.stats.toys.options import DEFAULT_TOYS, ToyKeywords, ToyOptions, ToySummary
from infer.stats.toys.runner import open_runner
from infer.stats.wilks import discovery


class SignificanceResult(Result, frozen=True, kw_only=True, tag="significance"):
    """When blind, `z` and `p0` are those of the predicted data."""

    poi: str
    calculator: str
    """Where the p-values come from: "asymptotic" or "toys"."""
    z: float | None
    """0 for a deficit, and None if the background alone cannot give the data."""
    p0: float
    log10_p0: float | None
    """Still finite where p0 underflows, beyond 38 sigma."""
    z_expected: float | None
    """The median for POI = 1."""
    p0_expected: float | None
    q0: float | None
    estimate: float
    """The best fit of the POI, held at 0 or above."""
    errors: dict[str, float] = {}
    """Monte Carlo errors, by the name of the field."""
    upper_bounds: list[str] = []
    """The p-values that are only upper bounds, whose significances are then lower bounds."""
    toys: ToySummary | None = None
    distributions: Distributions | None = None
    blind: bool
    minimizer: str


def significance(model: ModelSource, **toys: Unpack[ToyKeywords]) -> SignificanceResult:
    """The significance of an excess over POI = 0, and the one expected for POI = 1.

    Toys are used with `toys=N`, and at very low counts unless `asymptotic=True`. They take `seed`,
    `hybrid`, `toy_folder`, `jobs` and `scheduler`.
    """
    options = ToyOptions.of(**toys)
    return significance_in(Context(model, default_inject=1.0), toys=options)


def significance_in(context: Context, *, toys: ToyOptions = DEFAULT_TOYS) -> SignificanceResult:
    """`significance`, sharing its fits with other questions."""
    if toys.wanted(context) and (result := _with_toys(context, toys)):
        return result
    found = discovery(context)
    expected = found.z_expected
    return SignificanceResult(
        poi=context.model.poi_name,
        calculator="asymptotic",
        z=optional(found.z),
        p0=math.exp(found.log_p0),
        log10_p0=optional(found.log_p0 / math.log(10)),
        z_expected=None if expected is None else optional(expected),
        p0_expected=None if expected is None else math.exp(log_tail(expected)),
        q0=optional(found.q0),
        estimate=found.estimate,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **context.common({}),
    )


def _with_toys(context: Context, options: ToyOptions) -> SignificanceResult | None:
    """None if the background cannot give the data: p0 is then exactly 0."""
    with open_runner(context, options, "significance") as runner:
        found = toy_discovery(context, runner)
    if found is None:
        return None
    options.note_switch(context)
    p0, expected = found.p0, found.p0_expected
    z, z_error = tails.significance(p0)
    errors, bounds = {"p0": p0.error, "z": z_error}, ["p0"] * p0.is_bound
    z_expected = None
    if expected:
        z_expected, errors["z_expected"] = tails.significance(expected)
        errors["p0_expected"] = expected.error
        bounds += ["p0_expected"] * expected.is_bound
    else:
        context.warn(f"No significance is expected: {context.model.poi_name} = 1 is not allowed.")
    if bounds:
        context.warn(tails.bound_warning(bounds))
    return SignificanceResult(
        poi=context.model.poi_name,
        calculator="toys",
        z=z,
        p0=p0.value,
        log10_p0=math.log10(p0.value),
        z_expected=z_expected,
        p0_expected=expected and expected.value,
        q0=found.q0,
        estimate=found.estimate,
        errors=errors,
        upper_bounds=bounds,
        toys=runner.finish(),
        distributions=found.distributions,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **runner.common({}),
    )
