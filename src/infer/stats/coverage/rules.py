"""Whether each method's interval or limit, on a toy, would hold the true value.

A frequentist interval holds the values that its test accepts, so one test of the true value does.
"""

import math
from typing import NamedTuple

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.model.arrays import Floats, Indices
from infer.stats import asymptotics
from infer.stats.context import Context
from infer.stats.coverage.estimator import estimates
from infer.stats.toys.draw import Sampler
from infer.stats.toys.runner import MOST_FAILED, chunk_size, generator, measured
from infer.stats.toys.statistic import TOLERANCE, Statistic, guide_for
from infer.stats.toys.tails import Pooled, counted

INTERVALS = ("profile", "wald", "feldman-cousins", "bayes")
LIMITS = ("cls", "clsb", "bayes-limit")
TOY_METHODS = ("feldman-cousins", "cls", "clsb")

_BAYES_PRECISION = 0.03


class Rule(NamedTuple):
    """A method as it is applied to each toy."""

    method: str
    cl: float
    box: Box
    inner_toys: int | None
    """The method's own toys for each hypothesis, if it makes any."""
    hybrid: bool
    seed: int

    @property
    def calculator(self) -> str:
        if self.method.startswith("bayes"):
            return "sampling"
        return "toys" if self.inner_toys else "asymptotic"


def outcomes(rules: list[Rule], fitter: Fitter, toys: Floats, truth: Floats) -> Floats:
    """A measure. Its columns: the estimate, its error, and for each rule 1 if it covers, else 0."""
    value = float(truth[fitter.model.poi])
    estimate, error = estimates(fitter, toys, truth)
    covered = []
    for rule in rules:
        if rule.method == "wald":
            covered.append(
                1.0 * (((estimate - value) / error) ** 2 <= asymptotics.chi2_level(rule.cl))
            )
        elif rule.calculator == "sampling":
            covered.append(np.array([_credible(rule, fitter, toy, value) for toy in toys]))
        else:
            p_values = _Test(rule, fitter, toys, truth).p_values()
            covered.append(np.where(np.isnan(p_values), np.nan, p_values > 1 - rule.cl))
    estimate[np.isnan(np.array(covered)).any(axis=0)] = np.nan
    return np.column_stack([estimate, error, *covered])


