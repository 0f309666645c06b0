"""Errors on yields, carried linearly from the parameters' covariance with exact derivatives."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.model import Model, YieldDerivatives
from infer.stats.covariance import Covariance

# The covariance is only ever built for so many parameters or bins, which keeps the cost linear.
_PARAMETERS_AT_ONCE = 1000
_BINS_AT_ONCE = 200


class Sums(NamedTuple):
    """Sums of one channel's samples, as (sum, bin + 1): the last column adds up the bins."""

    values: Floats
    errors: Floats
    undetermined: Mask
    """Those that vary with a parameter that the fit does not determine."""


class Independent(NamedTuple):
    """The covariance before the fit."""

    widths: Floats

    def among(self, which: Indices) -> Floats:
        return np.diag(self.widths[which] ** 2)

    def times(self, vectors: Floats) -> Floats:
        return self.widths[:, None] ** 2 * vectors


def propagate(
    model: Model,
    x: Floats,
    covariance: Covariance | Independent,
    undetermined: Mask,
    sums: Mapping[str, Floats],
) -> Iterator[tuple[str, Sums]]:
    """For each channel in `sums`, which holds the (sum, sample) weights."""
    yields = model.sample_yields(x)
    for name, parts in itertools.groupby(model.yield_derivatives(x), lambda p: p.channel.name):
        if name not in sums:
            continue
        weights = sums[name]
        gradient = np.zeros((len(x), len(weights)))
        variances, loose = [], []
        for part in parts:
            part = part._replace(
                by_shared=weights @ part.by_shared, by_local=weights @ part.by_local
            )
            gradient[part.shared] += part.by_shared.sum(axis=0).T
            np.add.at(gradient, part.local, part.by_local.swapaxes(1, 2))
            variances += [each.T for each in _variances(part, covariance)]
            size = np.abs(part.by_shared) @ undetermined[part.shared]
            size += (np.abs(part.by_local) * undetermined[part.local][:, None]).sum(axis=2)
            loose.append(size.T > 1e-30)
        acting = np.flatnonzero(gradient.any(axis=1))
        if len(acting) <= _PARAMETERS_AT_ONCE:
            total = (gradient[acting] * (covariance.among(acting) @ gradient[acting])).sum(axis=0)
        else:
            total = (gradient * covariance.times(gradient)).sum(axis=0)
        values, touched = weights @ yields[name], np.hstack(loose)
        yield (
            name,
            Sums(
                np.column_stack([values, values.sum(axis=1)]),
                np.sqrt(np.maximum(np.column_stack([*variances, total]), 0.0)),
                np.column_stack([touched, touched.any(axis=1)]),
            ),
        )


def _variances(part: YieldDerivatives, covariance: Covariance | Independent) -> Iterator[Floats]:
    """(bin, sum), for some bins at a time. A per-bin parameter enters its own bin only."""
    for start in range(0, len(part.local), _BINS_AT_ONCE):
        bins = slice(start, start + _BINS_AT_ONCE)
        acts = part.by_shared[bins].any(axis=(0, 1))
        on_shared, on_local = part.by_shared[bins][..., acts], part.by_local[bins]
        which = np.union1d(part.shared[acts], part.local[bins])
        matrix = covariance.among(which)
        shared = np.searchsorted(which, part.shared[acts])
        local = np.searchsorted(which, part.local[bins])[:, :, None]
        by_shared = on_shared @ matrix[shared[:, None], shared]
        by_shared += 2 * on_local @ matrix[local, shared]
        by_local = on_local @ matrix[local, local.swapaxes(1, 2)]
        yield (by_shared * on_shared).sum(axis=2) + (by_local * on_local).sum(axis=2)
