"""The test of one value of the POI, or of several parameters at once."""

import math
from collections.abc import Mapping
from typing import Unpack

from infer.errors import InputError
from infer.stats import wilks
from infer.stats.choices import check_choice
from infer.stats.context import Context
from infer.stats.joint import joint_test, tested_parameters
from infer.stats.load import ModelSource
from infer.stats.normal import sigmas
from infer.stats.result import Result, optional
from infer.stats.toys.distributions import Distributions
from infer.stats.toys.hypothesis import toy_test
from infer.stats.toys.options import (
    DEFAULT_TOYS,
    ToyKeywords,
    ToyOptions,
    ToySummary,
    warn_of_low_counts,
)
from infer.stats.toys.runner import open_runner
from infer.stats.toys.tails import bound_warning, significance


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
    """What is only an upper bound, since no toy was as extreme, such as cls or cls_expected[0]."""
    cls_expected_errors: list[float] | None = None
    toys: ToySummary | None = None
    distributions: Distributions | None = None
    blind: bool
    minimizer: str


def test(
    model: ModelSource,
    *,
    mu: float | None = None,
    at: Mapping[str, float] | None = None,
    statistic: str | None = None,
    method: str = "wilks",
    **toys: Unpack[ToyKeywords],
) -> HypotestResult:
    """Test POI = `mu`, by default 1, with the statistic qtilde (the default), q, ttilde or t.

    "wilks" uses the profile likelihood ratio, and "wald" the estimate and its error. `at` maps
    names or globs to values, which are tested jointly with t, together with `mu` if that is given.

    The POI's "wilks" test uses toys with `toys=N`, and at very low counts unless `asymptotic=True`.
    They take `seed`, `hybrid`, `toy_folder`, `jobs` and `scheduler`.
    """
    options, context = ToyOptions.of(**toys), Context(model, default_inject=0.0)
    return hypotest_in(context, mu=mu, at=at, statistic=statistic, method=method, toys=options)


def hypotest_in(
    context: Context,
    *,
    mu: float | None = None,
    at: Mapping[str, float] | None = None,
    statistic: str | None = None,
    method: str = "wilks",
    toys: ToyOptions = DEFAULT_TOYS,
) -> HypotestResult:
    """`test`, sharing its fits with other questions."""
    statistic = statistic or ("t" if at else "qtilde")
    check_choice("statistic", statistic, wilks.STATISTICS)
    check_choice("method", method, wilks.METHODS)
    tested = _hypothesis(context, mu, at)
    of_poi = list(tested) == [context.model.poi_index]
    if not of_poi:
        toys.refuse("A test with --at")
    elif method == "wald":
        toys.refuse("--method wald")
        warn_of_low_counts(context)
    elif toys.wanted(context):
        found = _with_toys(context, tested[context.model.poi], statistic, toys)
        if found is not None:
            return found
    if of_poi:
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


def _with_toys(
    context: Context, value: float, statistic: str, options: ToyOptions
) -> HypotestResult | None:
    """None if the hypothesis cannot give the data: its p-value is then exactly 0."""
    with open_runner(context, options, f"test of {value!r} with {statistic}") as runner:
        found = toy_test(context, runner, value, statistic)
    if found is None:
        return None
    options.note_switch(context)
    p_value, one_sided = found.p_value, statistic.startswith("q")
    named = {"cls": found.cls, "clsb": p_value if one_sided else None, "clb": found.clb}
    tails = {name: tail for name, tail in {"p_value": p_value, **named}.items() if tail}
    band = found.cls_expected
    bounds = [name for name, tail in tails.items() if tail.is_bound]
    bounds += [f"cls_expected[{i}]" for i, tail in enumerate(band or ()) if tail.is_bound]
    if bounds:
        context.warn(bound_warning(bounds))
    z, z_error = significance(p_value, sides=1 if one_sided else 2)
    hypothesis = {context.model.poi_name: value}
    return HypotestResult(
        hypothesis=hypothesis,
        test_statistic=statistic,
        method="wilks",
        calculator="toys",
        statistic=found.statistic,
        ndof=1,
        p_value=p_value.value,
        log10_p_value=math.log10(p_value.value),
        z=z,
        cls=found.cls and found.cls.value,
        clsb=p_value.value if one_sided else None,
        clb=found.clb and found.clb.value,
        cls_expected=[tail.value for tail in band] if band else None,
        errors={"z": z_error, **{name: tail.error for name, tail in tails.items()}},
        upper_bounds=bounds,
        cls_expected_errors=[tail.error for tail in band] if band else None,
        toys=runner.finish(),
        distributions=found.distributions,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **runner.common({"at": hypothesis, "statistic": statistic, "method": "wilks"}),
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
