"""Solving with a Hessian: per-bin parameters are eliminated first, by a Schur complement."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.hessian import BlockHessian, Hessian, Placement

# Curvatures are measured against `metric`, that of each parameter's constraint or natural range.
_RIDGE = 1e-9
_FIRST_DAMPING = 0.03
_FLAT = 1e-4


class _Eliminated(NamedTuple):
    place: Placement
    whiten: Floats
    """(batch, bin, layer, layer): the inverse Cholesky factor of each bin's own Hessian."""
    coupling: Floats
    """(batch, bin * layer, shared): the whitened cross terms."""


class Factor:
    """A batch of Hessians made positive definite, without their `held` parameters."""

    def __init__(self, hessian: Hessian, held: Mask, metric: Floats) -> None:
        """`held` and `metric` are (batch, parameter)."""
        self._shared = shared = hessian.shared
        self._free = free = ~held[:, shared]
        self._metric = metric[:, shared]
        self._eliminated: list[_Eliminated] = []
        self._size = held.shape[1]
        schur = np.zeros((len(held), len(shared), len(shared)))
        for place, block in zip(hessian.placements, hessian.blocks, strict=True):
            part = block.shared
            if place.local.size:
                done = _eliminate(place, block, hessian.constraints, held, metric)
                self._eliminated.append(done)
                part = part - done.coupling.swapaxes(1, 2) @ done.coupling
            place.add_square(schur, part)
        diagonal = np.einsum("bii->bi", schur)
        diagonal += hessian.constraints[:, shared] + _RIDGE * self._metric
        schur[~free] = 0.0
        schur.swapaxes(1, 2)[~free] = 0.0
        diagonal[~free] = self._metric[~free]
        self._schur = schur
        self.damping = np.zeros(len(held))
        """What had to be added, in units of the metric. Zero where the Hessian is convex."""
        if not _positive_definite(schur):
            for fit, matrix in enumerate(schur):
                self.damping[fit] = _damp(matrix, self._metric[fit])

    def solve(self, vectors: Floats) -> Floats:
        """For (batch, parameter, n) right-hand sides. Held parameters come out as zero."""
        batch, _, n = vectors.shape
        right = vectors[:, self._shared]
        whitened = []
        for place, whiten, coupling in self._eliminated:
            whitened.append((whiten @ vectors[:, place.local]).reshape(batch, -1, n))
            right[:, place.rows] -= coupling.swapaxes(1, 2) @ whitened[-1]
        return self._substitute(self._solve_shared(right * self._free[..., None]), whitened)

    def _solve_shared(self, right: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self._schur, right), dtype=float)

    def _substitute(self, shared: Floats, whitened: list[Floats] | None) -> Floats:
        batch, _, n = shared.shape
        result = np.zeros((batch, self._size, n))
        result[:, self._shared] = shared
        for i, (place, whiten, coupling) in enumerate(self._eliminated):
            rest = (whitened[i] if whitened else 0.0) - coupling @ shared[:, place.rows]
            local = whiten.swapaxes(2, 3) @ rest.reshape(*whiten.shape[:3], n)
            result[:, place.local[place.has_local]] = local[:, place.has_local]
        return result

    def downhill(self, fits: Mask) -> Floats:
        """(batch, parameter): for these fits a direction of negative curvature, or zero."""
        directions = np.zeros((*self._metric.shape, 1))
        for fit in np.flatnonzero(fits):
            scale = self._metric[fit] ** -0.5
            curvatures, axes = np.linalg.eigh(self._schur[fit] * np.outer(scale, scale))
            if curvatures[0] - self.damping[fit] < -_FLAT:
                directions[fit, :, 0] = axes[:, 0] * scale * self._free[fit]
        return self._substitute(directions, None)[..., 0]


