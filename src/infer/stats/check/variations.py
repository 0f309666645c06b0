"""Systematic variations that an expert would frown at."""

from collections.abc import Iterator

import numpy as np

from infer.model.arrays import Floats
from infer.model.interpolation import DEGREE, SMALLEST_END, rate_polynomial, smooth_abs
from infer.stats.check.concerns import Concern, Sighting
from infer.stats.composition import Composition
from infer.workspace import spec

NOTICEABLE = 0.01
"""A shift counts from this fraction of the bin's background, or of its signal for a signal."""
ENORMOUS = 2.0
ALIKE = 0.5
"""The cosine between a shape's up and down shifts from which they go the same way."""
ROUNDING = 1e-6

_ALPHAS = np.linspace(-1, 1, 41)
_POWERS = _ALPHAS ** np.arange(1, DEGREE + 1)[:, None]


def variation_sightings(part: Composition) -> Iterator[Sighting]:
    for sample, yields, is_signal in zip(
        part.channel.samples, part.yields, part.is_signal, strict=True
    ):
        whole = abs(part.yields[part.is_signal == is_signal]).sum(axis=0)
        nominal = np.array(sample.data)
        # What one event of the template is of its bin, given the sample's factors.
        scale = _ratio(abs(yields).sum(), abs(nominal).sum(), 1.0)
        per_event = _ratio(scale, whole, 1.0)
        place = f"{part.channel.name}, {sample.name}"
        yield from _rates(sample, float((abs(nominal) * per_event).max()), place)
        yield from _shapes(sample, nominal, per_event, place)


def _ratio(top: Floats | float, bottom: Floats | float, otherwise: float) -> Floats:
    return np.where(bottom != 0, top / np.where(bottom != 0, bottom, 1), otherwise)


def _rates(sample: spec.Sample, share: float, place: str) -> Iterator[Sighting]:
    modifiers = [m for m in sample.modifiers if isinstance(m, spec.NormSys)]
    if not modifiers or not share:
        return
    ends = np.array([(m.data.hi, m.data.lo) for m in modifiers])
    logs = np.log(np.maximum(ends, SMALLEST_END))
    lowest = 1 + (rate_polynomial(logs[:, 0], logs[:, 1]) @ _POWERS).min(axis=1)
    for modifier, (hi, lo), least in zip(modifiers, ends.tolist(), lowest.tolist(), strict=True):
        shift = max(hi - 1, lo - 1, key=abs)
        weight = abs(shift) * share
        if least < -ROUNDING and modifier.data.interpolation == "code4":
            yield Sighting(
                Concern.NEGATIVE_INTERPOLATION, modifier.name, place, least, -least * share
            )
        if weight < NOTICEABLE:
            continue
        if max(hi, lo) >= ENORMOUS or min(hi, lo) <= 1 / ENORMOUS:
            extreme = max(hi, lo) if max(hi, lo) >= ENORMOUS else min(hi, lo)
            yield Sighting(Concern.ENORMOUS, modifier.name, place, extreme, weight)
        if (hi - 1) * (lo - 1) >= 0:
            yield Sighting(Concern.ONE_SIDED, modifier.name, place, shift, weight)


def _shapes(
    sample: spec.Sample, nominal: Floats, per_event: Floats, place: str
) -> Iterator[Sighting]:
    modifiers = [m for m in sample.modifiers if isinstance(m, spec.HistoSys)]
    if not modifiers:
        return
    up = np.array([m.data.hi_data for m in modifiers]) - nominal
    down = np.array([m.data.lo_data for m in modifiers]) - nominal
    larger = np.where(abs(up) >= abs(down), up, down)
    weights = abs(larger) * per_event
    lengths = np.linalg.norm(up * per_event, axis=1) * np.linalg.norm(down * per_event, axis=1)
    one_sided = (up * down * per_event**2).sum(axis=1) >= ALIKE * lengths
    lowest = np.zeros_like(up)
    for alpha, rounded in zip(_ALPHAS, smooth_abs(_ALPHAS)[0], strict=True):
        lowest = np.minimum(lowest, alpha * (up - down) / 2 + rounded * (up + down) / 2)
    lowest += nominal
    highest = np.maximum(up, down) + nominal
    is_positive = nominal > 0
    is_negative = (nominal >= 0) & (lowest < -ROUNDING * abs(larger)) & (sample.morphing is None)
    is_high = highest >= ENORMOUS * nominal
    is_enormous = is_positive & (is_high | (lowest <= nominal / ENORMOUS))
    for concern, values, weight in (
        (Concern.NEGATIVE_INTERPOLATION, lowest, weights * is_negative),
        (Concern.ENORMOUS, np.where(is_high, highest, lowest), weights * is_enormous),
        (Concern.ONE_SIDED, larger, weights * one_sided[:, None]),
    ):
        for row in np.flatnonzero(weight.max(axis=1) >= NOTICEABLE):
            worst = weight[row].argmax()
            size = float(values[row, worst] / nominal[worst]) if nominal[worst] else None
            where = f"{place}, bin {worst}"
            yield Sighting(concern, modifiers[row].name, where, size, float(weight[row, worst]))
