"""The posterior of the POI, and the limits and intervals that it gives."""

import math
from typing import Any

import msgspec
import numpy as np

from infer.errors import FitError
from infer.stats.asymptotics import BAND_SIGMAS, ONE_SIGMA_CL
from infer.stats.bayes.chains import split_r_hat
from infer.stats.bayes.marginal import DEFAULT_PRECISION, Marginal, Sampler, check_level
from infer.stats.bayes.priors import PRIORS, Prior, choose_prior
from infer.stats.bayes.sampling import Diagnostics
from infer.stats.bayes.summary import Density, Estimates
from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result

LIMIT_CL = 0.95
# The band and the other priors are cross-checks, and get this much more Monte Carlo error.
LEEWAY = 2.0
BAND_LEEWAY = 3.0


class BayesResult(Result, frozen=True, kw_only=True):
    """What every Bayesian result says of the POI."""

    poi: str
    method: str = "bayes"
    prior: Prior
    cl: float
    """Of the intervals."""
    limit_cl: float
    blind: bool
    mode: float
    mean: float
    sd: float
    median: float
    upper_limit: float
    central: tuple[float, float]
    shortest: tuple[float, float]
    errors: Estimates
    """The Monte Carlo error of each of the above."""
    curve: Density
    diagnostics: Diagnostics


class ParameterSummary(Record, frozen=True, kw_only=True):
    mean: float
    mean_error: float
    sd: float
    central: tuple[float, float]
    r_hat: float
    prior_mean: float | None
    prior_width: float | None
    """Those of the constraint, if there is one."""


class PriorCheck(Record, frozen=True, kw_only=True):
    prior: Prior
    estimates: Estimates
    errors: Estimates
    curve: Density


class PosteriorResult(BayesResult, frozen=True, kw_only=True, tag="posterior"):
    parameters: dict[str, ParameterSummary]
    sensitivity: list[PriorCheck]
    """The chosen prior first, then the others."""


class BayesLimitResult(BayesResult, frozen=True, kw_only=True, tag="limit-bayes"):
    observed: float | None
    observed_error: float | None
    predicted: float | None
    """When blind, this replaces `observed`, and the summaries are of the predicted data too."""
    expected: list[float | None]
    """From -2 to +2 sigma."""
    expected_errors: list[float | None]


class BayesIntervalResult(BayesResult, frozen=True, kw_only=True, tag="interval-bayes"):
    lower: float
    upper: float
    """The ends of the shortest interval."""


def posterior(
    model: ModelSource,
    *,
    cl: float | None = None,
    prior: str = "flat",
    prior_range: tuple[float, float] | None = None,
    sensitivity: bool = True,
    precision: float = DEFAULT_PRECISION,
    seed: int | None = None,
) -> PosteriorResult:
    """The POI's marginal posterior, the nuisance parameters', and the result under other priors.

    `prior` is "flat", "jeffreys" or "log-flat", on `prior_range` or else on POI >= 0. Without
    `cl`, intervals are at 68.27% and the limit at 95%. Sampling goes on until the Monte Carlo
    errors of the quantiles are below `precision` times the 95% limit. Each prior costs about
    50,000 gradients.
    """
    interval_cl, limit_cl = (ONE_SIGMA_CL, LIMIT_CL) if cl is None else (cl, cl)
    check_level(interval_cl)
    context = Context(model, default_inject=1.0)
    sampler = Sampler(context, seed, precision)
    chosen = choose_prior(context, prior, prior_range)
    levels = [(1 - interval_cl) / 2, (1 + interval_cl) / 2, limit_cl]
    marginal = sampler.observed(chosen, levels)
    fields = _fields(context, marginal, interval_cl, limit_cl)
    checks = []
    for other in [chosen, *_other_priors(chosen, marginal)] if sensitivity else []:
        try:
            found = marginal if other is chosen else sampler.observed(other, levels, LEEWAY)
        except FitError as error:
            context.warn(f"The sensitivity table lacks the prior {other}. {error}")
            continue
        estimates, errors, curve = found.histograms[0].estimates(found.ridge, interval_cl, limit_cl)
        checks.append(PriorCheck(prior=other, estimates=estimates, errors=errors, curve=curve))
    return PosteriorResult(
        **fields,
        parameters=_parameters(marginal, interval_cl),
        sensitivity=checks,
        **_common(sampler, chosen, cl, sensitivity=sensitivity),
    )


