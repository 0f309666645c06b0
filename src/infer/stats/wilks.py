"""Asymptotic tests of one POI value, by Wilks's theorem or the Wald approximation."""

import math
from typing import NamedTuple

import numpy as np

from infer.errors import FitError, InputError
from infer.minimize.box import Box
from infer.stats import asymptotics
from infer.stats.branches import height_at
from infer.stats.context import Context
from infer.stats.covariance import Covariance
from infer.stats.exclusion import asimov_profile
from infer.stats.exclusion import background_value as background_value
from infer.stats.normal import log_tail
from infer.stats.profile import Profile

STATISTICS = ("qtilde", "q", "ttilde", "t")
METHODS = ("wilks", "wald")

# In standard deviations beyond the estimate's own distance. Such a bound changes no p-value.
_REMOTE = 30


class Verdict(NamedTuple):
    """The last three are for the one-sided statistics."""

    statistic: float
    """Infinite if the hypothesis cannot give the data."""
    log_p: float
    ndof: int = 1
    clb: float | None = None
    cls: float | None = None
    cls_expected: list[float] | None = None


class Discovery(NamedTuple):
    """The statistic and significances are infinite if the background cannot give the data."""

    q0: float
    z: float
    z_expected: float | None
    """None if POI = 1 lies outside the user's bounds."""
    estimate: float

    @property
    def log_p0(self) -> float:
        return log_tail(self.z)


def statistic_box(context: Context, statistic: str) -> Box:
    """The bounds of a statistic's free fit."""
    return context.positive_box if statistic.endswith("tilde") else context.fitter.box


def check_tested(context: Context, value: float, statistic: str) -> None:
    """Refuse a POI value that the statistic cannot test."""
    name, poi = context.model.poi_name, context.model.poi
    box = context.fitter.box if statistic == "t" else context.positive_box
    low, high = box.lower[poi], box.upper[poi]
    if not (math.isfinite(value) and low <= value <= high):
        remedy = "--bounds" if statistic == "t" or value > 0 else "--statistic t and --bounds"
        raise InputError(
            f"The statistic {statistic} tests {name} from {low:g} to {high:g}, not at {value:g}. "
            f"For other values, see {remedy}."
        )


def observed_profile(context: Context, box: Box) -> Profile:
    """The POI's profile for the data, around the best fit within `box`."""
    poi, own = context.model.poi, context.fitter.box
    same = box.lower[poi] == own.lower[poi]
    best = context.best_fit if same else context.minimum(box, "The fit")
    context.note_poi(best.x[0, poi])
    return Profile(context.search, context.data, poi, box, best)


def wald_error(profile: Profile) -> float:
    """The HESSE error of a profile's parameter."""
    covariance = Covariance(profile.fitter, profile.best.x[0], profile.data, profile.box)
    index = profile.index
    if covariance.held[index] or covariance.undetermined[index]:
        raise FitError(
            f"The likelihood does not curve upwards in "
            f"{profile.fitter.model.parameters.names[index]} at its best fit, so the Wald "
            "approximation has no error to use. Use the profile likelihood instead."
        )
    return math.sqrt(covariance.columns(np.array([index]))[index, 0])


class _Ratio:
    """One way to compute -2 ln of the likelihood ratio, for the data and for Asimov data."""

    def __init__(self, context: Context, box: Box, method: str, *, bounded: bool) -> None:
        self.context, self.box, self.method, self.bounded = context, box, method, bounded
        self.observed = observed_profile(context, box)

    def of(self, profile: Profile, value: float) -> float:
        if self.method == "wilks":
            return height_at(profile, value)
        shift = value - profile.estimate
        # A fit that rests on a bound has a slope, which says how far beyond it the estimate lies.
        slope = float(profile.best.gradient[0, profile.index]) if self.bounded else 0.0
        return (shift / wald_error(profile)) ** 2 + max(slope * shift, 0.0)

    def on_asimov(self, truth: float, value: float) -> float:
        """The ratio at `value`, for the Asimov data of POI = `truth`."""
        if truth == value:
            return 0.0
        context, poi = self.context, self.context.model.poi
        box = self.box.bounding(poi, min(self.box.lower[poi], truth), self.box.upper[poi])
        x = context.truth(truth, self.observed.starts(np.array([truth]))[0])
        return self.of(asimov_profile(context, x, box), value)

    def to_bound(self, value: float, side: int, statistic: float) -> float:
        """The separation from `value` to the lower (0) or upper (1) bound, if that can matter."""
        context, profile = self.context, self.observed
        bound = float(self.box[side][profile.index])
        reach = _REMOTE * profile.scale * (1 + math.sqrt(statistic))
        if not self.bounded or not abs(bound - value) < reach or math.isinf(statistic):
            return math.inf
        if not _has_asimov_data(context, profile, bound):
            return math.inf
        return math.sqrt(self.on_asimov(bound, value))


