"""Upper limits on the POI."""

import math

import numpy as np

from infer.errors import InputError
from infer.stats import asymptotics
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion, Limits
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result

_CURVE_POINTS = 30


class LimitCurve(Record, frozen=True, kw_only=True):
    """CLs against the POI."""

    values: list[float]
    observed: list[float] | None
    expected: list[list[float]]
    """The band at each value."""


class LimitResult(Result, frozen=True, kw_only=True, tag="limit"):
    poi: str
    method: str
    cl: float
    observed: float | None
    """None when blind, or where no limit exists."""
    expected: list[float | None]
    """From -2 to +2 sigma."""
    blind: bool
    minimizer: str
    curve: LimitCurve


def limit(model: ModelSource, *, cl: float = 0.95) -> LimitResult:
    """The CLs upper limit on the POI and its expected band, from the asymptotic formulae.

    The band comes from the Asimov data of the background-only fit. The cost is about 40 warm-started
    fits, and no range or starting value is needed.
    """
    if not 0 < cl < 1:
        raise InputError(f"The confidence level must lie between 0 and 1, such as 0.95, not {cl}.")
    context = Context(model, default_inject=0.0)
    exclusion = Exclusion(context)
    limits = exclusion.limits(cl, observed=not context.blind)
    context.note_poi(limits.observed, *limits.expected)
    _note_missing(context, limits, cl)
    return LimitResult(
        poi=context.model.poi_name,
        method="cls",
        cl=cl,
        observed=limits.observed,
        expected=limits.expected,
        blind=context.blind,
        minimizer=context.fitter.minimizer,
        curve=_curve(exclusion, limits),
        **context.common({"cl": cl}),
    )


def _note_missing(context: Context, limits: Limits, cl: float) -> None:
    missing = [
        f"expected {n:+d} sigma" if n else "median expected"
        for n, value in zip(asymptotics.BAND_SIGMAS, limits.expected, strict=True)
        if value is None
    ]
    if limits.observed is None and not context.blind:
        missing.insert(0, "observed")
    if missing:
        model = context.model
        reach = (
            f"up to the bound on {model.poi_name}"
            if math.isfinite(model.parameters.upper[model.poi])
            else f"however large {model.poi_name} is, since the model can absorb the signal"
        )
        context.warn(f"No limit exists ({', '.join(missing)}): CLs stays above {1 - cl:g} {reach}.")


def _curve(exclusion: Exclusion, limits: Limits) -> LimitCurve:
    floor, profile = exclusion.floor, exclusion.asimov
    found = [value for value in (limits.observed, *limits.expected) if value is not None]
    end = floor + (1.15 * (max(found) - floor) if found else 0.0)
    if None in limits.expected:
        end = max(end, floor + 20 * profile.scale)
    values = np.linspace(floor, min(end, profile.box.upper[profile.index]), _CURVE_POINTS + 1)
    blind = exclusion.context.blind
    q, q_asimov = exclusion.statistics(values[:0] if blind else values, values)
    pairs = zip(q.value.tolist(), q_asimov.value.tolist(), strict=False)
    return LimitCurve(
        values=values.tolist(),
        observed=None if blind else [math.exp(asymptotics.log_cls(*pair)) for pair in pairs],
        expected=[asymptotics.expected_cls(value) for value in q_asimov.value.tolist()],
    )
