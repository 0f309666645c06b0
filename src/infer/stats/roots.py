"""Root finding on profiles, where each value costs a fit and its slope comes free."""

from collections.abc import Callable

import numpy as np

from infer.errors import FitError
from infer.model.arrays import Floats, Indices

# Takes which roots are still sought and a distance for each; returns values and slopes.
Function = Callable[[Indices, Floats], tuple[Floats, Floats]]

_MOST_STEPS = 100

# Newton's last step is not evaluated, and leaves an error of about its square.
_LAST_STEP = 1e-3
_BRACKET = 1e-7

# This many times further out than expected, a function that gains so small a share of what it lacks
# for each factor of e in distance has levelled out.
_OUTER = 300
_LEVEL = 1e-2


def rising_roots(function: Function, guess: Floats, furthest: Floats | float) -> Floats:
    """Where each of several functions, all negative at a distance of zero, first reaches zero.

    Newton's method, kept inside a bracket. NaN where a function is still negative at `furthest`, or
    levels out below zero. A value may be +inf, for a distance at which the model is impossible.
    """
    furthest = np.broadcast_to(furthest, guess.shape)
    x = np.minimum(guess, furthest)
    below, above = np.zeros(len(x)), np.full(len(x), np.inf)
    roots = np.full(len(x), np.nan)
    last_move = np.full(len(x), np.inf)
    active = np.arange(len(x))
    for count in range(_MOST_STEPS):
        if not active.size:
            return roots
        here = x[active]
        value, slope = function(active, here)
        low = below[active] = np.where(value < 0, here, below[active])
        high = above[active] = np.where(value < 0, above[active], here)
        with np.errstate(all="ignore"):
            newton = np.where(slope > 0, here - value / slope, np.nan)
        move = np.abs(newton - here)
        bracketed = np.isfinite(high)
        # Without a bracket, stride outwards, but not so fast that fits lose their warm starts.
        stride = np.minimum(here * (3 if count < 4 else 10), furthest[active])
        trusted = (low <= newton) & (newton <= np.minimum(high, stride))
        trusted &= ~bracketed | (move < 0.7 * last_move[active])
        following = np.where(trusted, newton, np.where(bracketed, (low + high) / 2, stride))
        found = (trusted & (move < _LAST_STEP * here)) | (high - low < _BRACKET * here)
        roots[active[found]] = following[found]
        last_move[active] = np.abs(following - here)
        x[active] = following
        level = ~bracketed & (here > _OUTER * guess[active]) & (slope * here < -_LEVEL * value)
        active = active[~found & ~level & (low < furthest[active])]
    raise FitError("The search along the profile likelihood did not converge.")
