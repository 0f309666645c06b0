"""The shape in which a batch of Hessians is kept.

A per-bin parameter meets only the parameters of its own bin and block, so the full matrix is never
needed: each block keeps its own part.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask


class BlockHessian(NamedTuple):
    shared: Floats
    """(batch, shared, shared)"""
    cross: Floats
    """(batch, bin, layer, shared)"""
    local: Floats
    """(batch, bin, layer, layer)"""


class Placement(NamedTuple):
    """Where a block's parameters lie."""

    rows: slice | Indices
    """Its shared parameters among the model's shared ones."""
    local: Indices
    has_local: Mask

    def add_square(self, total: Floats, part: Floats) -> None:
        if isinstance(self.rows, slice):
            total[:, self.rows, self.rows] += part
        else:
            flat = (self.rows[:, None] * total.shape[2] + self.rows).ravel()
            for matrix, addition in zip(total, part, strict=True):
                np.add.at(matrix.reshape(-1), flat, addition.reshape(-1))


@dataclass(frozen=True)
class Hessian:
    """Second derivatives of the deviance: the blocks' parts plus the constraints' diagonal."""

    shared: Indices
    """The parameters that are not confined to one bin."""
    placements: list[Placement]
    blocks: list[BlockHessian]
    constraints: Floats
    """(batch, parameter)"""

    def diagonal(self) -> Floats:
        """(batch, parameter)"""
        diagonal = self.constraints.copy()
        for place, block in zip(self.placements, self.blocks, strict=True):
            diagonal[:, self.shared[place.rows]] += np.einsum("bii->bi", block.shared)
            local = np.einsum("bnii->bni", block.local)
            diagonal[:, place.local[place.has_local]] += local[:, place.has_local]
        return diagonal

    def dense(self) -> Floats:
        """(batch, parameter, parameter)"""
        batch, size = self.constraints.shape
        dense = np.zeros((batch, size, size))
        np.einsum("bii->bi", dense)[...] = self.constraints
        for place, block in zip(self.placements, self.blocks, strict=True):
            shared, local = self.shared[place.rows], place.local[place.has_local]
            dense[:, shared[:, None], shared] += block.shared
            cross = block.cross[:, place.has_local]
            dense[:, local[:, None], shared] = cross
            dense[:, shared[:, None], local] = cross.swapaxes(1, 2)
            bins, rows, columns = np.nonzero(place.has_local[:, :, None] & place.has_local[:, None])
            pairs = place.local[bins, rows], place.local[bins, columns]
            dense[:, pairs[0], pairs[1]] += block.local[:, bins, rows, columns]
        return dense
