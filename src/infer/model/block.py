"""The yields of a group of channels and their exact derivatives, as dense arrays.

A cell is one sample in one bin. Its yield is norm * per-bin factors * template, plus its part of
any bin errors. A block holds only the parameters that touch it, so a large combination costs what
its non-zero effects cost.

Values and gradients carry the batch on the last axis, where numpy's inner loops stay long however
small the model is. Hessians carry it first, as LAPACK wants.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from infer.model.arrays import ALMOST_ZERO, Floats, Indices, Mask
from infer.model.bin_errors import BinErrors, BinErrorValues
from infer.model.hessian import BlockHessian
from infer.model.norms import Norms, NormValues


class AnyTemplates(Protocol):
    """`Templates` or `MorphedTemplates`. The values of each have (cell, batch) `cells`."""

    @property
    def nominal(self) -> Floats: ...
    def evaluate(self, x: Floats) -> Any: ...
    def pullback(self, values: Any, weights: Floats) -> Floats: ...
    def jacobian(self, values: Any) -> Floats: ...
    def add_curvature(self, values: Any, weights: Floats, hessian: Floats) -> None: ...


class Segment(NamedTuple):
    """Consecutive bins of one channel, which share their samples' norms."""

    channel: int
    bins: range


class BlockValues(NamedTuple):
    norms: NormValues
    templates: Any
    errors: BinErrorValues | None
    local: Floats
    """(bin, layer, batch): the per-bin parameters."""
    scale: Floats
    """(bin, sample, batch): what multiplies the template."""
    products: Floats
    """(bin, sample, batch): the cells without their bin errors."""
    cells: Floats
    """(bin, sample, batch)"""
    yields: Floats
    """(bin, batch)"""


