"""Which of two models describes the data better."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np

from infer.errors import InputError
from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.model.model import Model
from infer.stats import normal
from infer.stats.asymptotics import log_chi2_tail
from infer.stats.bayes.evidence import Evidence, constraint_deviances, evidence
from infer.stats.bayes.marginal import DEFAULT_PRECISION, Sampler
from infer.stats.bayes.priors import Prior, choose_prior
from infer.stats.bayes.ridge import trace
from infer.stats.bayes.sampling import Diagnostics
from infer.stats.context import Context
from infer.stats.load import ModelSource
from infer.stats.low_counts import effective_background, formulae_warning
from infer.stats.nesting import Nesting, find_nesting, yields_by_name
from infer.stats.result import Record, Result

# A prior that ends at the workspace's bound on the POI must reach this far past the best fit.
PRIOR_REACH = 4.0


class ModelScore(Record, frozen=True, kw_only=True):
    name: str
    deviance: float
    """-2 ln of the best fit's likelihood over that of a perfect fit, constraints included."""
    n_free: int
    """The free parameters without a constraint."""
    aic: float
    bic: float
    prior: Prior | None
    """Of the POI, where it is free and there is a Bayes factor."""
    diagnostics: Diagnostics | None


class CompareResult(Result, frozen=True, kw_only=True, tag="compare"):
    """Positive differences, and a Bayes factor above 1, favour the first model."""

    models: tuple[ModelScore, ModelScore]
    statistic: float
    """2 ln of the ratio of the maximum likelihoods."""
    nested: dict[str, float] | None
    """The values that turn the larger model into the smaller, if any do."""
    ndof: int | None
    p_value: float | None
    z: float | None
    """Against the smaller of two nested models; two-sided, unless that lies on a bound."""
    delta_aic: float
    delta_bic: float
    n_events: float
    log_bayes_factor: float | None
    log_bayes_factor_error: float | None
    bayes_factor: float | None


@dataclass(frozen=True)
class _Contender:
    name: str
    context: Context
    box: Box
    fit: Fits
    prior: Prior | None
    """Of a free POI. It may still lack an end."""


def compare(
    model: ModelSource,
    other: ModelSource | None = None,
    *,
    bayes_factor: bool = True,
    prior: str = "flat",
    prior_range: tuple[float, float] | None = None,
    precision: float = DEFAULT_PRECISION,
    seed: int | None = None,
) -> CompareResult:
    """Compare a model with `other`, on the same data, or else with its own background alone.

    The Bayes factor takes each free factor as flat within its bounds. `prior` is the POI's, on
    `prior_range` or else from 0 to its bound in the workspace. The Monte Carlo error of each
    log evidence is at most ten times `precision`.
    """
    context = Context(model, default_inject=1.0)
    sampler = Sampler(context, seed, precision)
    if other is None:
        first, second = _signal_and_background(context, prior, prior_range)
    else:
        rival = _on_same_data(context, Context(other, default_inject=1.0))
        names = [c.model.analysis.source for c in (context, rival)]
        names = names if names[0] != names[1] else ["First model", "Second model"]
        first = _contender(names[0], context, prior, prior_range)
        second = _contender(names[1], rival, prior, prior_range)

    n_events = float(context.data[: context.model.likelihood.n_bins].sum())
    scores, evidences = [], []
    for contender in (first, second):
        used, found = _evidence(contender, sampler) if bayes_factor else (None, None)
        scores.append(_score(contender, n_events, used, found))
        evidences += [found] if found else []
    statistic = scores[1].deviance - scores[0].deviance
    nesting, log_p = _wilks(first, second, statistic)
    log_factor = evidences[0].log_value - evidences[1].log_value if evidences else None
    z = None
    if nesting and log_p is not None:
        z = abs(normal.sigmas(log_p if nesting.one_sided else log_p - math.log(2)))

    for warning in second.context.warnings:
        context.warn(warning)
    options = {"bayes_factor": bayes_factor, "prior": prior, "precision": precision}
    common = context.common(
        {**options, "prior_range": prior_range and "{}:{}".format(*prior_range)},
        seed=sampler.seed if bayes_factor else None,
    )
    if other is not None:
        common["provenance"].inputs.update(second.context.model.analysis.digests)
        common["provenance"].options["other"] = msgspec.to_builtins(second.context.model.options)
    return CompareResult(
        models=(scores[0], scores[1]),
        statistic=statistic,
        nested=nesting.held if nesting else None,
        ndof=len(nesting.held) if nesting else None,
        p_value=None if log_p is None else math.exp(log_p),
        z=z,
        delta_aic=scores[1].aic - scores[0].aic,
        delta_bic=scores[1].bic - scores[0].bic,
        n_events=n_events,
        log_bayes_factor=log_factor,
        log_bayes_factor_error=math.hypot(*(e.error for e in evidences)) if evidences else None,
        bayes_factor=None if log_factor is None or abs(log_factor) > 700 else math.exp(log_factor),
        **common,
    )


def _has_free_poi(model: Model) -> bool:
    return model.poi_index is not None and not model.parameters.fixed[model.poi_index]


