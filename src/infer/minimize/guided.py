"""Fits near a known point, stepping with its Hessian and correcting that from the gradients.

This is L-BFGS (Nocedal and Wright, Numerical Optimization, section 7.2) with an exact Hessian as its
first guess. It takes more steps than Newton's method, but each costs only a gradient.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from infer.minimize.descent import Descent, Scales, Status
from infer.minimize.factor import Factor
from infer.model.arrays import Floats, Indices, Mask
from infer.model.likelihood import Likelihood

_MOST_STEPS = 60
_MEMORY = 12

# Up to this many parameters, multiplying by the whole inverse beats solving block by block.
_DENSE_INVERSE = 1000


class Guide:
    """One inverse Hessian, which many fits share."""

    def __init__(self, factor: Factor, free: Mask) -> None:
        self.free = free[:, None]
        self._factor = factor
        dense = len(free) <= _DENSE_INVERSE
        self._inverse = factor.solve(np.eye(len(free))[None])[0] if dense else None

    def times(self, vectors: Floats) -> Floats:
        """For (parameter, batch) vectors."""
        if self._inverse is None:
            return np.asarray(self._factor.solve(vectors[None])[0])
        return self._inverse @ vectors

    def response(self, parameters: Indices) -> Floats:
        """(parameter, batch): how the minimum moves per unit shift of each of these parameters."""
        unit = np.equal.outer(np.arange(len(self.free)), parameters).astype(float)
        columns = self.times(unit)
        own = _dot(unit, columns)
        return np.asarray(columns / np.where(own > 0, own, 1.0))


class _Secant(NamedTuple):
    move: Floats
    change: Floats
    weight: Floats
    """1 / (move . change), or 0 where the pair is not to be used."""


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("kb,kb->b", a, b))


class _Directions:
    """Each fit's own estimate of the inverse Hessian, without the parameters that it holds."""

    def __init__(self, guide: Guide, held: Mask) -> None:
        self.guide = guide
        self.secants: deque[_Secant] = deque(maxlen=min(_MEMORY, len(held) + 1))
        self.held = held
        self.pin, self.response = self._pinned(held)

    def _pinned(self, held: Mask) -> tuple[Floats, Floats]:
        """The guide is made exact for one held parameter, the usual case, by a rank-one update."""
        candidates = held & self.guide.free
        first = candidates.argmax(axis=0)
        pin = candidates & np.equal.outer(np.arange(len(held)), first)
        return pin.astype(float), self.guide.response(first)

    def hold(self, held: Mask) -> None:
        changed = np.flatnonzero((held != self.held).any(axis=0))
        if changed.size:
            self.held = held
            self.pin[:, changed], self.response[:, changed] = self._pinned(held[:, changed])
            for secant in self.secants:
                secant.weight[changed] = 0.0

    def learn(self, move: Floats, change: Floats, trusted: Mask) -> None:
        change *= ~self.held
        curvature = _dot(move, change)
        usable = trusted & (curvature > 1e-20) & (curvature < np.inf)
        if not usable.all():
            move[:, ~usable] = change[:, ~usable] = 0.0
        self.secants.append(_Secant(move, change, np.where(usable, 1 / curvature, 0.0)))

    def step(self, gradient: Floats) -> Floats:
        step = -gradient * ~self.held
        shares = []
        for move, change, weight in reversed(self.secants):
            shares.append(weight * _dot(move, step))
            step -= shares[-1] * change
        step = self.guide.times(step)
        step -= self.response * _dot(self.pin, step)
        for (move, change, weight), share in zip(self.secants, reversed(shares), strict=True):
            step += (share - weight * _dot(change, step)) * move
        step *= ~self.held
        return step

    def keep(self, fits: Indices) -> None:
        self.held, self.pin, self.response = (
            array.take(fits, axis=1) for array in (self.held, self.pin, self.response)
        )
        for i, secant in enumerate(self.secants):
            self.secants[i] = _Secant(*(array.take(fits, axis=-1) for array in secant))


@np.errstate(all="ignore")
def guided(
    likelihood: Likelihood,
    scales: Scales,
    guide: Guide,
    fits: Descent,
    tolerance: float,
    most_steps: int = _MOST_STEPS,
) -> None:
    """Move the fits downhill in place, until the predicted drop is under `tolerance`.

    Those that are slow, or that meet the wall at zero yield, are left unfinished.
    """
    places = np.arange(len(fits.status))
    part = fits.take(places)
    here = part.evaluate(likelihood, 1)
    part.value, part.gradient, walled = here.value, here.gradient, here.in_wall.any(axis=0)
    directions = _Directions(guide, part.pressed(-part.gradient))
    length = np.ones(len(places))
    live = np.isfinite(part.value)
    for remaining in reversed(range(most_steps)):
        step = directions.step(part.gradient)
        done = np.abs(_dot(part.gradient, step)) < 2 * tolerance
        ended = np.flatnonzero(live & (done | (length < 1e-6) | (not remaining)))
        if ended.size:
            part.status[done & ~walled] = Status.CONVERGED
            fits.put(places[ended], part.take(ended))
            live[ended] = False
        if live.sum() <= 0.7 * len(live):
            if not live.any():
                return
            kept = np.flatnonzero(live)
            part, step = part.take(kept), step.take(kept, axis=1)
            places, length, walled, live = places[kept], length[kept], walled[kept], live[kept]
            directions.keep(kept)

        step *= np.minimum(length, scales.longest(part.x, step))
        x = part.moved(step)
        trial = part.evaluate(likelihood, 1, x)
        move = x - part.x
        good = part.accepts(trial.value, _dot(part.gradient, move))
        # A refused step still measures the curvature, unless it overshot wildly.
        directions.learn(move, trial.gradient - part.gradient, trial.value < part.value + 10)
        refused = np.flatnonzero(~good)
        shorter = length[refused]
        if refused.size:
            stay = part.take(refused)
            shorter *= stay.shortened(step[:, refused], trial.value[refused])
            x[:, refused], trial.gradient[:, refused] = stay.x, stay.gradient
            trial.value[refused] = stay.value
        length.fill(1.0)
        length[refused] = shorter
        part.x, part.value, part.gradient = x, trial.value, trial.gradient
        walled = np.where(good, trial.in_wall.any(axis=0), walled)
        directions.hold(part.pressed(-part.gradient))
