"""Conditional fits where the likelihood may have several minima."""

import numpy as np

from infer.minimize.box import Box
from infer.minimize.fitter import Fits
from infer.minimize.search import Search
from infer.model.arrays import Floats
from infer.stats.profile import Profile, until_settled


def lowest_fits(search: Search, data: Floats, starts: Floats, box: Box) -> Fits:
    """Fit from each start and search on. Infinite where the held values cannot give the data."""
    fits = search.fitter.fit(data, starts, box)
    failed = np.flatnonzero(np.isnan(fits.deviance))
    search.fitter.require(fits.take(failed), data, box.take(failed), "The fit")
    search.improve(fits, data, box)
    return fits


def height_at(profile: Profile, value: float) -> float:
    """-2 ln of the profile likelihood ratio at a value that a result quotes."""

    def attempt() -> Floats:
        return profile.heights(profile.at(np.array([value]), thorough=True)).value

    return float(until_settled(attempt, profile)[0])
