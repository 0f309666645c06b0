"""Projected Newton's method with exact Hessians, on a batch of fits."""

import numpy as np

from infer.minimize.descent import HARDENING, Descent, Scales, Status
from infer.minimize.factor import Factor
from infer.model.arrays import Floats, Mask
from infer.model.likelihood import Likelihood

_MOST_STEPS = 400
_MOST_TRIALS = 25

# The drop in deviance that a last step may predict. It is still taken, and squares the error.
_LAST_STEP = 1e-5

# The predicted drop that is put down to rounding or to a kink when no step finds it.
_UNREACHABLE = 1e-5

# Below this predicted drop, a fit on negative curvature is at a saddle and needs a push.
_NEAR_SADDLE = 1e-2


@np.errstate(all="ignore")
def newton(
    likelihood: Likelihood, scales: Scales, fits: Descent, most_steps: int | None = None
) -> None:
    """Take the unfinished fits to a local minimum, in place."""
    stuck = np.zeros(len(fits.status), dtype=bool)
    size = likelihood.batch_size(2)
    for _ in range(most_steps or _MOST_STEPS):
        active = np.flatnonzero((fits.status == Status.UNFINISHED) & ~stuck)
        if not active.size:
            return
        for start in range(0, len(active), size):
            chunk = active[start : start + size]
            part = fits.take(chunk)
            stuck[chunk] = _iterate(likelihood, scales, part)
            fits.put(chunk, part)


def _iterate(likelihood: Likelihood, scales: Scales, fits: Descent) -> Mask:
    """One step of every fit. Returns those that can make no more."""
    here = fits.evaluate(likelihood, 2)
    assert here.hessian is not None
    fits.value, fits.gradient = here.value, here.gradient
    metric = (2 / scales.natural(fits.x) ** 2).T
    held = fits.pressed(-fits.gradient)
    while True:
        factor = Factor(here.hessian, held.T, metric)
        step = -factor.solve(fits.gradient.T[..., None])[..., 0].T
        blocked = fits.pressed(step) & ~held
        if not blocked.any():
            break
        held |= blocked
    drop = -0.5 * np.einsum("kb,kb->b", fits.gradient, step)
    sound = np.isfinite(drop + fits.value + factor.damping)

    saddle = sound & (factor.damping > 0) & (drop < _NEAR_SADDLE)
    if saddle.any():
        push = factor.downhill(saddle).T
        saddle = push.any(axis=0)
        step += push * np.where(np.einsum("kb,kb->b", fits.gradient, push) > 0, -1.0, 1.0)

    before, inside = fits.value.copy(), fits.inside
    too_soft = fits.too_soft(here)
    step = np.where(sound, step * scales.longest(fits.x, step), 0.0)
    # Only a last step needs its gradient: the next Hessian brings one anyway.
    _search_line(likelihood, fits, step, here.means, too_soft, int((drop < _LAST_STEP).any()))
    moved = fits.value < before - 1e-10
    done = sound & np.where(moved, (drop < _LAST_STEP) & ~saddle, drop < _UNREACHABLE)
    fits.finish(done, too_soft)
    hardened = done & (fits.status == Status.UNFINISHED)
    if hardened.any():
        # The harder wall pushes HARDENING times too much until the fit has backed out of it, which
        # would spoil the next Hessian. The old one knows the way out.
        push = fits.evaluate(likelihood, 1).gradient / HARDENING
        fits.x = fits.moved(np.where(hardened, -factor.solve(push.T[..., None])[..., 0].T, 0.0))
    # Reaching a bound that was very near is progress too: the next step is free of it.
    return np.asarray(~moved & ~done & ~(inside & ~fits.inside).any(axis=0))


def _search_line(
    likelihood: Likelihood, fits: Descent, step: Floats, means: Floats, too_soft: Mask, order: int
) -> None:
    """Move each fit along its step, as far as lowers the deviance, and update `too_soft`."""
    pending, part = np.arange(step.shape[1]), fits
    for _ in range(_MOST_TRIALS):
        x = part.moved(step)
        trial = part.evaluate(likelihood, order, x)
        good = part.accepts(trial.value, np.einsum("kb,kb->b", part.gradient, x - part.x))
        taken = pending[good]
        fits.x[:, taken] = x[:, good]
        fits.value[taken] = trial.value[good]
        if order:
            fits.gradient[:, taken] = trial.gradient[:, good]
        too_soft[:, taken] = part.too_soft(trial)[:, good]
        if good.all():
            return
        # A step through the wall at zero yield stops just inside it, where the Hessian sees it.
        to_wall = (means + part.softness) / (means - trial.means)
        crossed = (means > 0) & (trial.means < 0) & (part.data[: len(means)] == 0)
        to_wall = np.where(crossed, to_wall, np.inf).min(axis=0)
        fraction = np.where(to_wall < 0.9, to_wall, part.shortened(step, trial.value))
        step, means = (step * fraction)[:, ~good], means[:, ~good]
        pending = pending[~good]
        part = fits.take(pending)
