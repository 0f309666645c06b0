"""The expected limit and significance against the luminosity."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from infer import progress
from infer.errors import InputError
from infer.model.arrays import Floats, Indices
from infer.stats import low_counts
from infer.stats.choices import check_cl
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion
from infer.stats.load import ModelSource, as_model
from infer.stats.result import Record, Result, optional
from infer.stats.roots import rising_roots
from infer.stats.scenario import Scenario
from infer.stats.wilks import check_discovery, discovery

DEFAULT_FACTORS = (0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0)
GOALS = (3.0, 5.0)
MOST_FACTOR = 1e6
"""Of the luminosities asked for, upwards and downwards."""
REACH = 1e4
"""How many times the present luminosity a goal is sought up to."""
MOST_POINTS = 200


class Projection(Record, frozen=True, kw_only=True):
    luminosity: float
    expected: list[float | None]
    """The band of the CLs limit; None where no limit exists."""
    z_expected: float | None


class Need(Record, frozen=True, kw_only=True):
    z: float
    luminosity: float | None
    """None if `reach` does not give this significance."""


class ProjectResult(Result, frozen=True, kw_only=True, tag="project"):
    poi: str
    cl: float
    signal: float
    """The POI behind the significances."""
    luminosity: float | None
    """That of the workspace. Without it, the luminosities here are multiples of it."""
    systematics: str
    mc_stat: str
    points: list[Projection]
    needed: list[Need]
    reach: float
    blind: bool
    minimizer: str


def project(
    model: ModelSource,
    *,
    luminosity: float | None = None,
    to: float | Sequence[float] = (),
    systematics: str = "constant",
    mc_stat: str | None = None,
    scale: Mapping[str, float] | None = None,
    cl: float = 0.95,
) -> ProjectResult:
    """The expected limit and significance at the luminosities `to`, and those for 3 and 5 sigma.

    They are in the unit of `luminosity`, the workspace's own, or else multiples of it. The relative
    `systematics` stay "constant", fall as one over the "sqrt" of the luminosity, or are "none". The
    per-bin ones follow `mc_stat`, by default the same. `scale` maps globs to further factors.
    """
    cl, present = check_cl(cl), 1.0 if luminosity is None else float(luminosity)
    luminosities = _luminosities(present, to)
    scenario = Scenario(systematics, mc_stat or systematics, dict(scale or {}))
    model = as_model(model)
    context = Context(model, default_inject=1.0)
    _check_signal(context)
    # Blinded channels must hold no signal for the limit's background-only fit.
    quiet = Context(replace(model, inject=None), default_inject=0.0) if context.blind else context
    background, with_signal = quiet.truth(0.0), context.truth(context.inject)

    @cache
    def significance(factor: float) -> float:
        return discovery(scenario.context(model, with_signal, factor), expected=False).z

    points = []
    with progress.task("Luminosities", len(luminosities) + 1) as advance:
        for value in luminosities:
            factor = value / present
            limits = Exclusion(scenario.context(model, background, factor)).limits(cl)
            z = optional(significance(factor))
            points.append(Projection(luminosity=value, expected=limits.expected, z_expected=z))
            advance(1)
        factors = _needed(significance, [value / present for value in luminosities])
        advance(1)

    _note(context, points, luminosities[0] / present)
    options = {"luminosity": luminosity, "to": luminosities, "cl": cl, **vars(scenario)}
    return ProjectResult(
        poi=model.poi_name,
        cl=cl,
        signal=float(context.inject),
        luminosity=None if luminosity is None else present,
        systematics=scenario.systematics,
        mc_stat=scenario.mc_stat,
        points=points,
        needed=[
            Need(z=z, luminosity=optional(present * factor))
            for z, factor in zip(GOALS, factors, strict=True)
        ],
        reach=present * REACH,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        **context.common(options),
    )


def _luminosities(present: float, to: float | Sequence[float]) -> list[float]:
    if not 0 < present < math.inf:
        raise InputError(f"--luminosity must be a positive number, not {present:g}.")
    values = sorted({*map(float, np.ravel(to))}) or [present * k for k in DEFAULT_FACTORS]
    if len(values) > MOST_POINTS:
        raise InputError(f"A projection takes up to {MOST_POINTS} luminosities, not {len(values)}.")
    for value in values:
        if not 1 / MOST_FACTOR <= value / present <= MOST_FACTOR:
            raise InputError(
                f"--to {value:g} must lie within a factor of {MOST_FACTOR:,.0f} of the workspace's "
                f"luminosity, {present:g}, which --luminosity gives."
            )
    return values


def _check_signal(context: Context) -> None:
    check_discovery(context)
    highest = context.positive_box.upper[context.model.poi]
    if not 0 < context.inject <= highest:
        raise InputError(
            f"A projection needs a signal above 0 and within the bounds, not "
            f"{context.model.poi_name} = {context.inject:g}. Choose one with --inject."
        )


def _needed(significance: Callable[[float], float], factors: list[float]) -> Floats:
    """The factors that give each goal, sought in their square root, which Z is nearly linear in."""
    known = {0.0: 0.0} | {math.sqrt(factor): significance(factor) for factor in factors}
    if not 0 < max(known.values()) < math.inf:
        return np.full(len(GOALS), np.nan)
    goals = np.array(GOALS)

    def ceiling() -> float:
        """Z squared is a minimum over lines in the luminosity, so it stays under its secants."""
        (k1, q1), (k2, q2) = np.square(sorted(known.items())[-2:])
        return math.sqrt(q2 + max(q2 - q1, 0) * max(REACH - k2, 0) / (k2 - k1))

    def excess(which: Indices, roots: Floats) -> tuple[Floats, Floats]:
        values, slopes = [], []
        for root, goal in zip(roots.tolist(), goals[which], strict=True):
            if (most := ceiling()) < goal:
                values.append(most)
                slopes.append(0.0)
                continue
            near = min(known.keys() - {root}, key=lambda other: abs(other - root))
            known[root] = significance(root**2)
            values.append(known[root])
            slopes.append((known[root] - known[near]) / (root - near))
        return np.array(values) - goals[which], np.array(slopes)

    roots, z = np.array(sorted(known.items())).T
    guess = np.where(goals < z[-1], np.interp(goals, z, roots), roots[-1] * goals / z[-1])
    return rising_roots(excess, guess, math.sqrt(REACH)) ** 2


def _note(context: Context, points: list[Projection], least_factor: float) -> None:
    context.note_poi(*(value for point in points for value in point.expected))
    if missing := [f"{point.luminosity:g}" for point in points if None in point.expected]:
        context.warn(
            f"Some expected limits do not exist at the luminosities {', '.join(missing)}: CLs "
            "stays above its level for every allowed signal."
        )
    if any(point.z_expected is None for point in points):
        context.warn("A bin with signal has no background, so the significance is infinite.")
    effective = least_factor * low_counts.effective_background(context.model)
    if low_counts.formulae_warning(effective):
        context.warn(
            f"The effective background is only {effective:.3g} events at the luminosity "
            f"{points[0].luminosity:g}, where the asymptotic formulae may be optimistic. Check "
            "with toys: infer limit --toys N."
        )
