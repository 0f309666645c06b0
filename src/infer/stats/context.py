"""What the steps of one question share: the data, the fitter, the fits so far and the warnings."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from infer import progress
from infer.errors import InputError
from infer.minimize.box import Box
from infer.minimize.fitter import Fits, Fitter
from infer.minimize.search import LOWER, Search
from infer.model.arrays import Floats
from infer.model.likelihood import WALL_DEPTH
from infer.stats.covariance import Covariance
from infer.stats.load import ModelSource, as_model
from infer.stats.profile import Profile
from infer.stats.result import Provenance, provenance

# Workspaces keep a factor positive with a bound such as 1e-10 or 0.001.
_NEAR_ZERO = 1e-3


class Common(TypedDict):
    warnings: list[str]
    provenance: Provenance


class Context:
    """A model with the data to be analysed, which are predicted wherever it is blinded."""

    def __init__(self, source: ModelSource, default_inject: float) -> None:
        """`default_inject` is the POI in predicted data, unless the user chose one."""
        self.model = model = as_model(source)
        self.inject = default_inject if model.inject is None else model.inject
        self.blind = bool(model.blinded.any())
        self.fitter = Fitter(model)
        self.search = Search(self.fitter)
        self.warnings = list(model.analysis.warnings)
        self._conditional: dict[float, Fits] = {}

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def common(
        self,
        options: Mapping[str, Any],
        *,
        seed: int | None = None,
        libraries: tuple[str, ...] = (),
    ) -> Common:
        """The fields of every result: `SomeResult(..., **context.common({"cl": cl}))`."""
        model = self.model
        injected = {"inject": self.inject} if self.blind else {}
        if model.minimizer == "minuit":
            import iminuit  # noqa: F401 (a model with nothing to vary has not loaded it)

            libraries = (*libraries, "iminuit")
        options = {**model.options, **injected, **options}
        made = provenance(model.analysis.digests, options, seed=seed, libraries=libraries)
        return Common(warnings=list(self.warnings), provenance=made)

    @cached_property
    def data(self) -> Floats:
        """Bins and auxiliary data."""
        model, likelihood = self.model, self.model.likelihood
        data = np.concatenate([np.nan_to_num(model.observed), likelihood.aux])
        if not self.blind:
            return data
        x, box = self._injected()
        if not model.asimov:
            visible = Search(Fitter(model.without_bins(model.blinded)))
            fit = visible.best_fit(data, x, box)
            x = visible.fitter.require(fit, data, box, "The fit to the unblinded channels").x[0]
        predicted = self.expected_data(x)
        if model.asimov:
            return predicted
        hidden = np.flatnonzero(model.blinded)
        data[hidden] = predicted[hidden]
        return data

    def _injected(self) -> tuple[Floats, Box]:
        model, box = self.model, self.fitter.box
        poi = model.poi_index
        if model.inject is None and (poi is None or model.parameters.fixed[poi]):
            return model.parameters.nominal, box
        poi = model.poi if poi is None else poi
        return self.nominal(self.inject, poi), box.holding(poi, self.inject)

    def nominal(self, value: float, index: int | None = None) -> Floats:
        """The nominal parameters, but for the POI or another one."""
        x = self.model.parameters.nominal.copy()
        x[self.model.poi if index is None else index] = value
        return x

    def expected_data(self, x: Floats) -> Floats:
        """The Asimov data at `x`, which must not predict negative yields."""
        negative = np.flatnonzero(self.model.likelihood.yields(x) < -2 * WALL_DEPTH)
        if negative.size:
            bins = ", ".join(self.model.bin_names[i] for i in negative[:6])
            raise InputError(
                f"The expected yield is negative in {bins}, so there are no Asimov data. "
                "Check the samples there, and any value given to --inject or --fix."
            )
        return self.model.likelihood.expected_data(x)

    def minimum(self, box: Box | None, what: str, start: Floats | None = None) -> Fits:
        """The lowest minimum for the data within `box`, or a FitError that calls the fit `what`."""
        with progress.task(what, 1):
            found = self.search.best_fit(self.data, start, box)
            fit = self.fitter.require(found, self.data, box, what)
        self.note_bounds(fit.x[0])
        return fit

    @cached_property
    def best_fit(self) -> Fits:
        """The free fit, within the workspace's bounds but for the POI's upper one."""
        return self._noted(self.minimum(None, "The fit"))

    def _noted(self, fit: Fits) -> Fits:
        if self.model.poi_index is not None:
            self.note_poi(fit.x[0, self.model.poi_index])
        self.note_empty_bins(fit.x[0])
        return fit

    @cached_property
    def covariance(self) -> Covariance:
        """Of the free fit."""
        return Covariance(self.fitter, self.best_fit.x[0], self.data)

    def profile(self, index: int) -> Profile:
        """One parameter's profile around the free fit. Pass its `best` to `settle` after use."""
        return Profile(self.search, self.data, index, self.fitter.box, self.best_fit)

    def settle(self, fit: Fits) -> bool:
        """Take over a free fit if it is lower than the best so far, and say whether it was."""
        if not fit.deviance[0] < self.best_fit.deviance[0] - LOWER:
            return False
        self.best_fit = self._noted(fit)
        vars(self).pop("covariance", None)
        return True

    def conditional_fit(self, value: float, start: Floats | None = None) -> Fits:
        """The fit with the POI held at `value`, whatever its bounds."""
        if value not in self._conditional:
            box = self.fitter.box.holding(self.model.poi, value)
            self._conditional[value] = self.minimum(box, "The fit", start)
        return self._conditional[value]

    def truth(self, value: float, start: Floats | None = None) -> Floats:
        """The parameters behind expected results and toys for the hypothesis POI = `value`."""
        return self.nominal(value) if self.model.asimov else self.conditional_fit(value, start).x[0]

    @cached_property
    def positive_box(self) -> Box:
        """The bounds for the tilde statistics: the POI from 0, or from the user's higher bound."""
        box, poi = self.fitter.box, self.model.poi
        low = max(box.lower[poi], 0.0) if self.model.poi_bounded else 0.0
        if box.upper[poi] <= low:
            raise InputError(f"--bounds leaves no positive values for {self.model.poi_name}.")
        return box.bounding(poi, low, box.upper[poi])

    def note_poi(self, *values: float | None) -> None:
        """Say so if a result lies beyond the POI's upper bound in the workspace."""
        model = self.model
        if any(value is not None and value > model.stated_poi_upper for value in values):
            self.warn(
                f"The workspace's upper bound of {model.stated_poi_upper:g} on "
                f"{model.analysis.measurement.config.poi} would have cut off the result, so it was "
                "widened. Use --bounds if it is physical."
            )

    def note_bounds(self, x: Floats) -> None:
        """Say so if a nuisance parameter is stopped by a bound, other than the natural one at 0."""
        box, table = self.fitter.box, self.model.parameters
        stopped = ((x <= box.lower) | (x >= box.upper)) & (box.lower < box.upper)
        # A systematic without a constraint, such as an lnU, is defined by its range.
        stopped &= (np.abs(x) > _NEAR_ZERO) & (table.constrained | ~self.fitter.interpolated)
        if self.model.poi_index is not None:
            stopped[self.model.poi_index] = False
        if (which := np.flatnonzero(stopped)).size:
            self.warn(
                f"A fit is stopped by the bounds of {table.listed(which)}, so the result depends "
                "on them and can fake a signal. Unless they are physical, widen them with --bounds."
            )

    def note_empty_bins(self, x: Floats) -> None:
        """Say so if a fit rests where some yield would go negative."""
        likelihood = self.model.likelihood
        total = likelihood.yields(x)
        resting = np.flatnonzero((total < -1e-30) & ~self.model.blinded)
        if resting.size:
            bins = ", ".join(self.model.bin_names[i] for i in resting[:6])
            self.warn(
                f"The fit stops where the expected yield reaches zero in {bins}. This is a "
                "boundary, so errors from the curvature and asymptotic formulae are approximate."
            )
