"""What a model's nominal yields are made of, as `check` and `inspect` see them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Mask
from infer.model.model import Model
from infer.workspace import spec


class Composition(NamedTuple):
    """One channel."""

    channel: spec.Channel
    yields: Floats
    """(sample, bin), at the reference point."""
    is_signal: Mask
    """The samples that the parameter of interest multiplies."""

    @property
    def signal(self) -> Floats:
        return np.asarray(self.yields[self.is_signal].sum(axis=0))

    @property
    def background(self) -> Floats:
        return np.asarray(self.yields[~self.is_signal].sum(axis=0))


def reference_point(model: Model) -> Floats:
    """The nominal values, but with the signal at full strength and no free factor at zero."""
    table = model.parameters
    is_factor = np.isin(table.types, ("normfactor", "shapefactor"))
    point = np.where(is_factor & ~table.fixed & (table.nominal == 0), 1.0, table.nominal)
    if model.poi_index is not None and is_factor[model.poi_index]:
        point[model.poi_index] = 1.0
    return point


def compositions(model: Model) -> Iterator[Composition]:
    poi = None if model.poi_index is None else model.parameters.modifiers[model.poi_index]
    with np.errstate(all="ignore"):
        yields = model.sample_yields(reference_point(model))
    for channel in model.channels:
        is_signal = [
            any(m.name == poi and isinstance(m, spec.NormFactor) for m in sample.modifiers)
            for sample in channel.samples
        ]
        yield Composition(channel, yields[channel.name], np.array(is_signal))
