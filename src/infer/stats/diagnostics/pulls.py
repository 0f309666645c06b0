"""What the fit did to each parameter, and which parameters move together."""

import numpy as np

from infer.errors import InputError
from infer.stats.context import Context
from infer.stats.diagnostics.common import common_with, display_of
from infer.stats.fit import Correlation, correlation, note_status
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result, optional
from infer.workspace.display import Display, DisplaySource

STRONG_PULL = 1.0
STRONG_CONSTRAINT = 0.7
CORRELATION_THRESHOLD = 0.2


class FreeFactor(Record, frozen=True, kw_only=True):
    value: float
    error: float | None
    at_bound: bool
    per_bin: bool


class Pull(FreeFactor, frozen=True, kw_only=True):
    nominal: float
    width: float
    pull: float
    """(value - nominal) / width"""
    constraint: float | None
    """error / width"""
    pulled: bool
    constrained: bool
    """Whether the pull, or the constraint, is a strong one."""


class PullsResult(Result, frozen=True, kw_only=True, tag="pulls"):
    poi: str | None
    blind: bool
    pulls: dict[str, Pull]
    factors: dict[str, FreeFactor]
    """The parameters without a constraint, the POI first."""
    strong_pull: float
    strong_constraint: float
    correlation: Correlation
    correlated: list[str]
    """The POI, then the parameters with a correlation beyond `threshold`, the strongest first."""
    threshold: float
    labels: dict[str, str]


def pulls(
    model: ModelSource,
    *,
    strong_pull: float = STRONG_PULL,
    strong_constraint: float = STRONG_CONSTRAINT,
    threshold: float = CORRELATION_THRESHOLD,
    per_bin: bool = False,
    display: DisplaySource = None,
) -> PullsResult:
    """Each parameter's pull and constraint, in units of its pre-fit width, and the correlations.

    A pull beyond `strong_pull` and a constraint below `strong_constraint` are flagged. The map
    has the parameters with a correlation beyond `threshold`; per-bin ones only with `per_bin`.
    """
    return pulls_in(
        Context(model, default_inject=1.0),
        strong_pull=strong_pull,
        strong_constraint=strong_constraint,
        threshold=threshold,
        per_bin=per_bin,
        display=display,
    )


def pulls_in(
    context: Context,
    *,
    strong_pull: float = STRONG_PULL,
    strong_constraint: float = STRONG_CONSTRAINT,
    threshold: float = CORRELATION_THRESHOLD,
    per_bin: bool = False,
    display: DisplaySource | Display = None,
) -> PullsResult:
    """`pulls`, sharing its minimum with other questions."""
    if not 0 <= strong_pull < np.inf:
        raise InputError(f"A strong pull must be a finite number from 0, not {strong_pull}.")
    for what, value in (("A strong constraint", strong_constraint), ("The threshold", threshold)):
        if not 0 <= value <= 1:
            raise InputError(f"{what} must lie between 0 and 1, not {value}.")
    model, table = context.model, context.model.parameters
    looks = display_of(model, display)
    x, covariance = context.best_fit.x[0], context.covariance
    note_status(context)
    pull, constraint = (x - table.nominal) / table.width, covariance.errors / table.width
    order = np.array(sorted(np.flatnonzero(~table.fixed), key=lambda i: i != model.poi_index), int)
    constrained, factors = {}, {}
    for i in order.tolist():
        factor = FreeFactor(
            value=float(x[i]),
            error=optional(covariance.errors[i]),
            at_bound=bool(covariance.at_bound[i]),
            per_bin=bool(table.per_bin[i]),
        )
        if not table.constrained[i]:
            factors[table.names[i]] = factor
            continue
        constrained[table.names[i]] = Pull(
            **{name: getattr(factor, name) for name in factor.__struct_fields__},
            nominal=float(table.nominal[i]),
            width=float(table.width[i]),
            pull=float(pull[i]),
            constraint=optional(constraint[i]),
            pulled=bool(abs(pull[i]) > strong_pull),
            constrained=bool(constraint[i] < strong_constraint),
        )

    poi = None if model.poi_index is None else table.names[model.poi_index]
    correlations = correlation(context, order)
    hidden = set() if per_bin else {table.names[i] for i in np.flatnonzero(table.per_bin)} - {poi}
    options = {
        "strong_pull": strong_pull,
        "strong_constraint": strong_constraint,
        "threshold": threshold,
        "per_bin": per_bin,
    }
    return PullsResult(
        poi=poi,
        blind=context.blind,
        pulls=constrained,
        factors=factors,
        strong_pull=float(strong_pull),
        strong_constraint=float(strong_constraint),
        correlation=correlations,
        correlated=correlated(correlations, poi, threshold, hidden),
        threshold=float(threshold),
        labels=looks.parameters,
        **common_with(context, looks, options),
    )


def correlated(
    correlations: Correlation, poi: str | None, threshold: float, hidden: set[str]
) -> list[str]:
    """The POI, then the parameters with a correlation beyond `threshold`, the strongest first."""
    names = correlations.names
    kept = [i for i, name in enumerate(names) if name not in hidden]
    sizes = np.abs(np.reshape(correlations.matrix, (len(names), len(names)))[np.ix_(kept, kept)])
    np.fill_diagonal(sizes, 0.0)
    strongest = {names[i]: size for i, size in zip(kept, sizes.max(axis=1, initial=0), strict=True)}
    chosen = [name for name, size in strongest.items() if size >= threshold or name == poi]
    return sorted(chosen, key=lambda name: (name != poi, -strongest[name]))