class _Test:
    """The test of the true value on every toy, each of which plays the part of the data."""

    def __init__(self, rule: Rule, fitter: Fitter, toys: Floats, truth: Floats) -> None:
        self.rule, self.fitter, self.toys, self.truth = rule, fitter, toys, truth
        self.poi = fitter.model.poi
        self.value = float(truth[self.poi])
        self.floor, self.ceiling = (float(bound[self.poi]) for bound in rule.box)
        self.statistic = Statistic(self.value, rule.box, rule.method in LIMITS, truth)

    def p_values(self) -> Floats:
        """NaN where a fit failed."""
        rule = self.rule
        if rule.method in LIMITS and self.value <= self.floor:
            return np.ones(len(self.toys))
        heights = self.statistic(self.fitter, self.toys, self.truth)
        if rule.inner_toys:
            return self._from_toys(heights, rule.inner_toys)
        if rule.method == "profile":
            rooms = np.full((2, len(heights)), np.inf)
        else:
            rooms = np.array([self._on_asimov(self.floor), self._on_asimov(self.ceiling)])
        p_values = np.full(len(heights), np.nan)
        good = ~np.isnan(heights + rooms.sum(axis=0))
        rows = zip(heights[good].tolist(), *rooms[:, good].tolist(), strict=True)
        p_values[good] = np.exp([self._log_p_value(*row) for row in rows])
        return p_values

    def _log_p_value(self, height: float, at_floor: float, at_ceiling: float) -> float:
        if self.rule.method == "cls":
            return asymptotics.log_cls(height, at_floor)
        if self.rule.method == "clsb":
            return asymptotics.log_clsb(height, at_floor)
        return asymptotics.log_two_sided(height, math.sqrt(at_floor), math.sqrt(at_ceiling))

    def _held(self, data: Floats, value: float) -> Fits:
        fitter, box = self.fitter, self.rule.box.holding(self.poi, value)
        guide = guide_for(fitter, data, self.truth)
        return fitter.fit(data, self.truth, box, guide=guide, tolerance=TOLERANCE)

    def _conditional(self, value: float) -> Floats:
        """Each toy's fit at `value`; NaN if it failed, and the truth where none is possible."""
        fits, fallback = self._held(self.toys, value), self.truth.copy()
        fallback[self.poi] = value
        fits.x[np.isinf(fits.deviance)] = fallback
        fits.x[np.isnan(fits.deviance)] = np.nan
        return fits.x

    def _on_asimov(self, bound: float) -> Floats:
        """The statistic on the Asimov data that each toy's fit at a bound gives."""
        heights = np.full(len(self.toys), 0.0 if bound == self.value else np.inf)
        if math.isfinite(bound) and bound != self.value:
            x = self._conditional(bound)
            good = ~np.isnan(x[:, self.poi])
            heights[~good] = np.nan
            asimov = self.fitter.likelihood.expected_data(x[good])
            heights[good] = self._held(asimov, self.value).deviance.clip(min=0)
        return heights

    def _from_toys(self, heights: Floats, size: int) -> Floats:
        values = (self.value, self.floor) if self.statistic.one_sided else (self.value,)
        truths = np.stack([self._conditional(value) for value in values], axis=1)
        p_values = np.full(len(heights), np.nan)
        good = np.flatnonzero(~np.isnan(heights + truths.sum(axis=(1, 2))))
        step = max(chunk_size(self.fitter.model) // size, 1)
        for start in range(0, len(good), step):
            some = good[start : start + step]
            for index, made in zip(some, self._inner(some, truths[some], size), strict=True):
                p_values[index] = self._p_value(made, heights[index])
        return p_values

    def _inner(self, which: Indices, truths: Floats, size: int) -> Floats:
        """(toy, hypothesis, its own toy, statistic and log ratio), fitted as one batch."""
        sampler = Sampler(self.fitter.likelihood, self.poi, self.rule.hybrid)
        data, ratios = [], []
        for toy, own in zip(self.toys[which], truths, strict=True):
            rng = generator(self.rule.seed, np.append(toy, self.value).round(3).tobytes())
            for truth, rival in zip(own, own[::-1], strict=True):
                draw = sampler.draw(rng, truth, size)
                data.append(draw.data)
                ratios.append(sampler.log_ratio(draw, rival) if len(own) > 1 else np.zeros(size))
        heights = measured(self.fitter, self.statistic, np.concatenate(data), self.truth)
        return np.column_stack([heights, np.concatenate(ratios)]).reshape(len(which), -1, size, 2)

    def _p_value(self, made: Floats, height: float) -> float:
        if np.isnan(made[..., 0]).mean() > MOST_FAILED:
            return math.nan
        if len(made) == 1:
            return counted(made[0, :, 0], height).value
        pooled = Pooled(made[0], made[1], estimates=True)
        return (pooled.ratio(height) if self.rule.method == "cls" else pooled.tail(0, height)).value


def _credible(rule: Rule, fitter: Fitter, toy: Floats, value: float) -> float:
    """With the default prior. Each toy costs a run of the Markov chains."""
    from infer.stats.bayes import marginal, priors

    context = Context(fitter.model, default_inject=value)
    context.data = toy
    seed = int(generator(rule.seed, toy.round(3).tobytes()).integers(2**31))
    levels = [rule.cl] if rule.method in LIMITS else [(1 - rule.cl) / 2, (1 + rule.cl) / 2]
    try:
        with progress.listening(None):
            sampler = marginal.Sampler(context, seed, _BAYES_PRECISION)
            found = sampler.observed(priors.choose_prior(context, "flat", None), levels)
    except FitError:
        return math.nan
    summary = found.histograms[0].estimates(found.ridge, rule.cl, rule.cl)[0]
    low, high = (-math.inf, summary.upper_limit) if rule.method in LIMITS else summary.shortest
    return float(low <= value <= high)
