"""Fits near a known point, stepping with its Hessian and correcting that from the gradients.

This is L-BFGS (Nocedal and Wright, Numerical Optimization, section 7.2) with an exact Hessian as
its first guess. It takes more steps than Newton's method, but each costs only a gradient.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from infer.minimize.descent import Descent, Scales, Status
from infer.minimize.factor import Inverse
from infer.model.arrays import Floats, Indices, Mask
from infer.model.likelihood import Likelihood

_MOST_STEPS = 60
_MOST_PINS = 4
_MOST_REFUSALS = 8

# Up to this many parameters, multiplying by the whole inverse beats solving block by block.
_DENSE_INVERSE = 500


class Guide:
    """One inverse Hessian, which many fits share."""

    def __init__(self, inverse: Inverse, free: Mask) -> None:
        self.free = free[:, None]
        self._inverse = inverse
        self._dense = inverse.times(np.eye(len(free))) if len(free) <= _DENSE_INVERSE else None

    def times(self, vectors: Floats) -> Floats:
        """For (parameter, batch) vectors."""
        return self._inverse.times(vectors) if self._dense is None else self._dense @ vectors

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
        # The dearer a Hessian is, the more a long memory pays.
        memory = min(max(len(held) // 20, 12), 40, len(held) + 1)
        self.secants: deque[_Secant] = deque(maxlen=memory)
        self.held = held
        self.pins: list[tuple[Floats, Floats]] = []
        """For each fit, one held parameter as a unit vector, and how the others follow it."""
        self._pin(np.arange(held.shape[1]))

    def _pin(self, fits: Indices) -> None:
        """Make the guide exact for these fits' first few held parameters, by rank-one updates."""
        left = self.held[:, fits] & self.guide.free
        for layer in range(_MOST_PINS):
            if layer == len(self.pins):
                if not left.any():
                    return
                self.pins.append((np.zeros(self.held.shape), np.zeros(self.held.shape)))
            pin = left & np.equal.outer(np.arange(len(left)), left.argmax(axis=0))
            left &= ~pin
            column = self.guide.times(pin * 1.0)
            for earlier, response in self.pins[:layer]:
                column -= response[:, fits] * _dot(earlier[:, fits], column)
            own = _dot(pin * 1.0, column)
            self.pins[layer][0][:, fits] = pin
            self.pins[layer][1][:, fits] = column / np.where(own > 0, own, np.inf)

    def hold(self, held: Mask) -> None:
        changed = np.flatnonzero((held != self.held).any(axis=0))
        if changed.size:
            self.held = held
            self._pin(changed)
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
        for pin, response in self.pins:
            step -= response * _dot(pin, step)
        for (move, change, weight), share in zip(self.secants, reversed(shares), strict=True):
            step += (share - weight * _dot(change, step)) * move
        step *= ~self.held
        return step

    def keep(self, fits: Indices) -> None:
        self.held = self.held.take(fits, axis=1)
        self.pins = [(a.take(fits, axis=1), b.take(fits, axis=1)) for a, b in self.pins]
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
    part.value, part.gradient = here.value, here.gradient
    walled = np.asarray(here.in_wall.any(axis=0))
    directions = _Directions(guide, part.pressed(-part.gradient))
    refusals = np.zeros(len(places), dtype=np.intp)
    live = np.isfinite(part.value)
    refused, retry = places[:0], part.x[:, :0]
    for remaining in reversed(range(most_steps)):
        step = directions.step(part.gradient)
        done = np.abs(_dot(part.gradient, step)) < 2 * tolerance
        # The same direction again, so that a step cut to reach a bound does reach it.
        step[:, refused] = retry
        ended = np.flatnonzero(live & (done | (refusals > _MOST_REFUSALS) | (not remaining)))
        if ended.size:
            part.status[done & ~walled] = Status.CONVERGED
            fits.put(places[ended], part.take(ended))
            live[ended] = False
        if live.sum() <= 0.7 * len(live):
            if not live.any():
                return
            kept = np.flatnonzero(live)
            part, step = part.take(kept), step.take(kept, axis=1)
            places, refusals, walled, live = places[kept], refusals[kept], walled[kept], live[kept]
            directions.keep(kept)

        step *= scales.longest(part.x, step)
        x = part.moved(step)
        trial = part.evaluate(likelihood, 1, x)
        move = x - part.x
        good = part.accepts(trial.value, _dot(part.gradient, move))
        # A refused step still measures the curvature, unless it overshot wildly.
        directions.learn(move, trial.gradient - part.gradient, trial.value < part.value + 10)
        refused, refusals = np.flatnonzero(~good), (refusals + 1) * ~good
        retry = step[:, refused]
        if refused.size:
            stay = part.take(refused)
            retry *= stay.shortened(retry, trial.value[refused])
            x[:, refused], trial.gradient[:, refused] = stay.x, stay.gradient
            trial.value[refused] = stay.value
        part.x, part.value, part.gradient = x, trial.value, trial.gradient
        walled = np.where(good, trial.in_wall.any(axis=0), walled)
        directions.hold(part.pressed(-part.gradient))
