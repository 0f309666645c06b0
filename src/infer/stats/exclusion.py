"""Asymptotic upper limits, from two profiles: of the data, and of background-only Asimov data."""

import math
from typing import NamedTuple

import numpy as np

from infer.errors import InputError
from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.model.arrays import Floats, Indices
from infer.stats import asymptotics
from infer.stats.context import Context
from infer.stats.normal import sigmas
from infer.stats.profile import FAR, Heights, Profile, fit_together, square_root, until_settled
from infer.stats.result import Record
from infer.stats.roots import rising_roots

METHOD_NAMES = {"cls": "CLs", "clsb": "CLs+b"}

_LOG_OBSERVED = {"cls": asymptotics.log_cls, "clsb": asymptotics.log_clsb}
_EXPECTED = {"cls": asymptotics.expected_cls, "clsb": asymptotics.expected_clsb}
_CURVE_POINTS = 30
_NOWHERE = np.empty(0)


class Limits(NamedTuple):
    """None where no limit exists."""

    observed: float | None
    """On the context's data, which are predicted if it is blind."""
    expected: list[float | None]


class LimitCurve(Record, frozen=True, kw_only=True):
    """CLs or CLs+b against the POI."""

    values: list[float]
    observed: list[float] | None
    """None when blind."""
    expected: list[list[float]]
    """The band at each value."""
    predicted: list[float] | None = None
    """When blind: on the predicted data, unless those are the expected ones."""


class Summary(NamedTuple):
    """What a grid wants of one signal point. All but the bands are on the context's data."""

    cls: float
    cls_expected: list[float]
    limits: Limits
    z: float
    """The local significance; infinite if the background alone cannot give the data."""
    log_cls: float
    q_asimov: float
    """These two still tell points apart where CLs underflows."""


def background_value(context: Context) -> float:
    """The POI in the hypothesis behind CLb: 0, unless the user's bounds start higher."""
    return float(context.positive_box.lower[context.model.poi])


def as_expected(context: Context) -> bool:
    """Whether the data are the background-only Asimov data themselves."""
    return context.model.asimov and context.inject == background_value(context)


def asimov_profile(context: Context, truth: Floats, box: Box, index: int | None = None) -> Profile:
    """The profile of the POI, or of another parameter, for the Asimov data at `truth`."""
    perfect = Fits(truth[None].copy(), np.zeros(1), np.zeros((1, len(truth))))
    index = context.model.poi if index is None else index
    return Profile(context.search, context.expected_data(truth), index, box, perfect)


