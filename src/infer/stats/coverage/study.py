"""The coverage study: toys at several true values, and every method applied to each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.choices import check_choice, check_cl
from infer.stats.context import Context
from infer.stats.coverage.estimator import PULL_EDGES, Estimator, summarise
from infer.stats.coverage.rules import INTERVALS, LIMITS, TOY_METHODS, Rule, outcomes
from infer.stats.load import ModelSource
from infer.stats.low_counts import effective_background, wants_toys
from infer.stats.result import Record, Result
from infer.stats.toys.belt import BEYOND, physical_box
from infer.stats.toys.observed import Observed
from infer.stats.toys.options import ToyKeywords, ToyOptions, ToySummary
from infer.stats.toys.runner import Ensemble, chunk_size, open_runner

METHODS = (*INTERVALS, *LIMITS)
LEAST_TOYS = 10
MOST_POINTS = 1000

# By the dearest calculator: the default effort, the least number of toys, and the part of a chunk.
_BUDGETS = {"asymptotic": (4e4, 500, 1), "toys": (2e3, 200, 32), "sampling": (400, 100, 1024)}
_INNER_EFFORT = 2e3
_UNDERCOVERAGE_SIGMAS = 3.5


class MethodCoverage(Record, frozen=True, kw_only=True):
    method: str
    calculator: str
    cl: float
    inner_toys: int | None
    """The method's own toys for each hypothesis, on every toy."""
    coverage: list[float]
    """At each true value."""
    errors: list[float]


class CoverageResult(Result, frozen=True, kw_only=True, tag="coverage"):
    poi: str
    values: list[float]
    methods: list[MethodCoverage]
    estimator: list[Estimator]
    """At each true value."""
    pull_edges: list[float]
    toys: ToySummary
    blind: bool
    minimizer: str


