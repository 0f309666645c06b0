"""Goodness of fit: the likelihood ratio to the saturated model."""

from dataclasses import dataclass

import numpy as np

from infer.errors import FitError, InputError
from infer.minimize.fitter import Fitter
from infer.model.arrays import Floats, Mask
from infer.model.poisson import NEGLIGIBLE, poisson_terms
from infer.stats.context import Context
from infer.stats.diagnostics.common import Groups, has_free_poi, restricted
from infer.stats.diagnostics.compatibility import (
    Compatibility,
    channel_groups,
    chi_square_tail,
    compatibility,
)
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result
from infer.stats.toys.options import DEFAULT_TOYS, Folder, ToyOptions, ToySummary
from infer.stats.toys.runner import Ensemble, open_runner
from infer.stats.toys.statistic import TOLERANCE
from infer.stats.toys.tails import counted

# The chi-square law is in doubt if more than this share of the bins expects fewer events than this.
_FEW_EVENTS = 3.0
_SHARE_WITH_FEW = 0.2
_HISTOGRAM_BINS = 50


class Share(Record, frozen=True, kw_only=True):
    terms: int
    """Bins, or constraints."""
    statistic: float
    pearson: float


class Pearson(Record, frozen=True, kw_only=True):
    statistic: float
    p_value: float | None
    """From the chi-square law."""


class GofToys(Record, frozen=True, kw_only=True):
    summary: ToySummary
    error: float
    """The p-value's Monte Carlo error."""
    is_upper_bound: bool
    """No toy was as bad as the data, and the p-value is a bound at 95% CL."""
    edges: list[float]
    counts: list[int]


class GofResult(Result, frozen=True, kw_only=True, tag="gof"):
    poi: str | None
    statistic: float
    ndof: int
    p_value: float | None
    """From toys if there are any. By formula, None without a degree of freedom."""
    p_asymptotic: float | None
    toys: GofToys | None
    pearson: Pearson
    channels: dict[str, Share]
    constraints: Share
    """With those of the channels, it adds up to each statistic."""
    compatibility: Compatibility | None
    blind: bool


