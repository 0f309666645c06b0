"""The bounds of a batch of fits."""

from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices


class Box(NamedTuple):
    """Bounds, as (parameter,) or (batch, parameter). A parameter is held where they are equal."""

    lower: Floats
    upper: Floats

    def holding(self, index: int | Indices, values: float | Floats) -> Box:
        """Hold a parameter, at one value per fit. Each fit may hold a different one."""
        return self.bounding(index, values, values)

    def bounding(self, index: int | Indices, low: float | Floats, high: float | Floats) -> Box:
        """Replace one parameter's bounds."""
        batch = np.broadcast_shapes(self.lower.shape[:-1], *map(np.shape, (index, low, high)))
        lower, upper = (np.broadcast_to(a, (*batch, a.shape[-1])).copy() for a in self)
        place = (np.arange(batch[0]), index) if batch else (index,)
        lower[place], upper[place] = low, high
        return Box(lower, upper)

    def take(self, fits: int | slice | Indices) -> Box:
        return self if self.lower.ndim == 1 else Box(self.lower[fits], self.upper[fits])
