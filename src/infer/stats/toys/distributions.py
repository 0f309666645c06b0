"""A statistic's distributions in the toys, beside what the asymptotic formulae say of them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from infer.model.arrays import Floats
from infer.stats.asymptotics import deviation
from infer.stats.normal import log_tail
from infer.stats.result import Record
from infer.stats.toys.observed import Hypothesis, Observed
from infer.stats.toys.statistic import Statistic

_BINS = 60


class Distribution(Record, frozen=True, kw_only=True):
    true_value: float
    counts: list[int]
    """In each bin, and then beyond the last."""
    asymptotic: list[float] | None
    """The probability of each of these; None where the formulae have no answer."""


class Distributions(Record, frozen=True, kw_only=True):
    edges: list[float]
    hypotheses: list[Distribution]
    """The tested one first."""


def distributions(
    observed: Observed, statistic: Statistic, made: Sequence[tuple[Hypothesis, Floats]]
) -> Distributions:
    """`made` pairs each hypothesis with the statistics of its toys."""
    finite = [values[np.isfinite(values)] for _, values in made]
    reach = max(np.quantile(values, 0.999) if values.size else 0.0 for values in finite)
    edges = np.linspace(0, 1.1 * max(reach, statistic.observed, 1e-3), _BINS + 1)
    to_bounds = [_to_bound(observed, statistic, side) for side in (0, 1)]
    found = []
    for hypothesis, values in made:
        counts, _ = np.histogram(values[~np.isnan(values)], np.append(edges, np.inf))
        shift = math.copysign(
            _separation(observed, statistic, hypothesis), hypothesis.value - statistic.value
        )
        tails = [_asymptotic_tail(x, shift, to_bounds, statistic.one_sided) for x in edges[1:]]
        chances = (-np.diff([1.0, *tails, 0.0])).tolist() if math.isfinite(shift) else None
        found.append(
            Distribution(true_value=hypothesis.value, counts=counts.tolist(), asymptotic=chances)
        )
    return Distributions(edges=edges.tolist(), hypotheses=found)


def _separation(observed: Observed, statistic: Statistic, other: Hypothesis) -> float:
    """From the tested value to another, in standard deviations, by the latter's Asimov data."""
    if other.value == statistic.value:
        return 0.0
    fitter = observed.context.fitter
    asimov = fitter.likelihood.expected_data(other.truth)[None]
    return math.sqrt(replace(statistic, one_sided=False)(fitter, asimov, other.truth)[0])


def _to_bound(observed: Observed, statistic: Statistic, side: int) -> float:
    bound = float(statistic.box[side][observed.poi])
    if not math.isfinite(bound) or not (hypothesis := observed.hypothesis(bound)).is_possible:
        return math.inf
    separation = _separation(observed, statistic, hypothesis)
    return math.inf if math.isnan(separation) else separation


def _asymptotic_tail(x: float, shift: float, to_bounds: list[float], one_sided: bool) -> float:
    """P(statistic >= x) for a Gaussian estimate, centred `shift` above the tested value."""
    below = math.exp(log_tail(deviation(x, to_bounds[0]) + shift))
    return below if one_sided else below + math.exp(log_tail(deviation(x, to_bounds[1]) - shift))