class Exclusion:
    def __init__(self, context: Context) -> None:
        self.context = context
        model, box = context.model, context.positive_box
        self.floor, self.as_expected = background_value(context), as_expected(context)
        if self.as_expected:
            self.observed = self.asimov = asimov_profile(context, context.truth(self.floor), box)
            return
        best = context.minimum(box, "The fit")
        self.observed = Profile(context.search, context.data, model.poi, box, best)
        at_floor = self.observed.estimate == self.floor and not model.asimov
        truth = best.x[0] if at_floor else context.truth(self.floor, best.x[0])
        self.asimov = asimov_profile(context, truth, box)
        if not at_floor and not model.asimov:
            self.observed.remember(context.conditional_fit(self.floor))

    def statistics(
        self,
        observed_at: Floats,
        asimov_at: Floats,
        *,
        thorough: bool = False,
        sketch: bool = False,
    ) -> tuple[Heights, Heights]:
        """q-tilde of the data at some POI values, and of the Asimov data at others."""
        above = observed_at > self.observed.estimate
        requests = [(self.asimov, asimov_at), (self.observed, observed_at[above])]
        asimov, observed = fit_together(requests, thorough=thorough, sketch=sketch)
        q = Heights(np.zeros(len(above)), np.zeros(len(above)))
        q.value[above], q.slope[above] = self.observed.heights(observed)
        q.value[observed_at <= self.observed.estimate] = 0.0
        return q, self.asimov.heights(asimov)

    def limits(self, cl: float, method: str = "cls", *, observed: bool = True) -> Limits:
        """The band's five roots and the observed one are sought together, in the same batches."""
        return self._limits(cl, method, observed, _NOWHERE)[0]

    def summary(self, cl: float, value: float = 1.0) -> Summary:
        """CLs at POI = `value`, the limits and the significance, all from shared fits."""
        limits, q, q_asimov = self._limits(cl, "cls", True, np.array([value]))
        log_cls = asymptotics.log_cls(q[0], q_asimov[0])
        band = asymptotics.expected_cls(q_asimov[0])
        return Summary(math.exp(log_cls), band, limits, self._z(), log_cls, q_asimov[0])

    def _z(self) -> float:
        context, profile = self.context, self.observed
        if profile.estimate == self.floor:
            return 0.0
        at_floor = (
            profile.at(np.array([self.floor]), thorough=True)
            if context.model.asimov
            else context.conditional_fit(self.floor)
        )
        return math.sqrt(profile.heights(at_floor).value[0])

    def _limits(
        self, cl: float, method: str, observed: bool, also: Floats
    ) -> tuple[Limits, list[float], list[float]]:
        """With both statistics at `also`, which join the last batch."""
        if method == "clsb" and cl <= 0.5:
            raise InputError(f"A CLs+b limit needs a confidence level above 0.5, not {cl:g}.")
        targets = np.array(asymptotics.expected_separations(cl, method))
        # This makes either p-value sqrt(q) for data equal to the background, so nearly linear.
        halving = math.log(2) if method == "cls" else 0.0
        level, scale = sigmas(math.log1p(-cl) - halving), self.asimov.scale
        guess = np.append(targets * scale, self.observed.estimate - self.floor + level * scale)
        seek = np.append(targets > 0, observed and not self.as_expected)
        if method == "clsb" and seek[5]:
            seek[5] = not self._excludes_everything(cl)
        sought = np.flatnonzero(seek)
        upper = self.observed.box.upper[self.observed.index]
        furthest = min(upper - self.floor, FAR * guess[sought].max())

        def straightened(q: Heights, q_asimov: Heights, step: float) -> float:
            moved = (max(h.value[-1] + h.slope[-1] * step, 0.0) for h in (q, q_asimov))
            return sigmas(_LOG_OBSERVED[method](*moved) - halving)

        def excess(which: Indices, distance: Floats) -> tuple[Floats, Floats]:
            values, in_band = self.floor + distance, sought[which] < 5
            q, q_asimov = self.statistics(values[~in_band], values)
            value, slope = square_root(q_asimov)
            value[in_band] -= targets[sought[which[in_band]]]
            if not in_band[-1]:
                shift = 1e-6 * distance[-1]
                here, near = straightened(q, q_asimov, 0.0), straightened(q, q_asimov, shift)
                value[-1], slope[-1] = here - level, (near - here) / shift
            return value, slope

        def attempt() -> Floats:
            roots = np.zeros(6)
            roots[sought] = rising_roots(excess, guess[sought], furthest)
            found = roots > 0
            guess[found] = roots[found]
            values = self.floor + roots
            q, q_asimov = self.statistics(
                np.append(also, values[5:][found[5:]]),
                np.append(also, values[found]),
                thorough=True,
            )
            return np.concatenate([values, q.value[: len(also)], q_asimov.value[: len(also)]])

        found, q, q_asimov = np.split(
            until_settled(attempt, self.observed, self.asimov), [6, 6 + len(also)]
        )
        values = [None if math.isnan(value) else value for value in found.tolist()]
        on_data = values[2 if self.as_expected else 5] if observed else None
        return Limits(on_data, values[:5]), q.tolist(), q_asimov.tolist()

    def _excludes_everything(self, cl: float) -> bool:
        """Whether a deficit puts CLs+b under the level for the faintest signal."""
        faint = np.array([self.floor + 3e-3 * self.asimov.scale])
        q, q_asimov = self.statistics(faint, faint, thorough=True)
        return asymptotics.log_clsb(q.value[0], q_asimov.value[0]) <= math.log1p(-cl)

    def note(self, limits: Limits, cl: float, method: str = "cls") -> None:
        note_limits(self.context, limits, cl, method)

    def curve(self, limits: Limits, method: str = "cls") -> LimitCurve:
        """What the plot shows: up to a little beyond the largest limit."""
        floor, profile = self.floor, self.asimov
        found = [value for value in (limits.observed, *limits.expected) if value is not None]
        end = floor + (1.15 * (max(found) - floor) if found else 0.0)
        if None in limits.expected:
            end = max(end, floor + 20 * profile.scale)
        values = np.linspace(floor, min(end, profile.box.upper[profile.index]), _CURVE_POINTS + 1)
        if method == "clsb":
            # It tends to CLb there, which the two vanishing statistics cannot give.
            values[0] += 0.05 * (values[1] - floor)
        q, q_asimov = self.statistics(_NOWHERE if self.as_expected else values, values, sketch=True)
        pairs = zip(q.value.tolist(), q_asimov.value.tolist(), strict=False)
        on_data = [math.exp(_LOG_OBSERVED[method](*pair)) for pair in pairs] or None
        return LimitCurve(
            values=values.tolist(),
            observed=None if self.context.blind else on_data,
            expected=[_EXPECTED[method](value) for value in q_asimov.value.tolist()],
            predicted=on_data if self.context.blind else None,
        )


def note_limits(context: Context, limits: Limits, cl: float, method: str = "cls") -> None:
    """Warn of limits that do not exist, exclude everything or pass the workspace's bound."""
    model, floor = context.model, background_value(context)
    context.note_poi(limits.observed, *limits.expected)
    names = [f"expected {n:+d} sigma" if n else "median expected" for n in asymptotics.BAND_SIGMAS]
    named = dict(zip(names, limits.expected, strict=True))
    if not as_expected(context):
        named = {"predicted" if context.blind else "observed": limits.observed, **named}
    if missing := [name for name, value in named.items() if value is None]:
        reach = (
            f"up to the bound on {model.poi_name}"
            if math.isfinite(model.parameters.upper[model.poi])
            else f"however large {model.poi_name} is, since the model can absorb the signal"
        )
        context.warn(
            f"No limit exists ({', '.join(missing)}): {METHOD_NAMES[method]} stays above "
            f"{1 - cl:g} {reach}."
        )
    if limits.observed == floor:
        context.warn(
            f"The deficit in the data makes CLs+b exclude every value of {model.poi_name}, so "
            f"the limit is {floor:g}. CLs does not exclude what the search cannot see."
        )
