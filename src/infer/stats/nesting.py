"""Whether one model is another with some free factors held."""

from typing import NamedTuple

import numpy as np

from infer.minimize.box import Box
from infer.model.arrays import Floats
from infer.model.model import Model

TRIALS = 8


class Nesting(NamedTuple):
    held: dict[str, float]
    at_bound: bool
    """Whether some held value lies at an end of its range."""

    @property
    def one_sided(self) -> bool:
        return self.at_bound and len(self.held) == 1


def yields_by_name(model: Model, yields: Floats) -> Floats:
    """Bins in an order that does not depend on that of the channels."""
    return np.concatenate([yields[..., bins] for _, bins in sorted(model.channel_bins.items())], -1)


def find_nesting(large: Model, large_box: Box, small: Model, small_box: Box) -> Nesting | None:
    """Match parameters by name, and compare the yields at random points.

    The larger model's further free factors are tried at their values in the smaller model, or
    else at 0 and at 1. Its further constrained parameters must then have no effect.
    """
    table, theirs = large.parameters, small.parameters
    place = {name: index for index, name in enumerate(table.names)}
    varying = np.flatnonzero(small_box.lower < small_box.upper)
    if any(theirs.names[i] not in place for i in varying):
        return None
    common = np.array([place[theirs.names[i]] for i in varying], dtype=np.intp)
    for field in ("aux", "sigma", "tau"):
        own, other = getattr(table, field)[common], getattr(theirs, field)[varying]
        if not np.allclose(own, other, rtol=1e-9, atol=0, equal_nan=True):
            return None
    lower, upper = small_box.lower[varying], small_box.upper[varying]
    if np.any(large_box.lower[common] > lower) or np.any(large_box.upper[common] < upper):
        return None
    extra = (large_box.lower < large_box.upper) & ~table.constrained
    extra[common] = False
    if not extra.any():
        return None

    rng = np.random.default_rng(0)
    x, y = _scattered(large, large_box, rng), _scattered(small, small_box, rng)
    x[:, common] = y[:, varying]
    wanted = yields_by_name(small, small.likelihood.yields(y))
    known = dict(zip(theirs.names, small_box.lower, strict=True))
    indices = np.flatnonzero(extra)
    is_poi = indices == large.poi_index
    for guess in (0.0 * indices, 1.0 * ~is_poi, 1.0 + 0 * indices):
        values = np.array(
            [known.get(table.names[i], g) for i, g in zip(indices, guess, strict=True)]
        )
        x[:, indices] = values
        low, high = large_box.lower[indices], large_box.upper[indices]
        found = yields_by_name(large, large.likelihood.yields(x))
        if np.all((low <= values) & (values <= high)) and np.allclose(found, wanted, 1e-9, 1e-12):
            held = {table.names[i]: v for i, v in zip(indices, values.tolist(), strict=True)}
            return Nesting(held, bool(np.any((values == low) | (values == high))))
    return None


def _scattered(model: Model, box: Box, rng: np.random.Generator) -> Floats:
    table = model.parameters
    noise = rng.uniform(-1, 1, (TRIALS, len(table))) * np.nan_to_num(table.width, nan=0.5)
    return np.asarray((table.nominal + noise).clip(*box))
