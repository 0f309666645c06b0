"""The marginal posterior of the POI, for the data and for the expected band.

The chains follow the posterior times a tilt that lifts its tails, where the quantiles of interest
lie, and each draw is weighted back. The tilt comes from the profile likelihood, and affects only
the precision.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.stats import normal
from infer.stats.asymptotics import BAND_SIGMAS
from infer.stats.bayes.blend import Blend
from infer.stats.bayes.chains import Chains
from infer.stats.bayes.priors import LogDensity, Prior, log_density
from infer.stats.bayes.ridge import Ridge, trace
from infer.stats.bayes.sampling import Run, run_chains
from infer.stats.bayes.summary import Histogram
from infer.stats.bayes.target import Target
from infer.stats.context import Context

DEFAULT_SEED = 0
DEFAULT_PRECISION = 0.01
LEAST_TAIL = 1e-7
# The error's own estimate is uncertain by an eighth, so aim lower than was asked.
MARGIN = 0.85


@dataclass(frozen=True)
class Marginal:
    run: Run
    target: Target
    ridge: Ridge
    weights: Floats
    """(step, chain): those that give the posterior for the data themselves."""
    histograms: dict[int, Histogram]
    """By the fluctuation of the data, in sigmas."""


class Sampler:
    """Samples posteriors of one model, from one stream of random numbers."""

    def __init__(self, context: Context, seed: int | None, precision: float) -> None:
        if not 1e-3 <= precision <= 0.2:
            raise InputError(f"The precision must lie between 0.001 and 0.2, not {precision}.")
        if seed is not None and seed < 0:
            raise InputError(f"A seed cannot be negative, and {seed} is.")
        self.context, self.precision = context, precision
        self.seed = DEFAULT_SEED if seed is None else seed
        self.rng = np.random.default_rng(self.seed)
        self.effort = max((DEFAULT_PRECISION / precision) ** 2, 1)

    def observed(self, prior: Prior, levels: Sequence[float], leeway: float = 1.0) -> Marginal:
        """The posterior for the data, with its quantiles at `levels` to the precision wanted."""
        context = self.context
        ridge = trace(context, context.data, prior.lower, prior.end)
        ridge.require_proper(context)
        return self._sample(ridge, prior, _tilt(ridge, levels), context.data, [0], levels, leeway)

    def expected(self, prior: Prior, cl: float, leeway: float) -> Marginal:
        """The posteriors for background-only data that fluctuate by each of `BAND_SIGMAS`.

        One run on the Asimov data serves them all. A fluctuation is left out if its posterior is
        improper, or if no signal is that far from the background.
        """
        context = self.context
        truth = context.truth(0.0)
        asimov = context.expected_data(truth)
        ridge = trace(context, asimov, min(prior.lower, 0.0), np.inf, truth)
        if prior.upper is None:
            ridge.require_proper(context)
        data = {0: asimov}
        for n in filter(None, BAND_SIGMAS):
            if ridge.reach >= max(abs(n), n + 4 if prior.upper is None else 0):
                data[n] = _fluctuated(context, ridge, n)

        # The high fluctuations get more of the draws, since the low ones overlap each other.
        shifts = np.array(list(data))
        blend = Blend(context.model.likelihood, np.array(list(data.values())), np.exp(shifts / 3))
        # A deficit's likelihood is highest at no signal, where it is not a perfect fit.
        blend.log_factors = np.where(shifts < 0, blend.deviances(truth[None])[0] / 2, 0.0)
        tilt = _tilt(ridge, [cl], float(shifts.max()))
        return self._sample(ridge, prior, tilt, blend, list(data), [cl], leeway)

    def _sample(
        self,
        ridge: Ridge,
        prior: Prior,
        tilt: LogDensity,
        data: Floats | Blend,
        shifts: list[int],
        levels: Sequence[float],
        leeway: float,
    ) -> Marginal:
        """`shifts` names each of the data sets by its fluctuation, with 0 first."""
        context, poi = self.context, self.context.model.poi
        log_prior = log_density(context, prior)
        box = context.fitter.box.bounding(poi, prior.lower, prior.end)
        start = ridge.start(prior.lower, prior.end)
        target = Target(context, data, box, start, lambda x: log_prior(x) + tilt(x))
        chains = Chains(target, self.rng)
        chains.warm_up()
        log_weights: list[Floats] = []
        histograms: dict[int, Histogram] = {}

        def follow() -> Floats:
            x = chains.points.x
            parts = data.log_parts(x)[0] if isinstance(data, Blend) else 0.0
            log_weights.append(parts - tilt(x[:, poi])[:, None])
            return x[:, poi].copy()

        def weights(steps: int) -> Floats:
            logs = np.array(log_weights[-steps:]).transpose(2, 0, 1)
            return np.asarray(np.exp(logs - logs.max(axis=(1, 2), keepdims=True)))

        def shortfall(draws: Floats) -> float:
            for n, own in zip(shifts, weights(len(draws)), strict=True):
                histograms[n] = Histogram(draws, own, prior, log_prior)
            # The band's lower edges need be no sharper than its median.
            least = _scale(histograms[0])
            worst = max(
                float(histogram.quantiles(np.array(levels))[1].max())
                / max(_scale(histogram), least)
                for histogram in histograms.values()
            )
            return worst / (MARGIN * leeway * self.precision)

        what = "the expected band" if isinstance(data, Blend) else "the posterior"
        run = run_chains(context, chains, follow, shortfall, what, self.effort)
        return Marginal(run, target, ridge, weights(len(run.trace))[0], histograms)


def _tilt(ridge: Ridge, levels: Sequence[float], peak: float = 0.0) -> LogDensity:
    """Widens a likelihood that peaks `peak` sigmas along the ridge, out to the furthest level."""
    z = max(normal.sigmas(np.log(min(min(levels), 1 - max(levels)))), 2.0)
    floor = -(z + 0.5) if min(levels) < 0.5 and not peak else 0.0
    return lambda poi: (1 - 2 / z**2) * (ridge(poi) - peak).clip(floor, z + 0.5) ** 2 / 2


def _fluctuated(context: Context, ridge: Ridge, n: int) -> Floats:
    """The Asimov data of the signal that is n sigma from the background, or their mirror image."""
    profile, counts = ridge.profile, slice(context.model.likelihood.n_poisson)
    value = profile.crossings(np.array([n**2.0]), np.ones(1))
    high = context.expected_data(profile.at(value).x[0])
    if n > 0:
        return high
    low = 2 * profile.data - high
    # The root of a count fluctuates symmetrically.
    low[counts] = (2 * np.sqrt(profile.data[counts]) - np.sqrt(high[counts])).clip(0) ** 2
    return low


def _scale(histogram: Histogram) -> float:
    """What a Monte Carlo error is measured against: the lesser of 6 sd and the 95% limit."""
    limit = histogram.quantiles(np.array([0.95]))[0][0]
    return float(min(6 * histogram.sds[0], limit - histogram.prior.lower))


def check_level(cl: float) -> None:
    if not LEAST_TAIL <= cl <= 1 - LEAST_TAIL:
        raise InputError(
            f"A credibility level must lie between 0 and 1, at least {LEAST_TAIL:g} from each, "
            f"and {cl} does not."
        )
