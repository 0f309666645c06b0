"""Asymptotic intervals: from the profile likelihood, or from the estimate and its error."""

import math
from typing import NamedTuple

import numpy as np

from infer.minimize.fitter import Fits
from infer.model.arrays import Floats
from infer.stats.asymptotics import chi2_level
from infer.stats.context import Context
from infer.stats.level_sets import LevelSets
from infer.stats.level_sets import Piece as Piece
from infer.stats.profile import Profile, until_settled
from infer.stats.result import Record, optional
from infer.stats.wilks import wald_error

MARGIN = 4.0
"""How far above the highest level a curve is drawn."""

_CURVE_POINTS = 41


class ProfileCurve(Record, frozen=True, kw_only=True):
    values: list[float]
    twice_delta_nll: list[float | None]
    """None where the model cannot give the data."""


class Region(NamedTuple):
    estimate: float
    pieces: list[Piece]
    curve: ProfileCurve


def profile_interval(context: Context, cl: float) -> Region:
    """Where the profile lies under the chi-square level."""
    profile = context.profile(context.model.poi)
    sets = LevelSets(profile, [chi2_level(cl)], MARGIN)

    def attempt() -> Floats:
        sets.find()
        return profile.heights(profile.at(np.linspace(*sets.span, _CURVE_POINTS))).value

    heights = list(map(optional, until_settled(attempt, profile)))
    values = np.linspace(*sets.span, _CURVE_POINTS)
    settle(context, profile.best)
    note_pieces(context, profile, cl, sets.pieces[0])
    curve = ProfileCurve(values=values.tolist(), twice_delta_nll=heights)
    return Region(profile.estimate, sets.pieces[0], curve)


def settle(context: Context, best: Fits) -> None:
    """Take over a scan's minimum if it is below the free fit, and say so."""
    gain = context.best_fit.deviance[0] - best.deviance[0]
    if context.settle(best):
        context.warn(
            f"The scan found a minimum {gain:.3g} lower in -2 ln L than the free fit had, and the "
            "result uses that one."
        )


def note_pieces(context: Context, profile: Profile, cl: float, pieces: list[Piece]) -> None:
    """Warn of an interval that is open, disconnected or cut off."""
    index = profile.index
    what = f"The {100 * cl:g}% interval of {context.model.parameters.names[index]}"
    low, high = pieces[0][0], pieces[-1][1]
    if index == context.model.poi_index:
        context.note_poi(high)
    if len(pieces) > 1:
        context.warn(f"{what} is disconnected: the profile has several minima.")
    if low is None or high is None:
        context.warn(f"{what} is open: the profile never rises to its level.")
    if low == profile.box.lower[index] or high == profile.box.upper[index]:
        context.warn(f"{what} stops at a bound, where Wilks's theorem is only approximate.")


def wald_interval(context: Context, cl: float) -> Region:
    """The estimate plus and minus so many HESSE errors, cut off at the bounds."""
    profile = context.profile(context.model.poi)
    centre, error, z = profile.estimate, wald_error(profile), math.sqrt(chi2_level(cl))
    bounds = profile.box.lower[profile.index], profile.box.upper[profile.index]
    ends = centre + np.array([-z, z]) * error
    low, high = ends.clip(*bounds).tolist()
    if [low, high] != ends.tolist():
        context.warn(
            f"The interval is cut off at a bound of {context.model.poi_name}, where the Wald "
            "approximation is poor. A Feldman-Cousins interval covers there."
        )
    context.note_poi(high)
    values = np.linspace(*(centre + np.array([-1, 1]) * max(2.5, z + 0.5) * error).clip(*bounds))
    heights = ((values - centre) / error) ** 2
    curve = ProfileCurve(values=values.tolist(), twice_delta_nll=list(map(optional, heights)))
    return Region(centre, [(low, high)], curve)