def gof(
    model: ModelSource,
    *,
    split: Groups | bool = True,
    toys: int | None = None,
    seed: int | None = None,
    toy_folder: Folder | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> GofResult:
    """The saturated-model test, by the chi-square law or with `toys`, and Pearson's beside it.

    The POI is also fitted in each sensitive channel, or in each group of channel globs in `split`,
    to test whether they agree. `split=False` leaves that out.
    """
    options = ToyOptions(toys=toys, seed=seed, folder=toy_folder, jobs=jobs, scheduler=scheduler)
    return gof_in(Context(model, default_inject=1.0), split=split, toys=options)


def gof_in(
    context: Context, *, split: Groups | bool = True, toys: ToyOptions = DEFAULT_TOYS
) -> GofResult:
    """`gof`, sharing its minimum with other questions."""
    model, options = context.model, toys
    if options.toys is None and options.folder is not None:
        raise InputError("A folder for toys needs their number too. Add --toys N.")
    tested = ~model.blinded | model.asimov
    fit = restricted(context, tested, None)
    groups = _groups(context, fit, split)
    fit.best_fit  # noqa: B018 (a failure of this fit is not one of the channels' own)
    agreement = _agreement(context, groups, chosen=bool(split) and split is not True)

    x, statistic = fit.best_fit.x[0], max(float(fit.best_fit.deviance[0]), 0.0)
    deviance, pearson = _terms(fit, x)
    n_bins = model.likelihood.n_bins
    filled = tested & _can_have_events(fit, x)
    ndof = int(filled.sum()) - _determined_factors(fit, filled)

    def share(terms: slice) -> Share:
        own = deviance[terms]
        return Share(
            terms=len(own), statistic=float(own.sum()), pearson=float(pearson[terms].sum())
        )

    def tail(value: float) -> float | None:
        return chi_square_tail(value, ndof) if ndof > 0 else None

    channels = {name: share(b) for name, b in model.channel_bins.items() if tested[b].all()}
    constraints = share(slice(n_bins, None))
    chi_square = sum(part.pearson for part in (*channels.values(), constraints))
    p_value, by_toys = (
        _by_toys(fit, statistic, options) if options.toys else (tail(statistic), None)
    )
    _note(context, model.likelihood.yields(x)[filled], ndof, by_toys is not None)
    recorded = {"split": split, "toys": options.toys}
    return GofResult(
        poi=None if model.poi_index is None else model.parameters.names[model.poi_index],
        statistic=statistic,
        ndof=ndof,
        p_value=p_value,
        p_asymptotic=tail(statistic),
        toys=by_toys,
        pearson=Pearson(statistic=chi_square, p_value=tail(chi_square)),
        channels=channels,
        constraints=constraints,
        compatibility=agreement,
        blind=context.blind,
        **context.common(recorded, seed=options.used_seed if options.toys else None),
    )


def _groups(context: Context, fit: Context, split: Groups | bool) -> dict[str, list[str]]:
    model = context.model
    named = None if isinstance(split, bool) else split
    if split is False:
        return {}
    if has_free_poi(fit.model):
        table = model.parameters
        if table.types[model.poi] == "normfactor" and not table.constrained[model.poi]:
            return channel_groups(model, named)
    if named:
        raise InputError(
            "--split needs a POI that is a free normfactor, and no channel in --blind."
        )
    return {}


def _agreement(
    context: Context, groups: dict[str, list[str]], chosen: bool
) -> Compatibility | None:
    try:
        return compatibility(context, groups, chosen) if groups else None
    except FitError as error:
        context.warn(f"The channels' compatibility is missing. {error}")
        return None


def _terms(fit: Context, x: Floats) -> tuple[Floats, Floats]:
    """The deviance and Pearson's chi-square of each bin, and then of each constraint."""
    likelihood, table, data = fit.model.likelihood, fit.model.parameters, fit.data
    n = likelihood.n_poisson
    mean = np.maximum(likelihood.expected_data(x)[:n], NEGLIGIBLE)
    pulls = ((x[table.gaussian] - data[n:]) / table.sigma[table.gaussian]) ** 2
    deviance = poisson_terms(mean, data[:n], likelihood.exact_softness(data), 0).value
    return np.concatenate([deviance, pulls]), np.concatenate([(data[:n] - mean) ** 2 / mean, pulls])


def _can_have_events(fit: Context, x: Floats) -> Mask:
    """A bin that is always empty cannot disagree, and counting it would flatter the fit."""
    table = fit.model.parameters
    # A free factor that is fitted to zero has not emptied its bins for good.
    switched_on = np.where(table.floating, 1.0, table.nominal)
    return np.asarray(fit.model.likelihood.yields(np.stack([x, switched_on])).max(0) > NEGLIGIBLE)


def _determined_factors(fit: Context, tested: Mask) -> int:
    """Free factors that the data cannot tell apart count as many as they are worth."""
    table, yields = fit.model.parameters, fit.model.likelihood.yields
    x, loose = fit.best_fit.x[0], np.flatnonzero(fit.covariance.undetermined)
    number = int(table.floating.sum()) - len(loose)
    if not loose.size:
        return number
    steps = np.equal.outer(loose, np.arange(len(x))) * fit.fitter.scales.unit.T
    slopes = (yields(x + steps) - yields(x)) / np.sqrt(np.abs(yields(x)) + 1)
    return number + int(np.linalg.matrix_rank(slopes[:, tested], tol=1e-6))


@dataclass(frozen=True)
class _Deviance:
    """The measure of a toy."""

    data: Floats
    observed: float

    def __call__(self, fitter: Fitter, toys: Floats, truth: Floats) -> Floats:
        fits = fitter.fit(toys, truth, guide=fitter.guide(truth), tolerance=TOLERANCE)
        found = np.where(fits.converged, np.maximum(fits.deviance, 0.0), np.nan)
        return np.where((toys == self.data).all(axis=1), self.observed, found)


def _by_toys(fit: Context, statistic: float, options: ToyOptions) -> tuple[float, GofToys]:
    assert options.toys is not None
    ensemble = Ensemble("best fit", "deviance", fit.best_fit.x[0], _Deviance(fit.data, statistic))
    with open_runner(fit, options, "goodness of fit") as runner:
        (values,) = runner.run([ensemble], options.toys)
        summary = runner.finish()
    tail = counted(values[:, 0], statistic)
    good = values[np.isfinite(values)]
    counts, edges = np.histogram(good, _HISTOGRAM_BINS, (0.0, max(good.max(), 1.0)))
    return tail.value, GofToys(
        summary=summary,
        error=tail.error,
        is_upper_bound=tail.is_bound,
        edges=edges.tolist(),
        counts=counts.tolist(),
    )


def _note(context: Context, expected: Floats, ndof: int, with_toys: bool) -> None:
    model, few = context.model, int((expected < _FEW_EVENTS).sum())
    if model.asimov:
        context.warn("Asimov data fit by construction, so the goodness of fit tests nothing.")
    elif context.blind:
        held = f", with {model.poi_name} held at {context.inject:g}" if has_free_poi(model) else ""
        context.warn(f"The goodness of fit is that of the unblinded channels alone{held}.")
    if with_toys:
        return
    if ndof <= 0:
        context.warn(
            "There are as many free factors as bins, so the goodness of fit has no p-value."
        )
    elif few > _SHARE_WITH_FEW * len(expected):
        context.warn(
            f"{few} of {len(expected)} bins expect fewer than {_FEW_EVENTS:g} events, so the "
            "chi-square law for the goodness of fit is approximate. Check it with "
            "`infer gof --toys 2000`."
        )
