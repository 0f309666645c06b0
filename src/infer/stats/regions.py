"""Asymptotic intervals: from the profile likelihood, or from the estimate and its error."""

import math
from typing import NamedTuple

import numpy as np

from infer.stats.asymptotics import chi2_level
from infer.stats.context import Context
from infer.stats.result import Record, optional
from infer.stats.wilks import wald_error

Piece = tuple[float | None, float | None]
"""It stops at a bound. An end is None if there is none, and the profile never rises enough."""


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
    levels = np.repeat([chi2_level(cl), chi2_level(cl) + 4], 2)
    ends = profile.crossings(levels, np.array([-1.0, 1.0, -1.0, 1.0]))
    bounds = [profile.box.lower[profile.index], profile.box.upper[profile.index]] * 2
    ends = np.where(np.isnan(ends), bounds, ends)
    values = np.linspace(*ends[2:].clip(*(profile.estimate + profile.scale * np.array([-9, 9]))))
    heights = profile.heights(profile.at(values)).value
    curve = ProfileCurve(values=values.tolist(), twice_delta_nll=list(map(optional, heights)))
    return Region(profile.estimate, [(optional(ends[0]), optional(ends[1]))], curve)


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
