"""Tests of one POI value with toys, the discovery test among them.

With a number of toys from the user, an observed p-value is a plain count. Otherwise, and for all
expected values, the toys of two hypotheses are pooled, which reaches far further into the tails.
"""

import math
from typing import NamedTuple

from infer.model.arrays import Floats
from infer.stats.asymptotics import BAND_SIGMAS
from infer.stats.context import Context
from infer.stats.normal import log_tail
from infer.stats.toys.distributions import Distributions, distributions
from infer.stats.toys.observed import Hypothesis, Observed
from infer.stats.toys.runner import Runner
from infer.stats.toys.statistic import Statistic
from infer.stats.toys.tails import Pooled, Tail, counted
from infer.stats.wilks import background_value, check_discovery, check_tested, statistic_box

BAND_SHARES = tuple(math.exp(log_tail(-n)) for n in BAND_SIGMAS)
"""CLb along each line of the expected band."""

_EFFORT = 4e5
# Above this CLb, too few of the background's toys resemble the data to stand in for the signal's.
_BEYOND_BACKGROUND = 0.98


class ToyTest(NamedTuple):
    """The last three are for the one-sided statistics."""

    statistic: float
    p_value: Tail
    distributions: Distributions
    clb: Tail | None = None
    cls: Tail | None = None
    cls_expected: list[Tail] | None = None


class ToyDiscovery(NamedTuple):
    q0: float
    estimate: float
    p0: Tail
    p0_expected: Tail | None
    """None if POI = 1 is not allowed."""
    distributions: Distributions


def toy_test(
    context: Context, runner: Runner, value: float, statistic: str = "qtilde"
) -> ToyTest | None:
    """None if POI = `value` cannot give the data, which takes no toys to see."""
    check_tested(context, value, statistic)
    observed = Observed(context, statistic_box(context, statistic))
    toys = runner.options.number(context.model, _EFFORT)
    tested = observed.hypothesis(value)
    if not tested.is_possible:
        return None
    if not statistic.startswith("q"):
        measure = observed.statistic(tested, one_sided=False)
        (made,) = runner.run([tested.ensemble(measure)], toys)
        shapes = distributions(observed, measure, [(tested, made[:, 0])])
        return ToyTest(measure.observed, counted(made[:, 0], measure.observed), shapes)

    background = observed.background(background_value(context))
    measure = observed.statistic(tested, one_sided=True)
    best, q = observed.best, measure.observed
    ensembles = [tested.ensemble(measure, background, best), background.ensemble(measure, tested)]
    with_signal, without = runner.run(ensembles, toys)
    pooled = Pooled(with_signal, without)
    clsb, clb = counted(with_signal[:, 0], q), counted(without[:, 0], q)
    if runner.options.toys is not None:
        cls = _quotient(clsb, clb)
    elif clb.value > _BEYOND_BACKGROUND and q > 1:
        clsb = _through(best, runner, measure, tested, with_signal)
        cls = _quotient(clsb, clb)
    else:
        clsb, clb, cls = pooled.tail(0, q), pooled.tail(1, q), pooled.ratio(q)
    pairs = [(tested, with_signal[:, 0]), (background, without[:, 0])]
    band = _ascending([pooled.ratio_at(share) for share in BAND_SHARES])
    return ToyTest(q, clsb, distributions(observed, measure, pairs), clb, cls, band)


def _ascending(band: list[Tail]) -> list[Tail]:
    """The ratio can only rise along the band, but for noise, so each line bounds those below it."""
    for line in reversed(range(len(band) - 1)):
        if band[line].is_bound and band[line + 1].value < band[line].value:
            band[line] = band[line + 1]._replace(is_bound=True)
    return sorted(band, key=lambda tail: (tail.value, not tail.is_bound))


def _through(
    best: Hypothesis, runner: Runner, measure: Statistic, tested: Hypothesis, made: Floats
) -> Tail:
    """A p-value with the help of the best fit's toys, which lie around the data however unlikely.

    `made` are the toys of `tested`, whose last rival is `best`.
    """
    (near,) = runner.run([best.ensemble(measure, tested)], len(made))
    return Pooled(made[:, [0, -1]], near).tail(0, measure.observed)


def _quotient(clsb: Tail, clb: Tail) -> Tail:
    """Without a toy behind CLb, nothing is known of CLs but that it is at most 1."""
    if clb.is_bound:
        return Tail(1.0, 1.0, True)
    value = min(clsb.value / clb.value, 1.0)
    spread = math.hypot(clsb.error / clsb.value, clb.error / clb.value)
    return Tail(value, value * spread, clsb.is_bound)


def toy_discovery(context: Context, runner: Runner) -> ToyDiscovery | None:
    """None if the background alone cannot give the data."""
    check_discovery(context)
    observed = Observed(context, context.positive_box)
    toys = runner.options.number(context.model, _EFFORT)
    null = observed.hypothesis(0.0)
    if not null.is_possible:
        return None
    nominal = observed.hypothesis(1.0) if observed.box.upper[observed.poi] >= 1 else None
    signals = [nominal] if nominal and nominal.is_possible else []
    measure, best = observed.statistic(null, one_sided=False), observed.best
    q0 = measure.observed
    ensembles = [null.ensemble(measure, *signals, best)]
    ensembles += [signal.ensemble(measure, null) for signal in signals]
    without, *others = runner.run(ensembles, toys)
    p0 = counted(without[:, 0], q0)
    if runner.options.toys is None and q0 > 1:
        p0 = _through(best, runner, measure, null, without)
    pairs, expected = [(null, without[:, 0])], None
    if signals:
        pooled = Pooled(without, others[0])
        expected = pooled.tail_at(0.5)
        pairs.append((signals[0], others[0][:, 0]))
    return ToyDiscovery(q0, best.value, p0, expected, distributions(observed, measure, pairs))