def bayes_limit(
    model: ModelSource,
    *,
    cl: float = LIMIT_CL,
    prior: str = "flat",
    prior_range: tuple[float, float] | None = None,
    precision: float = DEFAULT_PRECISION,
    seed: int | None = None,
) -> BayesLimitResult:
    """The value that the POI is below with posterior probability `cl`, and its expected band.

    The band holds the limits for the Asimov data of the background-only fit, and for those data
    moved by 1 and 2 sigma along the signal. The options are those of `posterior`.
    """
    check_level(cl)
    context = Context(model, default_inject=0.0)
    sampler = Sampler(context, seed, precision)
    chosen = choose_prior(context, prior, prior_range)
    is_median = context.model.asimov and context.inject == 0
    main = None if is_median else sampler.observed(chosen, [cl])
    band = {}
    try:
        expected = sampler.expected(chosen, cl, BAND_LEEWAY)
    except FitError as error:
        if main is None:
            raise
        context.warn(f"There is no expected band. {error}")
    else:
        main = main or expected
        for n, histogram in expected.histograms.items():
            band[n] = [part.item() for part in histogram.quantiles(np.array([cl]))]
        if len(band) < len(BAND_SIGMAS):
            context.warn("The expected band is incomplete, since the model can absorb the signal.")
    fields = _fields(context, main, cl, cl)
    if chosen.upper is None:
        context.note_poi(*(value for value, _ in band.values()))
    return BayesLimitResult(
        **fields,
        observed=None if context.blind else fields["upper_limit"],
        observed_error=None if context.blind else fields["errors"].upper_limit,
        predicted=fields["upper_limit"] if context.blind else None,
        expected=[band[n][0] if n in band else None for n in BAND_SIGMAS],
        expected_errors=[band[n][1] if n in band else None for n in BAND_SIGMAS],
        **_common(sampler, chosen, cl),
    )


def bayes_interval(
    model: ModelSource,
    *,
    cl: float = ONE_SIGMA_CL,
    prior: str = "flat",
    prior_range: tuple[float, float] | None = None,
    precision: float = DEFAULT_PRECISION,
    seed: int | None = None,
) -> BayesIntervalResult:
    """The shortest interval that holds the POI with posterior probability `cl`.

    The result has the central one too. The options are those of `posterior`.
    """
    check_level(cl)
    context = Context(model, default_inject=1.0)
    sampler = Sampler(context, seed, precision)
    chosen = choose_prior(context, prior, prior_range)
    fields = _fields(context, sampler.observed(chosen, [(1 - cl) / 2, (1 + cl) / 2]), cl, cl)
    lower, upper = fields["shortest"]
    return BayesIntervalResult(**fields, lower=lower, upper=upper, **_common(sampler, chosen, cl))


def _common(sampler: Sampler, prior: Prior, cl: float | None, **more: bool) -> Any:
    options = {"cl": cl, "prior": prior, "precision": sampler.precision, **more}
    return sampler.context.common(options, seed=sampler.seed)


def _fields(context: Context, marginal: Marginal, cl: float, limit_cl: float) -> dict[str, Any]:
    histogram = marginal.histograms[0]
    estimates, errors, curve = histogram.estimates(marginal.ridge, cl, limit_cl)
    prior = histogram.prior
    if prior.upper is None:
        context.note_poi(estimates.upper_limit, estimates.central[1])
    if prior.end - histogram.quantiles(np.array([0.99]))[0][0] < estimates.sd / 2:
        context.warn(
            f"The posterior reaches the prior's end at {prior.end:g}, so results depend on it."
        )
    return {
        "poi": context.model.poi_name,
        "prior": prior,
        "cl": cl,
        "limit_cl": limit_cl,
        "blind": context.blind,
        **msgspec.structs.asdict(estimates),
        "errors": errors,
        "curve": curve,
        "diagnostics": marginal.run.diagnostics,
    }


def _other_priors(chosen: Prior, marginal: Marginal) -> list[Prior]:
    """On the same range, but for a log-flat one that needs ends: whole decades around the limit."""
    others = [msgspec.structs.replace(chosen, kind=kind) for kind in PRIORS[:2]]
    limit = marginal.histograms[0].quantiles(np.array([LIMIT_CL]))[0][0]
    if chosen.lower >= 0 and limit > 0:
        decade = round(math.log10(limit))
        lower = chosen.lower or 10.0 ** (decade - 2)
        others.append(
            Prior(kind="log-flat", lower=lower, upper=chosen.upper or 10.0 ** (decade + 2))
        )
    return [other for other in others if other.kind != chosen.kind]


def _parameters(marginal: Marginal, cl: float) -> dict[str, ParameterSummary]:
    run, table = marginal.run, marginal.target.model.parameters
    weights = marginal.weights[:: run.stride][: len(run.points)]
    weights = weights / weights.sum()
    means = np.einsum("sc,scp->p", weights, run.points)
    offsets = run.points - means
    errors = np.linalg.norm(np.einsum("sc,scp->cp", weights, offsets), axis=0)
    sds = np.sqrt(np.einsum("sc,scp,scp->p", weights, offsets, offsets))
    r_hats = split_r_hat(run.points)
    levels = [(1 - cl) / 2, (1 + cl) / 2]
    summaries = {}
    for column, index in enumerate(marginal.target.free):
        if index == marginal.target.model.poi:
            continue
        draws = run.points[..., column]
        low, high = np.quantile(draws, levels, weights=weights, method="inverted_cdf").tolist()
        constrained = table.constrained[index]
        summaries[table.names[index]] = ParameterSummary(
            mean=means[column].item(),
            mean_error=errors[column].item(),
            sd=sds[column].item(),
            central=(low, high),
            r_hat=r_hats[column].item(),
            prior_mean=table.nominal[index].item() if constrained else None,
            prior_width=table.width[index].item() if constrained else None,
        )
    return summaries
