"""How far each parameter moves the POI, and what the POI's error is made of."""

from typing import Literal, NamedTuple

import numpy as np

from infer.errors import InputError
from infer.minimize.fitter import Fits
from infer.model.arrays import Floats, Indices, Mask
from infer.stats.context import Context
from infer.stats.diagnostics import breakdown
from infer.stats.diagnostics.common import LARGE_MODEL, Groups, common_with, display_of
from infer.stats.diagnostics.refits import Refitter, improved, until_lowest
from infer.stats.fit import note_status, require_determined_poi
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result, optional
from infer.workspace.display import Display, DisplaySource

Method = Literal["refit", "covariance"]

REFITTED_IN_A_LARGE_MODEL = 200

# The leading parameters, whose refits are also searched for lower minima.
_SEARCHED = 10


class Impact(Record, frozen=True, kw_only=True):
    """The four impacts are shifts of the POI. None where there is no such error or no refit."""

    value: float
    error: float | None
    nominal: float | None
    width: float | None
    """The pre-fit error. Like `nominal`, None for a free factor."""
    postfit_up: float | None
    postfit_down: float | None
    prefit_up: float | None
    prefit_down: float | None
    linear: float | None
    """The covariance with the POI over the error: `postfit_up` for a parabola without bounds."""
    refitted: bool
    """If not, the impacts come from the covariance."""
    clipped: bool
    """Whether a shift stopped at one of the parameter's bounds."""


class ImpactsResult(Result, frozen=True, kw_only=True, tag="impacts"):
    poi: str
    value: float
    error: float | None
    stat_error: float | None
    """The HESSE error with every constrained parameter held at its best fit."""
    syst_error: float | None
    at_bound: bool
    method: Method
    blind: bool
    impacts: dict[str, Impact]
    """Largest first."""
    groups: dict[str, breakdown.GroupError]
    top: int
    """How many parameters the plot shows."""
    labels: dict[str, str]


class _Shifts(NamedTuple):
    """(parameter, 4) arrays hold post-fit up and down, then pre-fit up and down."""

    moves: Floats
    clipped: Mask
    linear: Floats
    refitted: Mask
    unreached: Mask
    """Where a refit failed."""
    impossible: Mask


