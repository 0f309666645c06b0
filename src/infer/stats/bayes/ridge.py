"""The profile likelihood of the POI as a short table, which guides the sampling."""

from dataclasses import dataclass

import numpy as np

from infer.errors import FitError
from infer.model.arrays import Floats
from infer.stats.bayes.priors import LogDensity
from infer.stats.context import Context
from infer.stats.profile import Profile

# From the best fit, in units of its error. Each row is one batch of fits.
DISTANCES = np.geomspace(0.25, 1000, 24).reshape(-1, 3)
FURTHEST_SIGMAS = 6.5
# A likelihood that levels out this far below its peak has a tail too low to matter.
PROPER_SIGMAS = 4.5
SMOOTH_NODES = 24
MOST_WALKS = 3


@dataclass(frozen=True)
class Ridge:
    values: Floats
    sigmas: Floats
    """The signed root of -2 ln of the likelihood ratio at each value."""
    profile: Profile

    def __call__(self, poi: Floats) -> Floats:
        return np.interp(poi, self.values, self.sigmas)

    @property
    def reach(self) -> float:
        """How far the likelihood falls towards high values, in sigmas; infinite if cut off."""
        open_ended = np.isinf(self.profile.box.upper[self.profile.index])
        return float(self.sigmas[-1]) if open_ended else np.inf

    def start(self, lower: float, upper: float) -> Floats:
        """A conditional fit near the peak, but off the ends of a range."""
        estimate = min(max(self.profile.estimate, lower), upper)
        ends = np.interp(
            self(np.array([estimate])) + np.array([-0.7, 0.7]), self.sigmas, self.values
        )
        fit = self.profile.at(ends.clip(lower, upper).mean(keepdims=True))
        return np.asarray((fit if fit.converged[0] else self.profile.best).x[0])

    def log_likelihood(self, low: float, high: float) -> LogDensity:
        """The profile over a range, as a smooth curve through new fits."""
        nodes = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, SMOOTH_NODES)) ** 2
        fits = self.profile.at(nodes)
        nodes, (heights, slopes) = (
            nodes[fits.converged],
            self.profile.heights(fits.take(fits.converged)),
        )

        def hermite(poi: Floats) -> Floats:
            left = (np.searchsorted(nodes, poi) - 1).clip(0, len(nodes) - 2)
            gap, rise = nodes[left + 1] - nodes[left], heights[left + 1] - heights[left]
            t = (poi - nodes[left]) / gap
            bow = (1 - t) * (gap * slopes[left] - rise) + t * (rise - gap * slopes[left + 1])
            return np.asarray(-(heights[left] + t * rise + t * (1 - t) * bow) / 2)

        return hermite

    def require_proper(self, context: Context) -> None:
        if self.reach < PROPER_SIGMAS:
            name = context.model.poi_name
            raise FitError(
                f"The posterior is improper: however large {name} is, the model can absorb the "
                f"signal, and the likelihood levels out {abs(self.reach):.1f} sigma below its "
                "peak. Give the prior an end with --prior-range LO:HI; results will depend on it."
            )


def trace(
    context: Context, data: Floats, lower: float, upper: float, start: Floats | None = None
) -> Ridge:
    """Follow the profile within a range of the POI, out to `FURTHEST_SIGMAS` on each side."""
    poi = context.model.poi
    box = context.fitter.box.bounding(poi, lower, upper)
    best = context.fitter.require(context.search.best_fit(data, start, box), data, box, "The fit")
    profile = Profile(context.search, data, poi, box, best)
    for _ in range(MOST_WALKS):
        profile.revised = False
        values = np.append(_walk(profile, lower), _walk(profile, upper))
        # A best fit that has run off beyond the walk is on a plateau, where it would never settle.
        if not profile.revised or profile.estimate > values[-1]:
            break
    values = np.union1d(values, [profile.estimate])
    roots = np.sqrt(profile.heights(profile.at(values)).value).clip(0, 2 * FURTHEST_SIGMAS)
    # Each side is made monotonic. Above, a dip far out is what decides whether there is a tail.
    below = values < profile.estimate
    falling = np.maximum.accumulate(roots[below][::-1])[::-1]
    rising = np.minimum.accumulate(roots[~below][::-1])[::-1]
    return Ridge(values, np.append(-falling, rising), profile)


def _walk(profile: Profile, end: float) -> Floats:
    """Values from the estimate towards `end`, in growing steps, until the profile is high."""

    def is_high(values: Floats, thorough: bool) -> bool:
        heights = profile.heights(profile.at(values, thorough=thorough))
        return bool(heights.value[-1] > FURTHEST_SIGMAS**2)

    centre, values = profile.estimate, np.empty(0)
    for distances in profile.scale * DISTANCES:
        stretch = np.unique(np.minimum(distances, abs(end - centre)))
        stretch = np.where(
            stretch < abs(end - centre), centre + np.copysign(stretch, end - centre), end
        )
        values = np.append(values, stretch)
        if stretch[-1] == end:
            break
        if is_high(stretch, thorough=False) and is_high(stretch[-1:], thorough=True):
            break
    return values
