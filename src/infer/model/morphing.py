"""Templates with ROOT's and Combine's rules: an exponential, a floor and a fixed sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.interpolation import smooth_ramp
from infer.model.templates import Templates, TemplateValues

# A minimum can lie on a floor's corner, where no gradient vanishes and no Hessian exists. So the
# corner is rounded, over this fraction of the cell's largest one-sigma shift.
CORNER = 1e-3


class MorphedValues(NamedTuple):
    cells: Floats
    """(cell, batch), as are the next three."""
    slope: Floats
    curvature: Floats
    """The derivatives of a cell, before it is rescaled, by its linear template."""
    rescale: Floats
    linear: TemplateValues


@dataclass(frozen=True)
class MorphedTemplates:
    """A function of each cell of linear templates, which are then rescaled sample by sample."""

    linear: Templates
    nominal: Floats
    """(cell, 1). A logarithmic cell is this times the exponential of its linear template."""
    logarithmic: Mask
    floor: Floats
    """(cell, 1): minus infinity where there is none."""
    membership: Floats
    """(segment, bin)"""
    normalized: Mask
    """(segment, sample)"""

    @cached_property
    def _corner(self) -> Floats:
        shift = np.abs(self.linear.shifts).sum(axis=1).max(axis=1, initial=0.0)[:, None]
        shift[self.logarithmic] *= np.abs(self.nominal[self.logarithmic])
        return np.asarray(np.maximum(CORNER * shift, 1e-100))

    @cached_property
    def _segment_of_bin(self) -> Indices:
        return np.asarray(self.membership.argmax(axis=0))

    @cached_property
    def _per_total(self) -> Floats:
        """(segment, sample, 1): 1 over the sum that a sample keeps, or 0 if it keeps none."""
        totals = self._totals(self.nominal)
        keeps = self.normalized[..., None] & (totals != 0)
        return np.asarray(np.divide(1.0, totals, np.zeros(totals.shape), where=keeps))

    @cached_property
    def _rescales(self) -> bool:
        return bool(self._per_total.any())

    def _totals(self, by_cell: Floats) -> Floats:
        """Sum (..., cell, n) over each sample's bins, to (..., segment, sample, n)."""
        *lead, _, n = by_cell.shape
        by_bin = by_cell.reshape(*lead, self.membership.shape[1], self.normalized.shape[1] * n)
        return np.asarray((self.membership @ by_bin).reshape(*lead, *self.normalized.shape, n))

    def _spread(self, by_sample: Floats) -> Floats:
        """From (..., segment, sample, n) to (..., cell, n)."""
        *lead, _, _, n = by_sample.shape
        by_bin = by_sample.take(self._segment_of_bin, axis=-3)
        return by_bin.reshape(*lead, len(self.nominal), n)

    def evaluate(self, x: Floats) -> MorphedValues:
        linear = self.linear.evaluate(x)
        cells = linear.cells.copy()
        slope, curvature = np.ones(cells.shape), np.zeros(cells.shape)
        if self.logarithmic.any():
            raised = self.nominal[self.logarithmic] * np.exp(cells[self.logarithmic])
            for array in cells, slope, curvature:
                array[self.logarithmic] = raised
        low = np.flatnonzero(cells < self.floor + self._corner)
        if low.size:
            cell = low // cells.shape[1]
            floor, corner = self.floor[cell, 0], self._corner[cell, 0]
            value, first, second = smooth_ramp((cells.flat[low] - floor) / corner)
            cells.flat[low] = floor + corner * value
            curvature.flat[low] = (
                first * curvature.flat[low] + second / corner * slope.flat[low] ** 2
            )
            slope.flat[low] *= first
        rescale = np.ones((1, 1))
        if self._rescales:
            excess = self._totals(cells) * self._per_total + (self._per_total == 0)
            rescale = self._spread(1 / excess)
            cells *= rescale
        return MorphedValues(cells, slope, curvature, rescale, linear)

    def _before_rescaling(self, values: MorphedValues, weights: Floats) -> Floats:
        """d sum(weights * cells) by each cell as it was before the rescaling."""
        if not self._rescales:
            return weights
        mean = self._totals(weights * values.cells) * self._per_total
        return np.asarray((weights - self._spread(mean)) * values.rescale)

    def pullback(self, values: MorphedValues, weights: Floats) -> Floats:
        """The gradient of sum(weights * cells), as (parameter, batch)."""
        return self.linear.pullback(
            values.linear, self._before_rescaling(values, weights) * values.slope
        )

    def jacobian(self, values: MorphedValues) -> Floats:
        """(batch, cell, parameter)"""
        jacobian = self.linear.jacobian(values.linear)
        jacobian *= (values.slope * values.rescale).T[:, :, None]
        if self._rescales:
            growth = self._totals(jacobian) * self._per_total
            jacobian -= values.cells.T[:, :, None] * self._spread(growth)
        return jacobian

    def add_curvature(self, values: MorphedValues, weights: Floats, hessian: Floats) -> None:
        """Add the Hessian of sum(weights * cells) to a (batch, parameter, parameter) array."""
        weights = self._before_rescaling(values, weights)
        self.linear.add_curvature(values.linear, weights * values.slope, hessian)
        bent = np.flatnonzero(values.curvature.any(axis=1))
        if not (bent.size or self._rescales):
            return
        jacobian = self.linear.jacobian(values.linear)
        rows = jacobian[:, bent]
        hessian += rows.swapaxes(1, 2) @ (rows * (weights * values.curvature)[bent].T[:, :, None])
        if self._rescales:
            by_sample = len(jacobian), self.normalized.size, -1
            gradient = self._totals(jacobian * (weights * values.slope).T[:, :, None])
            growth = self._totals(jacobian * (values.rescale * values.slope).T[:, :, None])
            growth *= self._per_total
            mixed = gradient.reshape(by_sample).swapaxes(1, 2) @ growth.reshape(by_sample)
            hessian -= mixed + mixed.swapaxes(1, 2)
