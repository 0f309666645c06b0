"""The likelihood of a compiled workspace, on batches of parameter points and of data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.block import Block
from infer.model.hessian import Hessian, Placement
from infer.model.parameters import Parameters
from infer.model.poisson import NEGLIGIBLE, poisson_terms

# A yield this far below zero is a fit resting on the wall, and counts as zero.
WALL_DEPTH = 1e-7

_WORKING_SET = 500_000
_NOTHING = np.empty((0, 0))


class Evaluation(NamedTuple):
    """The batch is on the last axis, but for the Hessian."""

    value: Floats
    gradient: Floats
    hessian: Hessian | None
    means: Floats
    """Of every Poisson term: the bins, then the Poisson constraints."""
    in_wall: Mask


@dataclass(frozen=True)
class Likelihood:
    """Poisson terms for the bins, times the parameters' constraints.

    A data vector holds the bins, then the auxiliary data of `parameters.poisson`, then those of
    `parameters.gaussian`. The deviance is -2 ln L without its constant, and is zero for a perfect
    fit. Methods take one vector or a batch of them on the leading axis, but for `evaluate`.
    """

    parameters: Parameters
    blocks: list[Block]
    ignored: Mask | None = None
    """Bins that are left out of the likelihood."""

    @property
    def n_bins(self) -> int:
        return int(self.blocks[-1].bins.stop)

    @property
    def n_poisson(self) -> int:
        return self.n_bins + len(self.parameters.poisson)

    @cached_property
    def aux(self) -> Floats:
        """The workspace's auxiliary data."""
        table = self.parameters
        return np.concatenate([table.aux[table.poisson], table.aux[table.gaussian]])

    @cached_property
    def _constraint_columns(self) -> tuple[Floats, Floats]:
        table = self.parameters
        return table.tau[table.poisson, None], table.sigma[table.gaussian, None] ** -2.0

    @cached_property
    def _structure(self) -> tuple[Indices, list[Placement]]:
        """The shared parameters, with those of the first block first and in its order."""
        rest = np.ones(len(self.parameters), dtype=bool)
        rest[self.blocks[0].shared] = False
        for block in self.blocks:
            rest[block.local[block.has_local]] = False
        shared = np.concatenate([self.blocks[0].shared, np.flatnonzero(rest)])
        row = np.zeros(len(rest), dtype=np.intp)
        row[shared] = np.arange(len(shared))
        return shared, [
            Placement(row[b.shared] if i else slice(0, len(b.shared)), b.local, b.has_local)
            for i, b in enumerate(self.blocks)
        ]

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """Roughly how many numbers a gradient and a Hessian keep per point."""
        cells = [b.templates.nominal.size for b in self.blocks]
        factors = sum(b.norms.size for b in self.blocks)
        jacobians = max(n * len(b.shared) for n, b in zip(cells, self.blocks, strict=True))
        gradient = 4 * factors + 6 * sum(cells) + 20 * len(self.parameters)
        return gradient, gradient + 2 * jacobians + 4 * len(self._structure[0]) ** 2

    def batch_size(self, order: int) -> int:
        """How many points to evaluate at once, to stay near the cache."""
        if order > 1:
            return max(1, 2 * _WORKING_SET // self._sizes[1])
        # Without derivatives, only one block is in use at a time.
        return max(16 if order or len(self.blocks) == 1 else 64, 2 * _WORKING_SET // self._sizes[0])

    @np.errstate(all="ignore")
    def evaluate(self, x: Floats, data: Floats, softness: Floats, order: int) -> Evaluation:
        """The deviance and `order` derivatives, with the batch on the last axis of each argument.

        `softness` is that of `poisson_terms`. An overflow gives an infinite or NaN value.
        """
        table, n_bins, n_poisson = self.parameters, self.n_bins, self.n_poisson
        tau, precision = self._constraint_columns
        values = [block.evaluate(x, order) for block in self.blocks]
        means = np.concatenate([*(v.yields for v in values), tau * x[table.poisson]])
        terms = poisson_terms(means, data[:n_poisson], softness, order)
        if self.ignored is not None:
            for array in terms:
                if array is not None:
                    array[:n_bins][self.ignored] = 0
        offset = x[table.gaussian] - data[n_poisson:]
        pull = precision * offset
        value = terms.value.sum(axis=0) + np.einsum("kb,kb->b", pull, offset)
        if order == 0:
            return Evaluation(value, _NOTHING, None, means, terms.in_wall)

        gradient = np.zeros(x.shape)
        gradient[table.gaussian] = 2 * pull
        gradient[table.poisson] = tau * terms.slope[n_bins:]
        for block, own in zip(self.blocks, values, strict=True):
            block.add_gradient(own, terms.slope[block.bins], gradient)
        if terms.curvature is None:
            return Evaluation(value, gradient, None, means, terms.in_wall)

        constraints = np.zeros(x.shape)
        constraints[table.gaussian] = 2 * precision
        constraints[table.poisson] = tau**2 * terms.curvature[n_bins:]
        parts = [
            block.hessian(own, terms.slope[block.bins], terms.curvature[block.bins])
            for block, own in zip(self.blocks, values, strict=True)
        ]
        hessian = Hessian(*self._structure, parts, constraints.T)
        return Evaluation(value, gradient, hessian, means, terms.in_wall)

    @cached_property
    def without_effect(self) -> Mask:
        """Parameters whose modifiers vary nothing, or only samples that are empty."""
        table = self.parameters
        # At a point where nothing is special, only a structural zero gives a slope of zero.
        generic = 1 + 0.01 * np.cos(np.arange(len(table)))
        x = np.where(table.fixed, table.init, np.where(table.nominal, table.nominal, 0.3) * generic)
        gradient = np.zeros((len(x), 1))
        for block in self.blocks:
            weights = 2 + np.cos(np.arange(block.bins.start, block.bins.stop))[:, None]
            block.add_gradient(block.evaluate(x[:, None], 1), weights, gradient)
        return (np.abs(gradient[:, 0]) < 1e-30) & ~table.fixed

    def exact_softness(self, data: Floats) -> Floats:
        """A hard wall in bins with data, and none in empty ones, whose terms stay linear."""
        return np.where(data[: self.n_poisson] > NEGLIGIBLE, NEGLIGIBLE**2, 1e100)

    def _exactly(self, x: Floats, data: Floats, order: int) -> Iterator[Evaluation]:
        """Evaluations with a hard wall, a few points at a time."""
        x, data = np.atleast_2d(x, data)
        batch = max(len(x), len(data))
        x, data = (np.broadcast_to(a, (batch, a.shape[1])) for a in (x, data))
        step = batch if order > 1 else self.batch_size(order)
        for start in range(0, batch, step):
            points, counts = (np.ascontiguousarray(a[start : start + step].T) for a in (x, data))
            softness = self.exact_softness(counts)
            found = self.evaluate(points, counts, softness, order)
            floor = np.where(softness < 1, NEGLIGIBLE, -2 * WALL_DEPTH)
            impossible = found.means < floor
            if self.ignored is not None:
                impossible[: self.n_bins][self.ignored] = False
            found.value[impossible.any(axis=0) | np.isnan(found.value)] = np.inf
            yield found

    def deviance(self, x: Floats, data: Floats) -> Floats:
        """Infinite where a yield is negative, or zero in a bin with data."""
        value = np.concatenate([found.value for found in self._exactly(x, data, 0)])
        return value if max(x.ndim, data.ndim) > 1 else value[0]

    def deviance_and_gradient(self, x: Floats, data: Floats) -> tuple[Floats, Floats]:
        chunks = list(self._exactly(x, data, 1))
        value = np.concatenate([found.value for found in chunks])
        gradient = np.concatenate([found.gradient.T for found in chunks])
        return (value, gradient) if max(x.ndim, data.ndim) > 1 else (value[0], gradient[0])

    def hessian(self, x: Floats, data: Floats) -> Hessian:
        """Of the deviance, always with a batch axis."""
        hessian = next(self._exactly(x, data, 2)).hessian
        assert hessian is not None
        return hessian

    def constant(self, data: Floats) -> float:
        """What one data vector's deviance needs to become -2 ln L."""
        counts = data[: self.n_poisson]
        if self.ignored is not None:
            counts = np.delete(counts, np.flatnonzero(self.ignored))
        sigma = self.parameters.sigma[self.parameters.gaussian]
        return math.fsum(map(_poisson_peak, counts)) + float(np.log(2 * np.pi * sigma**2).sum())

    def yields(self, x: Floats) -> Floats:
        """The expected events in every bin."""
        points = np.atleast_2d(x)
        step = self.batch_size(0)
        result = np.empty((len(points), self.n_bins))
        for start in range(0, len(points), step):
            chunk = np.ascontiguousarray(points[start : start + step].T)
            for block in self.blocks:
                result[start : start + step, block.bins] = block.evaluate(chunk, 0).yields.T
        return result if x.ndim > 1 else result[0]

    def shifted_yields(self, x: Floats, parameters: Indices, values: Floats) -> Floats:
        """(shift, bin): with one shared parameter at a time at another value. Only the blocks that
        it touches are evaluated again."""
        result = np.empty((len(parameters), self.n_bins))
        step = self.batch_size(0)
        for block in self.blocks:
            own = np.flatnonzero(np.isin(parameters, block.shared, kind="table"))
            if len(own) < len(parameters):
                result[:, block.bins] = block.evaluate(x[:, None], 0).yields.T
            for start in range(0, len(own), step):
                some = own[start : start + step]
                points = np.repeat(x[:, None], len(some), axis=1)
                points[parameters[some], np.arange(len(some))] = values[some]
                result[some, block.bins] = block.evaluate(points, 0).yields.T
        return result

    def sensitivity(self, x: Floats, weights: Floats) -> Floats:
        """For each parameter, the sum over bins of weight * (d yield / d parameter)^2."""
        total = np.zeros(len(x))
        for block in self.blocks:
            block.add_sensitivity(block.evaluate(x[:, None], 1), weights[block.bins], total)
        return total

    def expected_data(self, x: Floats) -> Floats:
        """The Asimov data at `x`, auxiliary data included."""
        table = self.parameters
        aux_counts = x[..., table.poisson] * table.tau[table.poisson]
        counts = np.concatenate([self.yields(x), aux_counts], axis=-1)
        counts[counts < NEGLIGIBLE] = 0.0
        return np.concatenate([counts, x[..., table.gaussian]], axis=-1)

    def sample(self, rng: np.random.Generator, x: Floats, size: int) -> Floats:
        """`size` toy data vectors from one parameter point, or from `size` of them."""
        mean = self.expected_data(x)
        toys = np.empty((size, mean.shape[-1]))
        n_poisson, sigma = self.n_poisson, self.parameters.sigma[self.parameters.gaussian]
        toys[:, :n_poisson] = rng.poisson(mean[..., :n_poisson], (size, n_poisson))
        noise = rng.standard_normal((size, len(sigma)))
        toys[:, n_poisson:] = mean[..., n_poisson:] + sigma * noise
        return toys


def _poisson_peak(count: float) -> float:
    """-2 ln Poisson(count | count), by Stirling's series where the direct form would cancel."""
    if count > 1e4:
        return math.log(2 * math.pi * count) + 1 / (6 * count)
    return 2 * (math.lgamma(count + 1) + count - count * math.log(count)) if count > 0 else 0.0