class Inverse(Factor):
    """One Hessian that is solved with many times, or whose inverse is wanted entry by entry.

    That inverse is R S R' + L, where S is the inverse among the shared parameters, R says how each
    parameter follows them, and L is each bin's own inverse. It is never built whole.
    """

    def __init__(self, hessian: Hessian, held: Mask, metric: Floats) -> None:
        """`held` and `metric` are (parameter,)."""
        super().__init__(hessian, held[None], metric[None])

    @cached_property
    def _among_shared(self) -> Floats:
        return np.asarray(np.linalg.inv(self._schur[0]) * self._free)

    def _solve_shared(self, right: Floats) -> Floats:
        return np.asarray(self._among_shared @ right)

    def times(self, vectors: Floats) -> Floats:
        """For (parameter, n) vectors."""
        return np.asarray(self.solve(vectors[None])[0])

    @cached_property
    def _bins(self) -> list[tuple[Placement, Floats, Floats]]:
        """For each block, R as (bin, layer, shared) and L as (bin, layer, layer)."""
        parts = []
        for place, whiten, coupling in self._eliminated:
            back = whiten[0].swapaxes(1, 2)
            coupling = coupling.reshape(*place.local.shape, coupling.shape[2])
            parts.append((place, -back @ coupling, back @ whiten[0]))
        return parts

    def diagonal(self) -> Floats:
        diagonal = np.zeros(self._size)
        diagonal[self._shared] = self._among_shared.diagonal()
        for place, follows, own in self._bins:
            follows = follows[place.has_local]
            through = follows @ self._among_shared[place.rows][:, place.rows]
            direct = np.einsum("nii->ni", own)[place.has_local]
            diagonal[place.local[place.has_local]] = direct + (through * follows).sum(axis=1)
        return diagonal

    def among(self, which: Indices) -> Floats:
        """The square part for these distinct parameters."""
        # The last row and column take whatever is not asked for.
        position = np.full(self._size, -1)
        position[which] = np.arange(len(which))
        response = np.zeros((len(which) + 1, len(self._shared)))
        part = np.zeros((len(which) + 1, len(which) + 1))
        columns = np.arange(len(self._shared))
        response[position[self._shared], columns] = 1.0
        for place, follows, own in self._bins:
            rows = np.where(place.has_local, position[place.local], -1)
            bins = np.flatnonzero((rows >= 0).any(axis=1))
            response[rows[bins, :, None], columns[place.rows]] = follows[bins]
            part[rows[bins, :, None], rows[bins, None]] = own[bins]
        used = np.flatnonzero(response[:-1].any(axis=0))
        response = response[:-1, used]
        return np.asarray(
            part[:-1, :-1] + response @ self._among_shared[np.ix_(used, used)] @ response.T
        )


def _eliminate(
    place: Placement, block: BlockHessian, constraints: Floats, held: Mask, metric: Floats
) -> _Eliminated:
    """A Cholesky factorisation of every bin at once, one layer at a time."""
    batch, n_bins, n_layers, n_shared = block.cross.shape
    free = place.has_local & ~held[:, place.local]
    metric = metric[:, place.local]
    rows = np.zeros((batch, n_bins, n_layers, 2 * n_layers))
    rows[..., :n_layers] = block.local * (free[..., None] & free[:, :, None])
    own = constraints[:, place.local]
    for j in range(n_layers):
        rows[:, :, j, n_layers + j] = free[:, :, j]
        pivot = rows[:, :, j, j] + own[:, :, j]
        usable = pivot > _RIDGE * metric[:, :, j]
        pivot = np.where(usable, pivot, np.maximum(-pivot, metric[:, :, j]))
        rows[:, :, j] /= np.sqrt(pivot)[..., None]
        if j + 1 < n_layers:
            rows[:, :, j + 1 :] -= rows[:, :, j, j + 1 : n_layers, None] * rows[:, :, j, None]
    whiten = np.ascontiguousarray(rows[..., n_layers:])
    coupling = (whiten @ block.cross).reshape(batch, n_bins * n_layers, n_shared)
    return _Eliminated(place, whiten, coupling)


def _positive_definite(matrices: Floats) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(matrices)[..., -1:, -1:]).all())
    except np.linalg.LinAlgError:
        return False


def _damp(matrix: Floats, metric: Floats) -> float:
    """Add multiples of the metric in place until the matrix is safely positive definite."""
    if _positive_definite(matrix):
        return 0.0
    if not np.isfinite(matrix).all():
        matrix[...] = np.diag(metric)
        return np.inf
    diagonal = np.einsum("ii->i", matrix)
    original = diagonal.copy()
    damping = max(_FIRST_DAMPING, -float((original / metric).min()))
    while True:
        diagonal[...] = original + damping * metric
        if _positive_definite(matrix) or damping > 1e100:
            break
        damping *= 4
    # Only just positive would send the step off to infinity.
    diagonal[...] = original + 2 * damping * metric
    return 2 * damping
