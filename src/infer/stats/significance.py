"""The discovery test."""

import math

from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.normal import log_tail
from infer.stats.result import Result, optional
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
    blind: bool
    minimizer: str


def significance(model: ModelSource) -> SignificanceResult:
    """The significance of an excess over POI = 0, and the one expected for POI = 1."""
    return significance_in(Context(model, default_inject=1.0))


def significance_in(context: Context) -> SignificanceResult:
    """`significance`, sharing its fits with other questions."""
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
