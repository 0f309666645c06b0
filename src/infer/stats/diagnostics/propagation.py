"""Errors on yields, carried linearly from the parameters' covariance with exact derivatives."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.model import Model, YieldDerivatives

Entries = Callable[[Indices, Indices], Floats]
"""A covariance's entries at these rows and columns, which broadcast."""


class Sums(NamedTuple):
    """Sums of one channel's samples, as (sum, bin + 1): the last column adds up the bins."""

    values: Floats
    errors: Floats
    undetermined: Mask
    """Those that vary with a parameter that the fit does not determine."""


def independent(widths: Floats) -> Entries:
    return lambda rows, columns: np.where(rows == columns, widths[rows] ** 2, 0.0)


def dense(matrix: Floats) -> Entries:
    return lambda rows, columns: matrix[rows, columns]


def propagate(
    model: Model, x: Floats, entries: Entries, undetermined: Mask, sums: Mapping[str, Floats]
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
            variances.append(_variances(part, entries).T)
            size = np.abs(part.by_shared) @ undetermined[part.shared]
            size += (np.abs(part.by_local) * undetermined[part.local][:, None]).sum(axis=2)
            loose.append(size.T > 1e-30)
        acting = np.flatnonzero(gradient.any(axis=1))
        slopes = gradient[acting]
        total = (slopes * (entries(acting[:, None], acting) @ slopes)).sum(axis=0)
        values, touched = weights @ yields[name], np.hstack(loose)
        yield (
            name,
            Sums(
                np.column_stack([values, values.sum(axis=1)]),
                np.sqrt(np.maximum(np.column_stack([*variances, total]), 0.0)),
                np.column_stack([touched, touched.any(axis=1)]),
            ),
        )


def _variances(part: YieldDerivatives, entries: Entries) -> Floats:
    """(bin, sum). A per-bin parameter enters its own bin only, which keeps the cost linear."""
    shared, local = part.shared, part.local[:, :, None]
    by_shared = part.by_shared @ entries(shared[:, None], shared)
    by_shared += 2 * part.by_local @ entries(local, shared)
    by_local = part.by_local @ entries(local, local.swapaxes(1, 2))
    return np.asarray(
        (by_shared * part.by_shared).sum(axis=2) + (by_local * part.by_local).sum(axis=2)
    )
