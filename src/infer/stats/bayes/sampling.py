"""Runs the chains until they agree with each other and the answer is precise enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.model.arrays import Floats
from infer.stats.bayes.chains import Chains, split_r_hat
from infer.stats.context import Context
from infer.stats.result import Record

FIRST_STEPS = 48
MOST_STEPS = 1500
MOST_DRAWS = 5_000_000
R_HAT_POI = 1.05
R_HAT_NUISANCE = 1.2
# In standard errors, between the first and the second half of the run.
MOST_DRIFT = 4.0
# A result that misses its precision by less than this factor comes with a warning, not an error.
TOLERATED_SHORTFALL = 3.0
# Past this many gradients times parameters, which take tens of seconds, twice the error will do.
COSTLY = 8e7
FEWEST_COSTLY = 150_000
MOST_KEPT_NUMBERS = 4_000_000
# Chains that need this many times their length to agree are creeping along a thin, curved ridge,
# where a trajectory twice as long is worth four.
CREEPING = 2.5
MOST_STRETCH = 32


class Diagnostics(Record, frozen=True, kw_only=True):
    chains: int
    draws: int
    gradients: int
    acceptance: float
    """At the full step size."""
    effective_draws: float
    """Of the POI's mean, or of the evidence."""
    r_hat: float
    worst_r_hat: float
    worst_parameter: str


@dataclass(frozen=True)
class Run:
    trace: Floats
    """(step, chain): the quantity that was followed."""
    points: Floats
    """(kept step, chain, free parameter)"""
    stride: int
    diagnostics: Diagnostics


def run_chains(
    context: Context,
    chains: Chains,
    follow: Callable[[], Floats],
    shortfall: Callable[[Floats], float],
    what: str,
    effort: float = 1.0,
) -> Run:
    """Record `follow()` after each step, until `shortfall` of that trace is at most 1.

    `shortfall` is the Monte Carlo error over the one wanted. `what` names the result in messages,
    and `effort` multiplies the number of steps allowed.
    """
    free, names = chains.target.free, context.model.parameters.names
    trace: list[Floats] = []
    points: list[Floats] = []
    stride, accepted, goal, spent = 1, 0.0, FIRST_STEPS, 0
    most = min(int(MOST_STEPS * effort), MOST_DRAWS // chains.size)
    with progress.task(f"Sampling {what}") as advance:
        while True:
            while len(trace) < goal:
                accepted += chains.advance().mean()
                if len(trace) % stride == 0:
                    points.append(chains.points.x[:, free])
                trace.append(follow())
                if (
                    len(points) >= 2 * FIRST_STEPS
                    and len(points) * points[0].size > MOST_KEPT_NUMBERS
                ):
                    points, stride = points[::2], 2 * stride
                spent += chains.stretch
                advance(1)
            draws, kept = np.array(trace), np.array(points)
            ranks = draws.ravel().argsort().argsort().reshape(draws.shape).astype(float)
            r_hat, others = float(split_r_hat(ranks)), split_r_hat(kept)
            steady = _drift(ranks) < MOST_DRIFT
            mixed = steady and r_hat < R_HAT_POI and others.max() < R_HAT_NUISANCE
            missing = shortfall(draws)
            costly = chains.evaluations > effort * max(COSTLY / len(free), FEWEST_COSTLY)
            if (mixed and missing <= (2 if costly else 1)) or spent >= most:
                break
            chains.note_slow(others)
            growth = float(np.clip(1.1 * missing**2, 1.2 if mixed else 1.5, 2))
            lag = max(_lag(r_hat, R_HAT_POI), _lag(others.max(), R_HAT_NUISANCE))
            cheap = chains.evaluations * len(free) < COSTLY / 4
            if creeping := lag > CREEPING and cheap and chains.stretch < MOST_STRETCH:
                chains.stretch = min(chains.stretch * (4 if lag > 8 else 2), MOST_STRETCH)
                growth = 1.0
            if creeping or not steady:
                # The warm-up was too short, so these steps were more of it.
                trace, points, accepted = [], [], 0.0
            affordable = len(trace) + math.ceil((most - spent) / chains.stretch)
            goal = max(min(int(goal * growth), affordable), FIRST_STEPS)

    worst = np.argsort(-others)
    if not (mixed and missing < TOLERATED_SHORTFALL):
        suspects = context.model.parameters.listed(free[worst[:3]])
        raise FitError(
            f"The sampling of {what} did not converge in {draws.size} draws (R-hat up to "
            f"{max(r_hat, others.max()):.2f}, Monte Carlo error {missing:.2g} times the one "
            f"wanted). The chains mix worst in {suspects}: check for a posterior with separate "
            "peaks or without an end, and use --fix, --bounds or --prior-range."
        )
    if missing > 1:
        context.warn(f"The Monte Carlo error of {what} is {missing:.2g} times the one asked for.")
    diagnostics = Diagnostics(
        chains=chains.size,
        draws=draws.size,
        gradients=chains.evaluations,
        acceptance=float(accepted / len(draws)),
        effective_draws=float(chains.size * draws.var() / max(draws.mean(axis=0).var(), 1e-300)),
        r_hat=r_hat,
        worst_r_hat=float(others.max()),
        worst_parameter=names[free[worst[0]]],
    )
    return Run(draws, kept, stride, diagnostics)


def _lag(r_hat: float, most: float) -> float:
    """About how many times longer the chains must run to bring R-hat down to `most`."""
    return (r_hat**2 - 1) / (most**2 - 1)


def _drift(draws: Floats) -> float:
    half = len(draws) // 2
    change = draws[half:].mean(axis=0) - draws[:half].mean(axis=0)
    return float(abs(change.mean()) * np.sqrt(len(change)) / max(change.std(), 1e-300))
