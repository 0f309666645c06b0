"""The test of one value of the POI, or of several parameters at once."""

import math
from collections.abc import Mapping

from infer.errors import InputError
from infer.stats import wilks
from infer.stats.choices import check_choice
from infer.stats.context import Context
from infer.stats.joint import joint_test, tested_parameters
from infer.stats.load import ModelSource
from infer.stats.normal import sigmas
from infer.stats.result import Result, optional


class HypotestResult(Result, frozen=True, kw_only=True, tag="test"):
    """When blind, the numbers are those of the predicted data."""

    hypothesis: dict[str, float]
    """The tested value of each parameter."""
    test_statistic: str
    method: str
    calculator: str
    """Where the p-values come from: "asymptotic" or "toys"."""
    statistic: float | None
    """None if the hypothesis cannot give the data."""
    ndof: int
    p_value: float
    log10_p_value: float | None
    """Still finite where the p-value underflows."""
    z: float | None
    """The p-value in standard deviations, counting both tails for t and t-tilde."""
    cls: float | None = None
    clsb: float | None = None
    clb: float | None = None
    cls_expected: list[float] | None = None
    """From -2 to +2 sigma. Like the three above, only for q and q-tilde."""
    errors: dict[str, float] = {}
    """Monte Carlo errors, by the name of the field."""
    upper_bounds: list[str] = []
    """The fields that are only upper bounds, because no toy was as extreme as the data."""
    blind: bool
    minimizer: str


def test(
    model: ModelSource,
    *,
    mu: float | None = None,
    at: Mapping[str, float] | None = None,
    statistic: str | None = None,
    method: str = "wilks",
) -> HypotestResult:
    """Test POI = `mu`, by default 1, with the statistic qtilde (the default), q, ttilde or t.

    "wilks" uses the profile likelihood ratio, and "wald" the estimate and its error. `at` maps
    names or globs to values, which are tested jointly with t, together with `mu` if that is given.
    """
    context = Context(model, default_inject=0.0)
    return hypotest_in(context, mu=mu, at=at, statistic=statistic, method=method)


def hypotest_in(
    context: Context,
    *,
    mu: float | None = None,
    at: Mapping[str, float] | None = None,
    statistic: str | None = None,
    method: str = "wilks",
) -> HypotestResult:
    """`test`, sharing its fits with other questions."""
    statistic = statistic or ("t" if at else "qtilde")
    check_choice("statistic", statistic, wilks.STATISTICS)
    check_choice("method", method, wilks.METHODS)
    tested = _hypothesis(context, mu, at)
    if list(tested) == [context.model.poi_index]:
        verdict = wilks.test_value(context, tested[context.model.poi], statistic, method)
    elif statistic == "t":
        verdict = joint_test(context, tested, method)
    else:
        raise InputError(f"The statistic {statistic} tests only the POI. With --at, use t.")

    names, one_sided = context.model.parameters.names, statistic.startswith("q")
    hypothesis = {names[index]: value for index, value in tested.items()}
    return HypotestResult(
        hypothesis=hypothesis,
        test_statistic=statistic,
        method=method,
        calculator="asymptotic",
        statistic=optional(verdict.statistic),
        ndof=verdict.ndof,
        p_value=math.exp(verdict.log_p),
        log10_p_value=optional(verdict.log_p / math.log(10)),
        z=optional(sigmas(verdict.log_p - (0.0 if one_sided else math.log(2))) + 0.0),
        cls=verdict.cls,
        clsb=math.exp(verdict.log_p) if one_sided else None,
        clb=verdict.clb,
        cls_expected=verdict.cls_expected,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **context.common({"at": hypothesis, "statistic": statistic, "method": method}),
    )


def _hypothesis(
    context: Context, mu: float | None, at: Mapping[str, float] | None
) -> dict[int, float]:
    if not at:
        return {context.model.poi: 1.0 if mu is None else float(mu)}
    if mu is None:
        return tested_parameters(context, at)
    if at.get(name := context.model.poi_name, mu) != mu:
        raise InputError(f"{name} is given two values, by --mu and by --at.")
    return tested_parameters(context, {name: mu, **at})
