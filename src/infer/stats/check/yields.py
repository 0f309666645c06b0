"""Yields and counts that an expert would frown at."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.check.concerns import Concern, Sighting
from infer.stats.composition import Composition
from infer.stats.low_counts import effective_background, formulae_warning
from infer.workspace import spec


def yield_sightings(part: Composition, observed: Floats) -> Iterator[Sighting]:
    channel, background = part.channel, part.background
    for sample in channel.samples:
        if not any(sample.data):
            yield Sighting(Concern.EMPTY_SAMPLE, sample.name, channel.name)
        for index, value in enumerate(sample.data):
            if value < 0:
                place = f"{channel.name}, bin {index}"
                yield Sighting(Concern.NEGATIVE_YIELD, sample.name, place, value, -value)
    for index in np.flatnonzero(background <= 0).tolist():
        size = float(background[index])
        yield Sighting(Concern.NO_BACKGROUND, channel.name, f"bin {index}", size, -size)
    for index in np.flatnonzero(observed % 1 > 0).tolist():
        yield Sighting(
            Concern.FRACTIONAL_DATA, channel.name, f"bin {index}", float(observed[index])
        )
    yield from _per_bin_errors(part)


def _per_bin_errors(part: Composition) -> Iterator[Sighting]:
    channel = part.channel
    mc_variance = np.zeros(channel.n_bins)
    # By modifier: the yields that it multiplies, and their variance.
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, channel.n_bins)))
    for sample, yields in zip(channel.samples, part.yields, strict=True):
        nominal = np.array(sample.data)
        factor = np.divide(yields, nominal, out=np.zeros_like(yields), where=nominal != 0)
        for modifier in sample.modifiers:
            if isinstance(modifier, spec.StatError | spec.BinError):
                mc_variance += (factor * modifier.data) ** 2
            if isinstance(modifier, spec.StatError):
                sums[modifier.name] += nominal, np.square(modifier.data)
            elif isinstance(modifier, spec.ShapeSys):
                sums[modifier.name] += nominal.clip(min=0), np.square(modifier.data)
    total = part.yields.sum(axis=0)
    for index in np.flatnonzero((mc_variance > total) & (total > 0)):
        ratio = float(np.sqrt(mc_variance[index] / total[index]))
        yield Sighting(Concern.MC_STATISTICS, channel.name, f"bin {index}", ratio, ratio)
    for name, (carried, variance) in sums.items():
        for index in np.flatnonzero((carried == 0) & (variance > 0)):
            error = float(np.sqrt(variance[index]))
            yield Sighting(
                Concern.IGNORED_ERROR, name, f"{channel.name}, bin {index}", error, error
            )


def low_count_sightings(model: Model) -> Iterator[Sighting]:
    if formulae_warning(effective := effective_background(model)):
        poi = model.analysis.measurement.config.poi
        yield Sighting(Concern.LOW_COUNTS, poi, "the bins with signal", effective)
