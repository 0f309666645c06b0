"""The two profiles behind asymptotic CLs: of the data, and of the background-only Asimov data."""

import math
from typing import NamedTuple

import numpy as np

from infer.minimize.fitter import Fits
from infer.model.arrays import Floats, Indices
from infer.stats import asymptotics
from infer.stats.context import Context
from infer.stats.normal import sigmas
from infer.stats.profile import FAR, Heights, Profile, fit_together, square_root, until_settled
from infer.stats.roots import rising_roots


class Limits(NamedTuple):
    """None where no limit exists."""

    observed: float | None
    expected: list[float | None]


class Exclusion:
    def __init__(self, context: Context) -> None:
        self.context = context
        search, poi, box = context.search, context.model.poi, context.positive_box
        best = context.minimum(box, "The fit")
        self.observed = Profile(search, context.data, poi, box, best)
        self.floor = float(box.lower[poi])
        at_floor = self.observed.estimate == self.floor and not context.model.asimov
        truth = best.x[0] if at_floor else context.truth(self.floor, best.x[0])
        perfect = Fits(truth[None].copy(), np.zeros(1), np.zeros((1, len(truth))))
        self.asimov = Profile(search, context.expected_data(truth), poi, box, perfect)
        if not at_floor and not context.model.asimov:
            self.observed.remember(context.conditional_fit(self.floor))

    def statistics(
        self, observed_at: Floats, asimov_at: Floats, *, thorough: bool = False
    ) -> tuple[Heights, Heights]:
        """q-tilde of the data at some POI values, and of the Asimov data at others."""
        above = observed_at > self.observed.estimate
        requests = [(self.asimov, asimov_at), (self.observed, observed_at[above])]
        asimov, observed = fit_together(requests, thorough=thorough)
        q = Heights(np.zeros(len(above)), np.zeros(len(above)))
        q.value[above], q.slope[above] = self.observed.heights(observed)
        q.value[observed_at <= self.observed.estimate] = 0.0
        return q, self.asimov.heights(asimov)

    def limits(self, cl: float, *, observed: bool = True) -> Limits:
        """The band's five roots and the observed one are sought together, in the same batches."""
        targets = np.array(asymptotics.expected_separations(cl))
        level = _straightened(math.log1p(-cl))
        scale = self.asimov.scale
        guess = targets * scale
        if observed:
            guess = np.append(guess, self.observed.estimate - self.floor + level * scale)
        upper = self.observed.box.upper[self.observed.index]
        furthest = min(upper - self.floor, FAR * guess.max())

        def excess(which: Indices, distance: Floats) -> tuple[Floats, Floats]:
            values, in_band = self.floor + distance, which < len(targets)
            q, q_asimov = self.statistics(values[~in_band], values)
            value, slope = square_root(q_asimov)
            value[in_band] -= targets[which[in_band]]
            if not in_band[-1]:
                shift = 1e-6 * distance[-1]
                here, near = (
                    _straightened(
                        asymptotics.log_cls(
                            max(q.value[0] + q.slope[0] * step, 0.0),
                            max(q_asimov.value[-1] + q_asimov.slope[-1] * step, 0.0),
                        )
                    )
                    for step in (0.0, shift)
                )
                value[-1], slope[-1] = here - level, (near - here) / shift
            return value, slope

        def attempt() -> Floats:
            roots = rising_roots(excess, guess, furthest)
            found = np.isfinite(roots)
            guess[found] = roots[found]
            values = self.floor + roots
            self.statistics(values[5:][found[5:]], values[found], thorough=True)
            return values

        found = until_settled(attempt, self.observed, self.asimov)
        values = [None if math.isnan(value) else value for value in found.tolist()]
        return Limits(values[5] if observed else None, values[:5])


def _straightened(log_cls: float) -> float:
    """A function of CLs that is sqrt(q) for data equal to the background, so nearly linear."""
    return sigmas(log_cls - math.log(2))
