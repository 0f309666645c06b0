"""One data set's profile likelihood over the points of a scan, with its intervals and contours."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from infer.minimize.fitter import Fits, Fitter
from infer.minimize.search import LOWER, Search
from infer.model.arrays import Floats
from infer.progress import Advance
from infer.stats.asymptotics import chi2_level
from infer.stats.branches import Lattice
from infer.stats.context import Context
from infer.stats.exclusion import asimov_profile
from infer.stats.level_sets import LevelSets
from infer.stats.profile import Profile
from infer.stats.regions import MARGIN
from infer.stats.result import optional
from infer.stats.scan_results import Contour, Curve, ScanInterval, Surface


class Landscape:
    def __init__(
        self, search: Search, data: Floats, best: Fits, indices: list[int], levels: list[float]
    ) -> None:
        """`levels` are confidence levels, ascending."""
        self.search, self.data, self.indices, self.levels = search, data, indices, levels
        rises = [chi2_level(cl) for cl in levels]
        # A contour reaches as far as one parameter's profile stays under the contour's level.
        margin = chi2_level(levels[-1], len(indices)) - rises[-1] + MARGIN
        self.level_sets = [
            LevelSets(Profile(search, data, index, search.fitter.box, best), rises, margin)
            for index in indices
        ]
        self.axes: Sequence[Floats] = ()
        self.heights = np.empty(0)
        """NaN beyond the bounds, and infinite where the model cannot give the data."""

    def asimov(self, context: Context) -> Self:
        """Of the data expected for POI = 1, or for the best fit if no POI is free."""
        model = context.model
        free_poi = model.poi_index is not None and not model.parameters.fixed[model.poi_index]
        box = context.fitter.box
        signal = float(np.clip(1, box.lower, box.upper)[model.poi]) if free_poi else 0.0
        truth = context.truth(signal, self.best.x[0]) if free_poi else self.best.x[0]
        perfect = asimov_profile(context, truth, box, self.indices[0])
        return type(self)(self.search, perfect.data, perfect.best, self.indices, self.levels)

    def without_systematics(self) -> Self:
        model, best = self.search.fitter.model, self.best
        held = model.parameters.constrained.copy()
        held[self.indices] = False
        table = model.parameters.changed(held, fixed=True, init=best.x[0, held])
        search = Search(Fitter(model.with_parameters(table)))
        return type(self)(search, self.data, best, self.indices, self.levels)

    @property
    def best(self) -> Fits:
        return Fits.joined(*(sets.profile.best for sets in self.level_sets)).lowest()

    @property
    def n_impossible(self) -> int:
        return int(np.isinf(self.heights).sum())

    def spans(self, ranges: Sequence[tuple[float, float] | None]) -> list[tuple[float, float]]:
        """The ranges, with those that are missing chosen to show the intervals."""
        for sets, given in zip(self.level_sets, ranges, strict=True):
            if given is None:
                sets.find()
        return [given or sets.span for sets, given in zip(self.level_sets, ranges, strict=True)]

    def fill(self, axes: Sequence[Floats], advance: Advance) -> None:
        profile = self.level_sets[0].profile
        inside = [
            (sets.bounds[0] <= values) & (values <= sets.bounds[1])
            for sets, values in zip(self.level_sets, axes, strict=True)
        ]
        allowed = {i: a[within] for i, a, within in zip(self.indices, axes, inside, strict=True)}
        self.axes, self.heights = axes, np.full([len(values) for values in axes], np.nan)
        lattice = Lattice(profile, allowed)
        advance(self.heights.size - lattice.places.size)
        fits = lattice.fill(advance) if lattice.places.size else lattice.fits

        if len(axes) == 1:
            self.level_sets[0].find(fits)
            # The search at the intervals' ends may have found a branch that the lattice lacked.
            if profile.n_discoveries and len(fits):
                lattice.offer(profile.starts(lattice.values[:, 0]))
        else:
            if (fits.deviance < self.best.deviance[0] - LOWER).any():
                profile.remember(fits.lowest())
            for sets in self.level_sets:
                sets.profile.remember(self.best)
                if not sets.pieces or sets.profile.revised:
                    sets.find()
        heights = np.maximum(fits.deviance - self.best.deviance[0], 0.0)
        self.heights[np.ix_(*inside)] = heights.reshape(lattice.places.shape)

    def record(self) -> Curve | Surface:
        names, best = self.search.fitter.model.parameters.names, self.best.x[0, self.indices]
        intervals = [
            ScanInterval(
                parameter=names[sets.profile.index],
                cl=cl,
                level=chi2_level(cl),
                lower=pieces[0][0],
                upper=pieces[-1][1],
                pieces=pieces,
            )
            for sets in self.level_sets
            for cl, pieces in zip(self.levels, sets.pieces, strict=True)
        ]
        if len(best) == 1:
            heights = list(map(optional, self.heights))
            return Curve(best_fit=float(best[0]), twice_delta_nll=heights, intervals=intervals)
        return Surface(
            best_fit=(float(best[0]), float(best[1])),
            twice_delta_nll=[list(map(optional, np.ravel(row))) for row in self.heights],
            contours=self._contours(),
            intervals=intervals,
        )

    def _contours(self) -> list[Contour]:
        """Interpolated in the square root, which is nearly linear between the points."""
        from contourpy import contour_generator

        # A finite stand-in for impossible points lets the lines close along their edge.
        wall = 4 * chi2_level(self.levels[-1], 2)
        roots = np.sqrt(np.where(np.isinf(self.heights), wall, self.heights))
        tracer = contour_generator(self.axes[0], self.axes[1], roots.T, line_type="Separate")
        contours = []
        for cl in self.levels:
            level = chi2_level(cl, 2)
            traced = (np.asarray(line).tolist() for line in tracer.lines(level**0.5))
            lines = [[(x, y) for x, y in line] for line in traced]
            contours.append(Contour(cl=cl, level=level, lines=lines))
        return contours
