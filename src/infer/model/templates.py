"""Each sample's histogram as its shape systematics move it."""

from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats
from infer.model.interpolation import smooth_abs


class TemplateValues(NamedTuple):
    cells: Floats
    """(cell, batch)"""
    slope: Floats
    curvature: Floats
    """The derivatives of the smooth |x|, each (parameter, batch)."""


class Templates:
    """nominal + odd @ x + even @ |x|, with the corner of |x| rounded."""

    def __init__(self, nominal: Floats, shifts: Floats) -> None:
        """`shifts` is (cell, 2, parameter), with the odd parts before the even ones."""
        self.nominal = nominal[:, None]
        self.shifts = shifts
        self.matrix = shifts.reshape(len(nominal), -1)

    def evaluate(self, x: Floats) -> TemplateValues:
        if not len(x):
            return TemplateValues(self.nominal, x, x)
        value, slope, curvature = smooth_abs(x)
        cells = self.matrix @ np.concatenate([x, value])
        cells += self.nominal
        return TemplateValues(cells, slope, curvature)

    def pullback(self, values: TemplateValues, weights: Floats) -> Floats:
        """The gradient of sum(weights * cells), as (parameter, batch)."""
        odd, even = (self.matrix.T @ weights).reshape(2, *values.slope.shape)
        return np.asarray(odd + even * values.slope)

    def jacobian(self, values: TemplateValues) -> Floats:
        """(batch, cell, parameter)"""
        jacobian = self.shifts[:, 1] * np.ascontiguousarray(values.slope.T)[:, None, :]
        jacobian += self.shifts[:, 0]
        return jacobian

    def add_curvature(self, values: TemplateValues, weights: Floats, hessian: Floats) -> None:
        """Add the Hessian of sum(weights * cells) to a (batch, parameter, parameter) array."""
        np.einsum("bii->bi", hessian)[...] += self._curvature(values, weights)

    def _curvature(self, values: TemplateValues, weights: Floats) -> Floats:
        return np.asarray((weights.T @ self.shifts[:, 1]) * values.curvature.T)


class SharpenedTemplates(Templates):
    """Templates whose corners are rounded over other ranges than -1 to 1.

    Each variable of the plain templates is then a multiple of a parameter.
    """

    def __init__(self, nominal: Floats, shifts: Floats, multiples: Floats) -> None:
        """`shifts` is (cell, 2, variable) for one unit of a parameter, and `multiples` is
        (variable, parameter), with one entry in each row."""
        super().__init__(nominal, shifts / multiples.sum(axis=1))
        self.multiples = multiples

    def evaluate(self, x: Floats) -> TemplateValues:
        return super().evaluate(self.multiples @ x)

    def pullback(self, values: TemplateValues, weights: Floats) -> Floats:
        return np.asarray(self.multiples.T @ super().pullback(values, weights))

    def jacobian(self, values: TemplateValues) -> Floats:
        return np.asarray(super().jacobian(values) @ self.multiples)

    def add_curvature(self, values: TemplateValues, weights: Floats, hessian: Floats) -> None:
        diagonal = self._curvature(values, weights) @ self.multiples**2
        np.einsum("bii->bi", hessian)[...] += diagonal
