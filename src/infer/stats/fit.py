"""The maximum-likelihood fit, with its errors."""

import math
from collections.abc import Sequence

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.minimize import minuit
from infer.model.arrays import Floats, Indices
from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.profile import Profile
from infer.stats.result import Record, Result, optional

# Beyond this many parameters, the stored matrix leaves out the per-bin ones.
LARGEST_CORRELATION = 1000

# How far MIGRAD may go below the minimum that it is given, and MINOS miss a rise of 1.
_AGREEMENT = 1e-3


class FittedParameter(Record, frozen=True, kw_only=True):
    value: float
    error: float | None
    """From HESSE. None for a parameter that is fixed or that the data do not determine."""
    minos: tuple[float | None, float | None] | None
    """Signed shifts, which stop at a bound. None on a side where the profile never rises by 1."""
    at_bound: bool
    fixed: bool
    without_effect: bool
    per_bin: bool


class Correlation(Record, frozen=True, kw_only=True):
    names: list[str]
    matrix: list[list[float]]


class FitResult(Result, frozen=True, kw_only=True, tag="fit"):
    poi: str | None
    twice_nll: float
    """-2 ln L at the minimum, with all constants."""
    converged: bool
    """Always true: a fit that fails raises a FitError."""
    minimizer: str
    """What ran: newton+minuit, newton or minuit."""
    edm: float | None
    """MIGRAD's estimate of the distance to the minimum."""
    blind: bool
    parameters: dict[str, FittedParameter]
    """The POI, then the other free factors, then the constrained parameters."""
    correlation: Correlation


def fit(model: ModelSource, *, minos: Sequence[str] | None = None) -> FitResult:
    """Fit all parameters, with HESSE errors, and MINOS errors on the POI or on the `minos` globs.

    Newton's method finds the minimum and looks for lower ones. MIGRAD then confirms it, unless the
    model is too large for MINUIT or was loaded with `minimizer="newton"`.
    """
    return fit_in(Context(model, default_inject=1.0), minos=minos)


def fit_in(context: Context, *, minos: Sequence[str] | None = None) -> FitResult:
    """`fit`, sharing its minimum with other questions."""
    model, table = context.model, context.model.parameters
    poi = [] if model.poi_index is None else [model.poi_index]
    globs = [minos] if isinstance(minos, str) else minos
    wanted = (
        poi if globs is None else sorted({*poi, *(i for g in globs for i in table.matching(g))})
    )
    with_minuit = model.minimizer == "minuit" or (
        model.minimizer is None and len(table) <= minuit.LARGEST_FOR_MINUIT
    )
    while (shifts := _minos_errors(context, wanted, with_minuit)) is None:
        pass

    x, covariance = context.best_fit.x[0], context.covariance
    errors, matrix, edm = covariance.errors.copy(), None, None
    measured = np.flatnonzero(np.isfinite(errors))
    # MINUIT has no way to rest on the wall at zero yield, or in a flat valley.
    regular = (model.likelihood.yields(x) >= 0).all() and not covariance.undetermined.any()
    ran: str = context.fitter.minimizer
    if with_minuit and regular and measured.size:
        verdict = minuit.confirm(model.likelihood, x, context.data, errors, covariance.at_bound)
        if verdict.deviance < context.best_fit.deviance[0] - _AGREEMENT:
            lower = context.minimum(None, "The fit", verdict.x)
            if context.settle(lower):
                return fit_in(context, minos=minos)
        elif verdict.valid and verdict.covariance is not None:
            matrix = np.zeros((len(x), len(x)))
            matrix[np.ix_(measured, measured)] = verdict.covariance
            errors[measured] = np.sqrt(verdict.covariance.diagonal())
            ran, edm = ("newton+minuit" if ran == "newton" else ran), verdict.edm

    note_status(context)
    order = sorted(range(len(x)), key=lambda i: (i not in poi, bool(table.constrained[i])))
    without_effect = model.likelihood.without_effect
    return FitResult(
        poi=table.names[poi[0]] if poi else None,
        twice_nll=float(context.best_fit.deviance[0]) + model.likelihood.constant(context.data),
        converged=True,
        minimizer=ran,
        edm=edm,
        blind=context.blind,
        parameters={
            table.names[i]: FittedParameter(
                value=float(x[i]),
                error=optional(errors[i]),
                minos=shifts.get(i),
                at_bound=bool(covariance.at_bound[i]),
                fixed=bool(table.fixed[i]),
                without_effect=bool(without_effect[i]),
                per_bin=bool(table.per_bin[i]),
            )
            for i in order
        },
        correlation=correlation(context, np.array(order), matrix),
        **context.common({"minos": globs}, libraries=("iminuit",) if edm is not None else ()),
    )