def coverage(
    model: ModelSource,
    *,
    method: str | Sequence[str] = "profile",
    cl: float | None = None,
    mu: float | Sequence[float] = (),
    range: tuple[float, float] | None = None,
    points: int | None = None,
    inner_toys: int | None = None,
    **toys: Unpack[ToyKeywords],
) -> CoverageResult:
    """The coverage of some methods, and the estimator's bias, variance and pulls, from toys.

    The true values are `mu`, or `points` of them over `range`: by default 9, over about five
    standard deviations. `toys` frequentist toys are made at each, and all methods share them.
    A method works as its own function does, with `inner_toys` as its `toys`, and with `asymptotic`
    and `hybrid`. `cl` is by default 0.6827 for an interval and 0.95 for a limit.
    """
    asymptotic, hybrid = toys.pop("asymptotic", False), toys.pop("hybrid", False)
    outer = ToyOptions.of(**toys)
    if outer.toys is not None and outer.toys < LEAST_TOYS:
        raise InputError(f"A coverage study needs --toys {LEAST_TOYS} or more, not {outer.toys}.")
    context = Context(model, default_inject=1.0)
    names = list(dict.fromkeys([method] if isinstance(method, str) else method)) or ["profile"]
    inner = _inner_options(
        names, replace(outer, toys=None, folder=None), inner_toys, asymptotic, hybrid
    )
    rules = [_rule(context, name, cl, inner) for name in names]
    observed = Observed(context, context.fitter.box)
    values = _true_values(observed, rules, np.atleast_1d(mu).tolist(), range, points)
    truths = [observed.background(value).truth for value in values]

    effort, least, part = min(_BUDGETS[rule.calculator] for rule in rules)
    described = ", ".join(
        f"{r.method} at {r.cl:g}"
        + f" with {r.inner_toys} {'hybrid ' * r.hybrid}toys" * bool(r.inner_toys)
        for r in rules
    )
    measure = partial(outcomes, rules)
    ensembles = [
        Ensemble(f"true POI = {v!r}", "", x, measure) for v, x in zip(values, truths, strict=True)
    ]
    estimators, shares = [], []
    with open_runner(context, outer, f"coverage of {described}") as runner:
        number = outer.number(context.model, effort, least)
        chunk = max(chunk_size(context.model) // part, 4)
        for made, truth in zip(runner.run(ensembles, number, chunk=chunk), truths, strict=True):
            good = made[~np.isnan(made[:, 0])]
            estimators.append(summarise(context.fitter, truth, good[:, 0], good[:, 1]))
            shares.append(_shares(good[:, 2:], number))
    methods = [
        MethodCoverage(
            method=rule.method,
            calculator=rule.calculator,
            cl=rule.cl,
            inner_toys=rule.inner_toys,
            coverage=covered,
            errors=errors,
        )
        for rule, (covered, errors) in zip(rules, np.transpose(shares).tolist(), strict=True)
    ]
    for found in methods:
        _note_undercoverage(context, found, values, number)
    recorded = {"method": names, "cl": cl, "mu": values, "inner_toys": inner_toys}
    recorded |= {"asymptotic": asymptotic, "hybrid": hybrid, "toys": number}
    return CoverageResult(
        poi=context.model.poi_name,
        values=values,
        methods=methods,
        estimator=estimators,
        pull_edges=PULL_EDGES.tolist(),
        toys=runner.finish(),
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **context.common(recorded, seed=outer.used_seed),
    )


def _inner_options(
    names: list[str], base: ToyOptions, toys: int | None, asymptotic: bool, hybrid: bool
) -> ToyOptions:
    for name in names:
        check_choice("method", name, METHODS)
    given = " and ".join(["--inner-toys"] * (toys is not None) + ["--hybrid"] * hybrid)
    if given and asymptotic:
        raise InputError(f"With --asymptotic a method makes no toys of its own. Leave out {given}.")
    if given and not set(names) & set(TOY_METHODS):
        raise InputError(
            f"Only {', '.join(TOY_METHODS)} make toys of their own. Leave out {given}."
        )
    return replace(base, toys=toys, asymptotic=asymptotic, hybrid=hybrid)


def _rule(context: Context, method: str, cl: float | None, inner: ToyOptions) -> Rule:
    cl = (0.95 if method in LIMITS else ONE_SIGMA_CL) if cl is None else check_cl(cl)
    if method in ("profile", "wald"):
        box = context.fitter.box
    else:
        box = physical_box(context) if method == "feldman-cousins" else context.positive_box
    by_default = method == "feldman-cousins" or wants_toys(effective_background(context.model))
    toys = None
    if method in TOY_METHODS and not inner.asymptotic and (by_default or inner.asking):
        toys = inner.number_for(cl, context.model, _INNER_EFFORT, BEYOND, "--inner-toys")
    return Rule(method, cl, box, toys, inner.hybrid, inner.used_seed)


def _true_values(
    observed: Observed,
    rules: list[Rule],
    given: list[float],
    span: tuple[float, float] | None,
    points: int | None,
) -> list[float]:
    context, profile, poi = observed.context, observed.profile, observed.poi
    floor = max(float(box.lower[poi]) for box in (observed.box, *(rule.box for rule in rules)))
    ceiling = float(observed.box.upper[poi])
    if given and (span or points):
        raise InputError("Give the true values with --mu, or with --range and --points, not both.")
    points = 9 if points is None else points
    if not 2 <= points <= MOST_POINTS:
        raise InputError(f"--points must lie from 2 to {MOST_POINTS}, not {points}.")
    if span is None:
        unit = 10.0 ** math.floor(math.log10(profile.scale))
        lowest = max(floor, float(physical_box(context).lower[poi]))
        start = 0.0 if lowest == 0 else max(lowest, profile.estimate - 3 * profile.scale)
        end = max(start + 5 * profile.scale, profile.estimate + 2 * profile.scale)
        span = max(unit * round(start / unit), lowest), min(unit * math.ceil(end / unit), ceiling)
    for value in given or span:
        if not (math.isfinite(value) and floor <= value <= ceiling):
            raise InputError(
                f"A true value of {context.model.poi_name} must lie from {floor:g} to {ceiling:g} "
                f"here, not at {value:g}."
            )
    return sorted({float(f"{value:.12g}") + 0.0 for value in given or np.linspace(*span, points)})


def _shares(covered: Floats, toys: int) -> Floats:
    """(coverage and its error, method). Toys that failed add to the error."""
    n, share = len(covered), covered.mean(axis=0)
    return np.array([share, np.sqrt(np.maximum(share * (1 - share), 1 / n) / n) + 1 - n / toys])


def _note_undercoverage(
    context: Context, found: MethodCoverage, values: list[float], toys: int
) -> None:
    worst = int(np.argmin(found.coverage))
    noise = max(found.errors[worst], math.sqrt(found.cl * (1 - found.cl) / toys))
    if found.coverage[worst] < found.cl - _UNDERCOVERAGE_SIGMAS * noise:
        context.warn(
            f"The method {found.method} undercovers: at {context.model.poi_name} = "
            f"{values[worst]:g} it holds the true value in {found.coverage[worst]:.1%} of the "
            f"toys, not {found.cl:.1%}."
        )
