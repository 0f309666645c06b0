"""Where the asymptotic formulae stop holding."""

import math
from dataclasses import replace

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fitter
from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.composition import reference_point

TOYS_BELOW = 3.0
"""The effective background under which toys are the default."""
WARN_BELOW = 10.0

# Data this many times off a channel's nominal total show that the free factors start anywhere.
_MISMATCH = 2.0


def effective_background(model: Model) -> float:
    """(sum of s)^2 / (sum of s^2 / b) over the bins with signal, from the nominal yields.

    It is the background of the single bin that would be as sensitive as all of them, with the same
    total signal. Infinite for a model without a signal.
    """
    if model.poi_index is None:
        return math.inf
    point = reference_point(model)
    signal, background = _split(model, point)
    free = model.parameters.floating
    free[model.poi_index] = False
    if free.any() and _is_mismatched(model, signal, background):
        signal, background = _split(model, np.where(free, _fitted_factors(model, point), point))
    return _effective(signal, background)


def _split(model: Model, point: Floats) -> tuple[Floats, Floats]:
    """The signal and the background in each bin."""
    points = np.tile(point, (2, 1))
    points[:, model.poi_index] = 0.0, 1.0
    with np.errstate(all="ignore"):
        background, total = model.likelihood.yields(points)
    return total - background, background


def _is_mismatched(model: Model, signal: Floats, background: Floats) -> bool:
    """A blinded channel's count is NaN, which is never a mismatch."""
    return any(
        (count := model.observed[bins].sum()) < background[bins].sum() / _MISMATCH
        or count > _MISMATCH * (signal + background)[bins].sum()
        for bins in model.channel_bins.values()
    )


def _fitted_factors(model: Model, point: Floats) -> Floats:
    """The fit to the visible bins with the constrained parameters held, or `point` if it fails."""
    fitter = Fitter(replace(model, minimizer=None).without_bins(model.blinded))
    box = Box(*(np.where(model.parameters.constrained, point, end) for end in fitter.box))
    data = np.concatenate([np.nan_to_num(model.observed), model.likelihood.aux])
    fit = fitter.fit(data, fitter.start(data, box), box)
    return np.asarray(fit.x[0] if fit.converged[0] else point)


def _effective(signal: Floats, background: Floats) -> float:
    has_signal = signal > 1e-30 + 1e-14 * np.abs(background)
    if not has_signal.any():
        return math.inf
    signal, background = signal[has_signal], background[has_signal]
    if (background < 1e-30).any():
        return 0.0
    return float(signal.sum() ** 2 / (signal**2 / background).sum())


def wants_toys(effective: float) -> bool:
    """Rounding must not put a background of exactly 3 below the threshold."""
    return effective < TOYS_BELOW - 1e-9


def switch_note(effective: float) -> str:
    return (
        f"The effective background is only {effective:.3g} events, too few for the asymptotic "
        "formulae, so toys were used. --toys sets their number, and --asymptotic turns them off."
    )


def formulae_warning(effective: float) -> str | None:
    """What goes with an asymptotic result, if anything."""
    if effective >= WARN_BELOW - 1e-9:
        return None
    return (
        f"The effective background is only {effective:.3g} events, so the asymptotic formulae may "
        "undercover. Check the result with toys: --toys N."
    )