def _has_asimov_data(context: Context, profile: Profile, value: float) -> bool:
    if context.model.asimov:
        return bool((context.model.likelihood.yields(context.nominal(value)) >= 0).all())
    return bool(profile.at(np.array([value])).converged[0])


def test_value(context: Context, value: float, statistic: str, method: str = "wilks") -> Verdict:
    """Test POI = `value`. The formulae allow for the tilde bound at 0 and for the user's bounds."""
    model, tilde = context.model, statistic.endswith("tilde")
    check_tested(context, value, statistic)
    box = statistic_box(context, statistic)
    ratio = _Ratio(context, box, method, bounded=tilde or model.poi_bounded)
    profile, one_sided = ratio.observed, statistic.startswith("q")
    t = 0.0 if one_sided and value <= profile.estimate else ratio.of(profile, value)
    if one_sided and value <= profile.estimate:
        t = 0.0  # The search at `value` has found a lower minimum above it.
    context.note_empty_bins(profile.best.x[0])
    if not ratio.bounded and profile.estimate == box.lower[model.poi]:
        context.warn(
            f"The best fit of {model.poi_name} rests on its lower bound, which the formula for "
            f"{statistic} ignores, so the p-value is conservative. Use {statistic}tilde if the "
            "bound is physical, or lower it with --bounds."
        )
    if math.isinf(t):
        context.warn(
            f"The model cannot give the data at {model.poi_name} = {value:g}, since an expected "
            "yield is negative or zero there."
        )
    if not one_sided:
        to_bounds = (ratio.to_bound(value, side, t) for side in (0, 1))
        return Verdict(t, asymptotics.log_two_sided(t, *to_bounds))

    q_asimov = ratio.on_asimov(background_value(context), value)
    to_lower = None if tilde else ratio.to_bound(value, 0, t)
    log_clsb, log_clb = asymptotics.log_clsb_and_clb(t, q_asimov, to_lower)
    return Verdict(
        t,
        log_clsb,
        clb=math.exp(log_clb) if math.isfinite(t) else None,
        cls=math.exp(asymptotics.log_cls(t, q_asimov, to_lower)),
        cls_expected=asymptotics.expected_cls(q_asimov),
    )


def check_discovery(context: Context) -> None:
    if background_value(context) > 0:
        name = context.model.poi_name
        raise InputError(f"A significance tests {name} = 0, which --bounds leaves out.")


def discovery(context: Context, *, expected: bool = True) -> Discovery:
    """Test POI = 0 with q0, on the data and, if `expected`, on the Asimov data of POI = 1."""
    check_discovery(context)
    model, box = context.model, context.positive_box
    ratio = _Ratio(context, box, "wilks", bounded=True)

    def significance(q0: float) -> float:
        return asymptotics.deviation(q0, ratio.to_bound(0.0, 1, q0) or math.inf)

    q0 = ratio.of(ratio.observed, 0.0) if ratio.observed.estimate > 0 else 0.0
    context.note_empty_bins(ratio.observed.best.x[0])
    context.note_bounds(ratio.observed.starts(np.zeros(1))[0])
    z = significance(q0)
    median = None
    if model.asimov and context.inject == 1:
        median = z
    elif expected and box.upper[model.poi] >= 1 and _has_asimov_data(context, ratio.observed, 1.0):
        median = significance(ratio.on_asimov(1.0, 0.0))
    elif expected:
        context.warn(f"No significance is expected: {model.poi_name} = 1 is not allowed.")
    if math.inf in (z, median):
        context.warn(
            "A bin with events has no background, so the significance is infinite and is left "
            "out. Give that bin a background, however small."
        )
    return Discovery(q0, z, median, ratio.observed.estimate)
