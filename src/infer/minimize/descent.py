"""A batch of fits under way, and the rules for a step that every method shares."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.likelihood import WALL_DEPTH, Evaluation, Likelihood

FIRST_SOFTNESS = 1e-3
HARDENING = 100


class Status(IntEnum):
    UNFINISHED = 0
    CONVERGED = 1
    IMPOSSIBLE = 2
    """Some yield stays negative, or zero in a bin with data, whatever the free parameters do."""


@dataclass(frozen=True)
class Scales:
    """How far each parameter naturally moves, as (parameter, 1) columns."""

    unit: Floats
    """The constraint's width, or the change in a free factor that the data would just notice."""
    free: Floats
    """1 for a free factor, whose scale grows with its value, otherwise 0."""
    inverse_stride: Floats
    """One over the longest step, in natural scales. Interpolations are not trusted further."""

    def natural(self, x: Floats) -> Floats:
        return np.asarray(self.unit + self.free * np.abs(x))

    def longest(self, x: Floats, step: Floats) -> Floats:
        """The fraction of each fit's step that may be taken."""
        strides = np.abs(step) * self.inverse_stride / self.natural(x)
        return np.asarray(1 / np.maximum(strides.max(axis=0), 1.0))


@dataclass
class Descent:
    """The state of some fits, with the batch on the last axis of every array."""

    x: Floats
    data: Floats
    lower: Floats
    upper: Floats
    softness: Floats
    value: Floats
    gradient: Floats
    status: Indices

    @classmethod
    def begin(
        cls, likelihood: Likelihood, x: Floats, data: Floats, lower: Floats, upper: Floats
    ) -> Descent:
        batch = x.shape[1]
        return cls(
            np.minimum(np.maximum(x, lower), upper),
            data,
            lower,
            upper,
            np.full((likelihood.n_poisson, batch), FIRST_SOFTNESS),
            np.full(batch, np.inf),
            np.zeros(x.shape),
            np.full(batch, Status.UNFINISHED, dtype=np.intp),
        )

    def take(self, fits: Indices) -> Descent:
        return Descent(*(array.take(fits, axis=-1) for array in vars(self).values()))

    def put(self, fits: Indices, part: Descent) -> None:
        for name in ("x", "softness", "value", "gradient", "status"):
            getattr(self, name)[..., fits] = getattr(part, name)

    def evaluate(self, likelihood: Likelihood, order: int, x: Floats | None = None) -> Evaluation:
        return likelihood.evaluate(self.x if x is None else x, self.data, self.softness, order)

    @property
    def inside(self) -> Mask:
        return (self.lower < self.x) & (self.x < self.upper)

    def pressed(self, direction: Floats) -> Mask:
        """The parameters that a bound stops from moving along `direction`."""
        low, high = self.x <= self.lower, self.x >= self.upper
        return (low & (high | (direction < 0))) | (high & (direction > 0))

    def moved(self, step: Floats) -> Floats:
        return np.minimum(np.maximum(self.x + step, self.lower), self.upper)

    def accepts(self, value: Floats, predicted: Floats) -> Mask:
        """Armijo's condition, with room for rounding."""
        noise = 1e-10 + 1e-14 * np.abs(self.value)
        return value <= self.value + 1e-4 * np.minimum(predicted, 0.0) + noise

    def shortened(self, step: Floats, value: Floats) -> Floats:
        """The fraction to try of a refused step: up to the first bound, or a parabola's minimum."""
        slope = np.einsum("kb,kb->b", self.gradient, step)
        parabola = np.nan_to_num(-0.5 * slope / (value - self.value - slope)).clip(0.1, 0.5)
        room = np.where(step > 0, self.upper - self.x, self.lower - self.x) / step
        first_bound = np.where(room > 0, room, np.inf).min(axis=0) * (1 + 1e-9)
        return np.asarray(np.where(first_bound < 0.99, first_bound, parabola))

    def too_soft(self, found: Evaluation) -> Mask:
        """The Poisson terms in which the soft wall still differs from the true likelihood."""
        counts = self.data[: len(found.means)]
        return found.in_wall & ((counts > WALL_DEPTH) | (found.means < -WALL_DEPTH))

    def finish(self, done: Mask, too_soft: Mask) -> None:
        """Close fits that are at a minimum, or harden their walls so that they go on."""
        too_soft = too_soft & done
        self.status[done & ~too_soft.any(axis=0)] = Status.CONVERGED
        if too_soft.any():
            self.softness[too_soft] /= HARDENING
            hardest = np.where(self.data[: len(too_soft)] > WALL_DEPTH, 1e-40, 1e-16)
            self.status[(self.softness < hardest).any(axis=0)] = Status.IMPOSSIBLE