def impacts(
    model: ModelSource,
    *,
    method: Method = "refit",
    groups: Groups | None = None,
    refits: int | None = None,
    top: int = 20,
    display: DisplaySource = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> ImpactsResult:
    """Rank the parameters by their impact on the POI, and break its error down by `groups`.

    An impact is the POI's shift in a refit with one parameter held at its best fit plus or minus
    its post-fit or pre-fit error. `method="covariance"` takes the likelihood as a parabola instead.
    `refits` refits only that many parameters, the leading ones by the covariance: by default all,
    or 200 in a model of over 1,000.
    """
    return impacts_in(
        Context(model, default_inject=1.0),
        method=method,
        groups=groups,
        refits=refits,
        top=top,
        display=display,
        jobs=jobs,
        scheduler=scheduler,
    )


def impacts_in(
    context: Context,
    *,
    method: Method = "refit",
    groups: Groups | None = None,
    refits: int | None = None,
    top: int = 20,
    display: DisplaySource | Display = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> ImpactsResult:
    """`impacts`, sharing its minimum with other questions."""
    model, table, poi = context.model, context.model.parameters, context.model.poi
    most = _most_refits(len(table), method, refits)
    if top < 1:
        raise InputError(f"The ranking needs at least one row, not {top}.")
    members, looks = breakdown.members(model, groups), display_of(model, display)
    others = np.flatnonzero(~table.fixed & (np.arange(len(table)) != poi))
    shifts = until_lowest(context, lambda: _shifts(context, others, most, jobs, scheduler))
    _note(context, others, shifts, method)

    x, errors = context.best_fit.x[0], context.covariance.errors
    total = optional(errors[poi])
    stat = breakdown.error_holding(context, others[table.constrained[others]])
    rows = {}
    for row in _ranking(context, shifts.moves, shifts.linear):
        index, moves = others[row], [optional(move) for move in shifts.moves[row]]
        rows[table.names[index]] = Impact(
            value=float(x[index]),
            error=optional(errors[index]),
            nominal=float(table.nominal[index]) if table.constrained[index] else None,
            width=optional(table.width[index]),
            postfit_up=moves[0],
            postfit_down=moves[1],
            prefit_up=moves[2],
            prefit_down=moves[3],
            linear=optional(shifts.linear[row]),
            refitted=bool(shifts.refitted[row]),
            clipped=bool(shifts.clipped[row].any()),
        )
    return ImpactsResult(
        poi=model.poi_name,
        value=float(x[poi]),
        error=total,
        stat_error=stat,
        syst_error=breakdown.removed(total, stat),
        at_bound=bool(context.covariance.at_bound[poi]),
        method=method,
        blind=context.blind,
        impacts=rows,
        groups=breakdown.group_errors(context, members, total),
        top=int(top),
        labels=looks.parameters,
        **common_with(context, looks, {"method": method, "groups": groups, "refits": refits}),
    )


def _most_refits(size: int, method: Method, refits: int | None) -> int:
    if method not in ("refit", "covariance"):
        raise InputError(f"The method must be 'refit' or 'covariance', not {method!r}.")
    if refits is None:
        return 0 if method == "covariance" else _default_refits(size)
    if method == "covariance" or refits < 1:
        raise InputError("The number of refits must be at least 1, and needs the method 'refit'.")
    return refits


def _default_refits(size: int) -> int:
    return size if size <= LARGE_MODEL else REFITTED_IN_A_LARGE_MODEL


def _shifts(
    context: Context, others: Indices, most: int, jobs: int, scheduler: str | None
) -> _Shifts | None:
    """None if a refit fell below the best fit, which the context has then replaced."""
    require_determined_poi(context)
    table, poi, x = context.model.parameters, context.model.poi, context.best_fit.x[0]
    error, width = context.covariance.errors[others], table.width[others]
    wanted = x[others, None] + np.column_stack([error, -error, width, -width])
    values = wanted.clip(table.lower[others, None], table.upper[others, None])
    moves, linear = _parabolic(context, others, values - x[others, None])

    refitted = np.zeros(len(others), dtype=bool)
    refitted[_ranking(context, moves, linear)[:most]] = True
    chosen = refitted[:, None] & np.isfinite(values)
    held = np.broadcast_to(others[:, None], values.shape)
    deviance = np.zeros(values.shape)
    if chosen.any():
        refitter = Refitter(context)
        found = refitter.nearest(held[chosen], values[chosen], jobs, scheduler)
        moves[chosen], deviance[chosen], lowest = found.poi - x[poi], found.deviance, found.lowest
        leading = np.zeros(values.shape, dtype=bool)
        leading[_ranking(context, moves, linear)[:_SEARCHED]] = True
        leading &= chosen
        if leading.any() and context.search.suspects.size:
            found = refitter.searched(held[leading], values[leading])
            moves[leading], deviance[leading] = found.poi - x[poi], found.deviance
            lowest = Fits.joined(lowest, found.lowest)
        if improved(context, lowest):
            return None
    clipped = np.isfinite(wanted) & (values != wanted)
    return _Shifts(moves, clipped, linear, refitted, np.isnan(deviance), np.isinf(deviance))


def _parabolic(context: Context, others: Indices, steps: Floats) -> tuple[Floats, Floats]:
    """The POI's moves if the deviance were a parabola, and the impacts without any bound."""
    poi, covariance, best = context.model.poi, context.covariance, context.best_fit
    error = covariance.errors[others]
    linear = covariance.columns(np.array([poi]))[others, 0] / error + 0 * covariance.errors[poi]
    # At a bound the deviance still slopes, and a shift has to overcome that first.
    slope = best.gradient[0, poi] if covariance.at_bound[poi] else 0.0
    pressure = slope * (covariance.errors[poi] ** 2 - linear**2) / 2
    moves = (linear / error)[:, None] * steps - pressure[:, None]
    room = (bound[poi] - best.x[0, poi] for bound in context.fitter.box)
    return moves.clip(*room), linear


def _ranking(context: Context, moves: Floats, linear: Floats) -> Indices:
    """By the larger post-fit impact; with the POI at a bound, by the impact without that bound."""
    sizes = np.abs(np.nan_to_num(moves))
    postfit, prefit = sizes[:, :2].max(axis=1), sizes[:, 2:].max(axis=1)
    keys = [prefit, np.where(np.isnan(moves[:, :2]).all(axis=1), prefit, postfit)]
    if context.covariance.at_bound[context.model.poi]:
        keys.append(np.abs(np.nan_to_num(linear)))
    return np.lexsort(-np.array(keys))


def _note(context: Context, others: Indices, shifts: _Shifts, method: Method) -> None:
    model, covariance = context.model, context.covariance
    note_status(context)
    if covariance.at_bound[model.poi]:
        ranked = (
            "It has no HESSE error there"
            if covariance.held[model.poi]
            else "The ranking and its plot follow the covariance, which ignores the bound"
        )
        context.warn(
            f"{model.poi_name} is at a bound, which no refit can cross, so impacts are one-sided "
            f"or zero. {ranked}. For refits without the bound, use --bounds "
            f"{model.poi_name}=-inf:inf; for the expected ranking, --asimov."
        )
    notes = [
        (shifts.clipped.any(axis=1), "A shift stops at the parameter's bound for {}."),
        (shifts.unreached.any(axis=1), "A refit failed, so an impact is missing, for {}."),
        (
            shifts.impossible.any(axis=1),
            "A shifted value cannot give the data, so an impact is missing, for {}.",
        ),
        (np.isnan(covariance.errors[others]), "Without an error, so without post-fit impacts: {}."),
    ]
    for which, sentence in notes:
        if which.any():
            context.warn(sentence.format(model.parameters.listed(others[which])))
    if method == "refit" and not shifts.refitted.all():
        context.warn(
            f"Only the leading {shifts.refitted.sum()} of {len(others)} parameters were refitted. "
            "The other impacts come from the covariance. Raise --refits to refit more."
        )