def _contender(
    name: str, context: Context, kind: str, ends: tuple[float, float] | None
) -> _Contender:
    box, prior = context.fitter.box, None
    if _has_free_poi(context.model):
        prior, box = choose_prior(context, kind, ends), context.positive_box
        if prior.lower < 0:
            box = box.bounding(context.model.poi, prior.lower, box.upper[context.model.poi])
    return _Contender(name, context, box, context.minimum(box, f"The fit of {name}"), prior)


def _signal_and_background(
    context: Context, kind: str, ends: tuple[float, float] | None
) -> tuple[_Contender, _Contender]:
    model = context.model
    poi = model.poi if model.poi_index is None else model.poi_index
    box = context.fitter.box.holding(poi, 0.0)
    box = Box(*(np.reshape(end, -1) for end in box))
    fit = context.minimum(box, "The background-only fit")
    signal = _contender("Signal and background", context, kind, ends)
    return signal, _Contender("Background only", context, box, fit, None)


def _on_same_data(context: Context, rival: Context) -> Context:
    first, second = context.model, rival.model
    sources = f"{first.analysis.source} and {second.analysis.source}"
    shapes = [{c.name: c.n_bins for c in model.channels} for model in (first, second)]
    if differing := sorted({name for name, _ in shapes[0].items() ^ shapes[1].items()}):
        raise InputError(
            f"Models can be compared only on the same data, but {sources} differ in the channels "
            f"{', '.join(differing[:6])}. Each must be in both, with the same bins."
        )
    counts = [yields_by_name(model, model.observed) for model in (first, second)]
    unequal = np.flatnonzero(~np.isclose(counts[0], counts[1], rtol=1e-9, atol=0, equal_nan=True))
    if unequal.size:
        name = yields_by_name(first, np.array(first.bin_names))[unequal[0]]
        raise InputError(
            f"Models can be compared only on the same data, but in {name}, {sources} observe "
            f"{counts[0][unequal[0]]:g} and {counts[1][unequal[0]]:g}."
        )
    # Blinded bins are the first model's prediction, for both.
    bins = [context.data[first.channel_bins[channel.name]] for channel in second.channels]
    rival.data = np.concatenate([*bins, rival.data[second.likelihood.n_bins :]])
    return rival


def _evidence(contender: _Contender, sampler: Sampler) -> tuple[Prior | None, Evidence]:
    context, prior, box, mode = (
        contender.context,
        contender.prior,
        contender.box,
        contender.fit.x[0],
    )
    if prior is not None:
        if prior.upper is None:
            prior = msgspec.structs.replace(prior, upper=_prior_end(context, prior.lower))
        box = box.bounding(context.model.poi, prior.lower, prior.end)
        mode = trace(context, context.data, prior.lower, prior.end).start(prior.lower, prior.end)
    what = f"the evidence of {contender.name!r}"
    return prior, evidence(sampler, context, box, mode, prior, what)


def _prior_end(context: Context, lower: float) -> float:
    """The workspace's bound on the POI, widened if it cuts off a likelihood that would fall."""
    stated, name = context.model.stated_poi_upper, context.model.poi_name
    if not lower < stated < 1e30:
        raise InputError(
            f"A Bayes factor needs a proper prior on {name}. "
            "Give it an end with --prior-range LO:HI, or use --no-bayes-factor."
        )
    ridge = trace(context, context.data, lower, math.inf)
    if ridge.reach < PRIOR_REACH:
        context.warn(
            f"The likelihood levels out at large {name}, so the prior ends at the workspace's "
            f"bound of {stated:g}. --prior-range sets another end."
        )
        return stated
    needed = float(np.interp(PRIOR_REACH, ridge.sigmas, ridge.values))
    end = stated if stated >= needed else float(f"{1.05 * needed:.2g}")
    context.note_poi(end)
    return end


def _score(
    contender: _Contender, n_events: float, prior: Prior | None, found: Evidence | None
) -> ModelScore:
    context, x = contender.context, contender.fit.x[0]
    varies = contender.box.lower < contender.box.upper
    # The constraint of a held parameter says nothing of the data.
    held = constraint_deviances(context.model, context.data, x)[~varies].sum()
    deviance = float(contender.fit.deviance[0] - held)
    n_free = int(np.sum(varies & ~context.model.parameters.constrained))
    return ModelScore(
        name=contender.name,
        deviance=deviance,
        n_free=n_free,
        aic=deviance + 2 * n_free,
        bic=deviance + n_free * math.log(max(n_events, 1)),
        prior=prior,
        diagnostics=found.diagnostics if found else None,
    )


def _wilks(
    first: _Contender, second: _Contender, statistic: float
) -> tuple[Nesting | None, float | None]:
    for large, small, gain in ((first, second, statistic), (second, first, -statistic)):
        nesting = find_nesting(large.context.model, large.box, small.context.model, small.box)
        if nesting is None:
            continue
        if warning := formulae_warning(effective_background(large.context.model)):
            first.context.warn(warning.replace("--toys N", "`infer significance --toys N`"))
        gain, ndof = max(gain, 0.0), len(nesting.held)
        if nesting.one_sided:
            return nesting, normal.log_tail(math.sqrt(gain))
        if nesting.at_bound:
            first.context.warn(
                "The smaller model lies on the larger one's boundary, so Wilks's p-value with "
                f"{ndof} degrees of freedom is too large."
            )
        return nesting, log_chi2_tail(gain, ndof)
    return None, None