def correlation(context: Context, which: Indices, matrix: Floats | None = None) -> Correlation:
    """Among those of `which` that have errors, from the fit's covariance or from `matrix`."""
    table = context.model.parameters
    which = which[np.isfinite(context.covariance.errors[which])]
    if len(which) > LARGEST_CORRELATION:
        which = which[~table.per_bin[which] | (which == context.model.poi_index)]
    part = context.covariance.among(which) if matrix is None else matrix[np.ix_(which, which)]
    errors = np.sqrt(part.diagonal())
    values = part / np.outer(errors, errors)
    values = ((values + values.T) / 2).clip(-1, 1)
    np.fill_diagonal(values, 1.0)
    return Correlation(names=[table.names[i] for i in which], matrix=values.tolist())


def _minos_errors(
    context: Context, wanted: list[int], with_minuit: bool
) -> dict[int, tuple[float | None, float | None]] | None:
    """None if they turned up a lower minimum, which the context then has."""
    covariance = context.covariance
    require_determined_poi(context)
    wanted = [i for i in wanted if not covariance.fixed[i] and not covariance.undetermined[i]]
    shifts = {}
    with progress.task("MINOS", len(wanted)) as advance:
        for index in wanted:
            profile = context.profile(index)
            error = float(covariance.errors[index])
            usable = with_minuit and math.isfinite(error) and not covariance.at_bound[index]
            ends = _by_minos(profile, error) if usable else np.full(2, np.nan)
            missing = np.flatnonzero(np.isnan(ends))
            ends[missing] = profile.crossings(np.ones(len(missing)), 2.0 * missing - 1)
            if context.settle(profile.best):
                return None
            bounds = [profile.box.lower[index], profile.box.upper[index]]
            down, up = np.where(np.isnan(ends), bounds, ends) - profile.estimate
            shifts[index] = optional(down), optional(up)
            advance(1)
    return shifts


def _by_minos(profile: Profile, error: float) -> Floats:
    """MINOS's ends, where a search for lower minima there bears them out."""

    def height(value: float) -> tuple[float, float]:
        found = profile.heights(profile.at(np.array([value])))
        return float(found.value[0]), float(found.slope[0])

    bounds = profile.box.lower[profile.index], profile.box.upper[profile.index]
    ends = minuit.minos(height, profile.estimate, error, bounds)
    found = np.flatnonzero(np.isfinite(ends))
    heights = profile.heights(profile.at(ends[found], thorough=True))
    ends[found[~(np.abs(heights.value - 1) < _AGREEMENT)]] = np.nan
    return ends


def require_determined_poi(context: Context) -> None:
    covariance = context.covariance
    if context.model.poi_index is not None and covariance.undetermined[context.model.poi_index]:
        table = context.model.parameters
        raise FitError(
            f"The data do not determine the POI {context.model.poi_name}: the likelihood is flat "
            f"along {table.listed(np.flatnonzero(covariance.undetermined))}. Check that it scales "
            "a sample with events, and hold any other of these with --fix."
        )


def note_status(context: Context) -> None:
    """Warn of parameters at a bound, without effect or undetermined."""
    table, covariance = context.model.parameters, context.covariance
    without_effect = context.model.likelihood.without_effect
    notes = [
        (covariance.at_bound, "At a bound, where the symmetric error is only a guide: {}."),
        (without_effect, "Without effect on any yield: {}."),
        (
            covariance.undetermined & ~without_effect,
            "The data do not determine {}, so these values are arbitrary and have no errors.",
        ),
    ]
    for which, sentence in notes:
        if which.any():
            context.warn(sentence.format(table.listed(np.flatnonzero(which))))
