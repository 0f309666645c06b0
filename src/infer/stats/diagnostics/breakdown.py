"""The POI's error, split by groups of parameters."""

import math

import numpy as np

from infer.errors import FitError, InputError
from infer.minimize.box import Box
from infer.model.arrays import Indices
from infer.model.model import Model
from infer.stats.context import Context
from infer.stats.covariance import Covariance
from infer.stats.diagnostics.common import Groups, globs_of
from infer.stats.result import Record

UNGROUPED = "Other systematics"


class GroupError(Record, frozen=True, kw_only=True):
    error: float | None
    """What holding the group takes from the POI's error, in quadrature."""
    remaining: float | None
    """The POI's error with the group held at its best fit."""
    parameters: list[str]


def members(model: Model, groups: Groups | None) -> dict[str, Indices]:
    """The user's groups, or else the workspace's, or else one for each kind of parameter."""
    table = model.parameters
    varies = ~table.fixed & (np.arange(len(table)) != model.poi)
    if groups:
        found = {}
        for name, patterns in groups.items():
            which = np.array(
                sorted({i for p in globs_of(patterns) for i in table.matching(p)}), int
            )
            found[name] = which[varies[which]]
            if not found[name].size:
                raise InputError(f"The group {name!r} has no free parameter other than the POI.")
    elif carried := model.analysis.workspace.groups:
        found = {
            name: np.flatnonzero(np.isin(table.modifiers, modifiers) & varies)
            for name, modifiers in carried.items()
        }
    else:
        found = {
            "Systematics": np.flatnonzero(varies & table.constrained & ~table.per_bin),
            "Per-bin uncertainties": np.flatnonzero(varies & table.constrained & table.per_bin),
            "Free factors": np.flatnonzero(varies & ~table.constrained),
        }
    rest = varies & table.constrained
    for which in found.values():
        rest[which] = False
    found.setdefault(UNGROUPED, np.flatnonzero(rest))
    return {name: which for name, which in found.items() if which.size}


def error_holding(context: Context, held: Indices) -> float | None:
    """The POI's HESSE error with some parameters held at their best fit."""
    poi, x = context.model.poi, context.best_fit.x[0]
    if context.covariance.held[poi]:
        return None
    # What the free fit's covariance holds at a bound must not come loose here.
    still = context.covariance.held.copy()
    still[held] = True
    box = Box(*(np.where(still, x, bound) for bound in context.fitter.box))
    try:
        covariance = Covariance(context.fitter, x, context.data, box)
    except FitError:
        return None
    return None if covariance.held[poi] else math.sqrt(covariance.columns(np.array([poi]))[poi, 0])


def removed(total: float | None, remaining: float | None) -> float | None:
    """The difference in quadrature."""
    if total is None or remaining is None:
        return None
    return math.sqrt(max(total**2 - remaining**2, 0.0))


def group_errors(
    context: Context, groups: dict[str, Indices], total: float | None
) -> dict[str, GroupError]:
    """Largest first."""
    names = context.model.parameters.names
    found = {}
    for name, which in groups.items():
        remaining = error_holding(context, which)
        found[name] = GroupError(
            error=removed(total, remaining),
            remaining=remaining,
            parameters=[names[i] for i in which],
        )
    return dict(sorted(found.items(), key=lambda item: -(item[1].error or 0.0)))
