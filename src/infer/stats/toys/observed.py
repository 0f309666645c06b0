"""The data's side of a toy study: for each tested value, its statistic and its toys' parameters."""

import math
from typing import NamedTuple

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.model.arrays import Floats
from infer.model.likelihood import WALL_DEPTH
from infer.stats.context import Context
from infer.stats.toys.runner import Ensemble
from infer.stats.toys.statistic import Statistic
from infer.stats.wilks import observed_profile


class Hypothesis(NamedTuple):
    value: float
    truth: Floats
    deviance: float
    """Of the data's conditional fit; infinite if this value cannot give the data."""

    @property
    def is_possible(self) -> bool:
        return math.isfinite(self.deviance)

    def ensemble(self, statistic: Statistic, *rivals: Hypothesis) -> Ensemble:
        quantity = f"{statistic.value!r} against {[rival.value for rival in rivals]}"
        truths = [rival.truth for rival in rivals]
        return Ensemble(f"POI = {self.value!r}", quantity, self.truth, statistic, truths)


class Observed:
    def __init__(self, context: Context, box: Box) -> None:
        """`box` bounds the free fits, of the data and of the toys."""
        self.context, self.box, self.poi = context, box, context.model.poi
        self.profile = observed_profile(context, box)

    @property
    def best(self) -> Hypothesis:
        fit = self.profile.best
        return Hypothesis(self.profile.estimate, fit.x[0], float(fit.deviance[0]))

    def hypothesis(self, value: float) -> Hypothesis:
        value = float(value) + 0.0
        context, fit = self.context, self._fit(value)
        self.profile.remember(fit)
        truth = context.nominal(value) if context.model.asimov else fit.x[0]
        negative = (context.model.likelihood.yields(truth) < -2 * WALL_DEPTH).any()
        return Hypothesis(value, truth, math.inf if negative else float(fit.deviance[0]))

    def background(self, value: float) -> Hypothesis:
        """Events without any background rule out a POI of 0, but not the values next to it."""
        context, found = self.context, self.hypothesis(value)
        if not found.is_possible and not context.model.asimov:
            near = value + 1e-6 * (self.profile.estimate - value)
            box = self.box.holding(self.poi, near)
            truth = context.fitter.require(self._fit(near), context.data, box, "The fit").x[0]
            truth[self.poi] = value
            found = found._replace(truth=truth)
        context.expected_data(found.truth)  # Refuses negative yields.
        return found

    def statistic(self, tested: Hypothesis, *, one_sided: bool) -> Statistic:
        best = self.best
        height = max(tested.deviance - best.deviance, 0.0)
        if best.value == tested.value or (one_sided and best.value > tested.value):
            height = 0.0
        return Statistic(tested.value, self.box, one_sided, tested.truth, self.context.data, height)

    def _fit(self, value: float) -> Fits:
        """The starts do not depend on the values tested so far, which change with the toys."""
        context, box = self.context, self.box.holding(self.poi, value)
        starts = np.array([self.profile.best.x[0], context.nominal(value)])
        fit = context.fitter.fit(context.data, starts, box).lowest()
        if math.isinf(fit.deviance[0]):
            return fit
        context.search.improve(fit, context.data, box)
        return context.fitter.require(fit, context.data, box, "The fit")
