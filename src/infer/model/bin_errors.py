"""Per-bin terms that are added to a yield: x sqrt(sum of (norm * error)^2) over the samples."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Mask

# Keeps the root smooth where every norm under it is zero.
_SMALLEST_VARIANCE = 1e-40


class BinErrorValues(NamedTuple):
    """Each is (bin, layer, sample, batch)."""

    fractions: Floats
    """Of the variance. A sample takes this part of the term."""
    shares: Floats
    """Its part of the root, which is its derivative by x."""
    terms: Floats


@dataclass(frozen=True)
class BinErrors:
    errors: Floats
    """(bin, layer, sample): zero in the layers of other per-bin parameters."""

    @cached_property
    def _alone(self) -> Mask:
        """With one sample the term is x * norm * error, and smooth as the norm changes sign."""
        return np.asarray(np.count_nonzero(self.errors, axis=2)[..., None, None] == 1)

    def evaluate(self, norms: Floats, local: Floats) -> BinErrorValues:
        """`norms` broadcasts to (bin, sample, batch), and `local` is (bin, layer, batch)."""
        scaled = self.errors[..., None] * norms[:, None]
        variance = np.square(scaled).sum(axis=2, keepdims=True) + _SMALLEST_VARIANCE
        root = np.where(self._alone, scaled.sum(axis=2, keepdims=True), np.sqrt(variance))
        fractions = np.square(scaled / root)
        shares = fractions * root
        return BinErrorValues(fractions, shares, shares * local[:, :, None])

    @staticmethod
    def coupling(values: BinErrorValues) -> Floats:
        """(batch, bin, sample, sample): how a sample's term follows each norm's logarithm, beyond
        being proportional to its own. It is also the curvature that the root adds among norms."""
        terms, fractions = (a.transpose(3, 0, 1, 2) for a in (values.terms, values.fractions))
        coupling = -(terms.swapaxes(2, 3) @ fractions)
        np.einsum("bnii->bni", coupling)[...] = (terms * (1 - fractions)).sum(axis=2)
        return np.asarray(coupling)