@dataclass(frozen=True)
class Block:
    segments: list[Segment]
    bins: slice
    shared: Indices
    """Its scalar parameters: those of the templates first and those of the norms last."""
    template_part: slice
    norm_part: slice
    norms: Norms
    templates: AnyTemplates
    local: Indices
    """(bin, layer): the parameters that act in one bin alone. Unused places hold any index."""
    carries: Mask
    """(bin, layer, sample): whether that parameter multiplies that cell."""
    errors: BinErrors | None

    @cached_property
    def has_local(self) -> Mask:
        acts = self.carries if self.errors is None else self.carries | (self.errors.errors != 0)
        return np.asarray(acts.any(axis=2))

    @cached_property
    def _segment_of_bin(self) -> Indices:
        return np.repeat(np.arange(len(self.segments)), [len(s.bins) for s in self.segments])

    @cached_property
    def _spread(self) -> slice | Indices:
        """Takes an array over segments to one that broadcasts over bins, if possible as a view."""
        return slice(None) if len(self.segments) in (1, len(self.local)) else self._segment_of_bin

    @cached_property
    def _membership(self) -> Floats:
        return np.equal.outer(np.arange(len(self.segments)), self._segment_of_bin).astype(float)

    @cached_property
    def _selection(self) -> Floats:
        """(bin, 1 + layer, sample): all of a bin's cells, then those of each per-bin parameter."""
        everything = np.ones((len(self.local), 1, self.carries.shape[2]))
        return np.concatenate([everything, self.carries], axis=1)

    def _sum_by_segment(self, by_bin: Floats) -> Floats:
        """Sum over the last axis but one."""
        return by_bin if len(self.segments) == len(self.local) else self._membership @ by_bin

    def evaluate(self, x: Floats, order: int) -> BlockValues:
        n_bins, n_layers, n_samples = self.carries.shape
        shared = x[self.shared]
        norms = self.norms.evaluate(shared[self.norm_part], order)
        templates = self.templates.evaluate(shared[self.template_part])
        local = x[self.local] + ALMOST_ZERO
        scale = norms.product.reshape(len(self.segments), n_samples, -1)[self._spread]
        errors = None if self.errors is None else self.errors.evaluate(scale, local)
        for layer in range(n_layers):
            scale = scale * np.where(self.carries[:, layer, :, None], local[:, layer, None], 1.0)
        cells = products = scale * templates.cells.reshape(n_bins, n_samples, -1)
        if errors is not None:
            cells = products + errors.terms.sum(axis=1)
        yields = cells.sum(axis=1)
        return BlockValues(norms, templates, errors, local, scale, products, cells, yields)

    def _weights(self, values: BlockValues, slope: Floats) -> tuple[Floats, Floats]:
        """d sum(slope * yields) by each norm's logarithm and by each template cell."""
        batch = slope.shape[1]
        weighted = (values.cells * slope[:, None]).reshape(len(slope), -1)
        by_norm = self._sum_by_segment(weighted).reshape(-1, batch)
        return by_norm, (values.scale * slope[:, None]).reshape(-1, batch)

    def add_gradient(self, values: BlockValues, slope: Floats, gradient: Floats) -> None:
        """Add the gradient of sum(slope * yields) to a (parameter, batch) array."""
        by_norm, by_template = self._weights(values, slope)
        gradient[self.shared[self.norm_part]] += self.norms.pullback(values.norms, by_norm)
        if self.template_part.stop:
            pulled = self.templates.pullback(values.templates, by_template)
            gradient[self.shared[self.template_part]] += pulled
        if self.local.size:
            by_local = self._selection[:, 1:] @ values.products * slope[:, None] / values.local
            if values.errors is not None:
                by_local += values.errors.shares.sum(axis=2) * slope[:, None]
            gradient[self.local[self.has_local]] += by_local[self.has_local]

    def _pieces(self, values: BlockValues) -> tuple[Floats, Floats]:
        """Batch first: d ln norm as (segment, sample, k) and d template as (bin, sample, k)."""
        n_bins, n_samples, batch = values.cells.shape
        norm = self.norms.slopes(values.norms)
        template = self.templates.jacobian(values.templates)
        return (
            norm.reshape(batch, len(self.segments), n_samples, -1),
            template.reshape(batch, n_bins, n_samples, -1),
        )

    def _sum_derivatives(
        self, values: BlockValues, pieces: tuple[Floats, Floats], selection: Floats, by_norm: Floats
    ) -> Floats:
        """Derivatives by the shared parameters of weighted sums of each bin's cells.

        `selection` holds the weights and `by_norm` the sums' derivatives by each norm's logarithm.
        Both are (batch, bin, sum, sample), and the result is (batch, bin, sum, parameter).
        """
        norm, template = pieces
        scale = values.scale.transpose(2, 0, 1)[:, :, None]
        result = np.zeros((*selection.shape[:3], len(self.shared)))
        result[..., self.template_part] = (selection * scale) @ template
        result[..., self.norm_part] += by_norm @ norm[:, self._spread]
        return result

    def cell_derivatives(self, values: BlockValues) -> tuple[Floats, Floats]:
        """At one point: (bin, sample, shared parameter) and (bin, sample, layer)."""
        n_bins, _, n_samples = self.carries.shape
        each = np.broadcast_to(np.eye(n_samples), (1, n_bins, n_samples, n_samples))
        by_norm = each * values.cells
        by_local = (self.carries / values.local).swapaxes(1, 2) * values.products
        if values.errors is not None:
            by_norm += BinErrors.coupling(values.errors)
            by_local += values.errors.shares[..., 0].swapaxes(1, 2)
        return self._sum_derivatives(values, self._pieces(values), each, by_norm)[0], by_local

    def add_sensitivity(self, values: BlockValues, weights: Floats, total: Floats) -> None:
        """At one point, add each parameter's sum over bins of weight * (d yield)^2."""
        by_shared, by_local = (part.sum(axis=1) ** 2 for part in self.cell_derivatives(values))
        total[self.shared] += weights @ by_shared
        total[self.local[self.has_local]] += (weights[:, None] * by_local)[self.has_local]

    def hessian(self, values: BlockValues, slope: Floats, curvature: Floats) -> BlockHessian:
        """The Hessian of a sum of functions of the yields, given their two derivatives."""
        n_bins, n_samples, batch = values.cells.shape
        pieces = norm, template = self._pieces(values)
        selection = np.repeat(self._selection[None], batch, axis=0)
        selection[:, :, 1:] /= values.local.transpose(2, 0, 1)[..., None]
        first, second = slope.T[:, :, None, None], curvature.T[:, :, None, None]
        # Each cell, then its derivative by each per-bin parameter.
        parts = selection * values.products.transpose(2, 0, 1)[:, :, None]
        local = first * (parts[:, :, 1:] @ selection[:, :, 1:].swapaxes(2, 3))
        np.einsum("bnii->bni", local)[...] = 0.0
        if values.errors is not None:
            parts[:, :, 0] = values.cells.transpose(2, 0, 1)
            parts[:, :, 1:] += values.errors.shares.transpose(3, 0, 1, 2)

        derivatives = self._sum_derivatives(values, pieces, selection, parts)
        by_local = parts[:, :, 1:].sum(axis=3, keepdims=True)
        cross = second * by_local * derivatives[:, :, :1] + first * derivatives[:, :, 1:]
        local += second * by_local * by_local.swapaxes(2, 3)

        jacobian = derivatives[:, :, 0]
        shared = jacobian.swapaxes(1, 2) @ (jacobian * second[..., 0])
        by_norm, by_template = self._weights(values, slope)
        norm = norm.reshape(batch, len(by_norm), -1)
        among_norms = norm.swapaxes(1, 2) @ (norm * by_norm.T[:, :, None])
        # Set, not corrected: (f'/f)^2 dwarfs f''/f where a factor is near zero.
        np.einsum("bii->bi", among_norms)[...] = self.norms.curvature(values.norms, by_norm).T
        if values.errors is not None:
            coupling = (first * BinErrors.coupling(values.errors)).reshape(batch, n_bins, -1)
            by_segment = self._sum_by_segment(coupling).reshape(batch, -1, n_samples, n_samples)
            among_norms += norm.swapaxes(1, 2) @ (by_segment @ pieces[0]).reshape(norm.shape)
        shared[:, self.norm_part, self.norm_part] += among_norms
        if self.template_part.stop:
            among_templates = shared[:, self.template_part, self.template_part]
            self.templates.add_curvature(values.templates, by_template, among_templates)
            template *= by_template.T.reshape(batch, n_bins, n_samples, 1)
            summed = self._sum_by_segment(template.reshape(batch, n_bins, -1))
            mixed = norm.swapaxes(1, 2) @ summed.reshape(batch, len(by_norm), -1)
            shared[:, self.norm_part, self.template_part] += mixed
            shared[:, self.template_part, self.norm_part] += mixed.swapaxes(1, 2)
        return BlockHessian(shared, cross, local)
