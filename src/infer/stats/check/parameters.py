"""Parameters that the data say nothing about, or that a slip has split in two."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from infer.model.arrays import Floats, Indices, Mask
from infer.model.model import Model
from infer.stats.check.concerns import Concern, Sighting
from infer.stats.composition import reference_point

DEGENERATE = 1e-8
"""An eigenvalue of the free factors' information, scaled to a unit diagonal, that counts as 0."""
MOST_FREE_FACTORS = 3000
OFF_CENTRE = 0.5


def parameter_sightings(model: Model, warnings: list[str]) -> Iterator[Sighting]:
    table = model.parameters
    # A one-sided variation has no slope at its nominal value, so look a little to the side.
    is_systematic = np.isin(table.types, ("normsys", "histosys")) & ~table.fixed
    has_effect = _has_effect(model, reference_point(model) + OFF_CENTRE * is_systematic)
    for index in np.flatnonzero(~has_effect & ~table.fixed):
        place = table.names[index] if table.per_bin[index] else ""
        is_free = float(not table.constrained[index])
        yield Sighting(Concern.NO_EFFECT, table.modifiers[index], place, weight=is_free)

    free = np.flatnonzero(has_effect & table.floating)
    if len(free) > MOST_FREE_FACTORS:
        warnings.append(f"With over {MOST_FREE_FACTORS} free factors, degeneracy was not checked.")
    elif len(free) > 1:
        for members in _degenerate_sets(_information(model, free)):
            yield Sighting(Concern.DEGENERATE, table.listed(free[members]), weight=len(members))


def name_sightings(model: Model) -> Iterator[Sighting]:
    spellings = defaultdict(list)
    for name in dict.fromkeys(model.parameters.modifiers):
        spellings[re.sub(r"[\s_-]+", "_", name.strip()).casefold()].append(name)
    for first, *others in spellings.values():
        yield from (Sighting(Concern.ALIKE_NAMES, first, repr(other)) for other in others)


def _has_effect(model: Model, point: Floats) -> Mask:
    found = np.zeros(len(point), dtype=bool)
    for part in model.yield_derivatives(point):
        found[part.shared[part.by_shared.any(axis=(0, 1))]] = True
        found[part.local[part.by_local.any(axis=1)]] = True
    return found


def _information(model: Model, free: Indices) -> Floats:
    """What the bins say about the free factors, each bin with the same weight.

    Only the rank matters, and equal weights keep a huge control region from hiding a small one.
    """
    column = np.full(len(model.parameters), -1)
    column[free] = np.arange(len(free))
    information = np.zeros((len(free), len(free)))
    point = reference_point(model)
    for part in model.yield_derivatives(point):
        shared = column[part.shared] >= 0
        n_bins = len(part.bins)
        columns = np.hstack([np.tile(column[part.shared[shared]], (n_bins, 1)), column[part.local]])
        slopes = np.hstack([part.by_shared[..., shared].sum(axis=1), part.by_local.sum(axis=1)])
        slopes *= (columns >= 0) * abs(point[free][columns])
        lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
        slopes /= np.where(lengths > 0, lengths, 1)
        for where, row in zip(columns, slopes, strict=True):
            used = row != 0
            information[np.ix_(where[used], where[used])] += np.outer(row[used], row[used])
    return information


def _degenerate_sets(information: Floats) -> Iterator[Indices]:
    """The sets of parameters that flat directions tie together."""
    scale = np.sqrt(np.diag(information))
    scale[scale == 0] = 1
    values, vectors = np.linalg.eigh(np.nan_to_num(information / np.outer(scale, scale)))
    flat = vectors[:, values < DEGENERATE]
    if not flat.size:
        return
    from scipy.sparse.csgraph import connected_components

    tied = abs(flat @ flat.T) > DEGENERATE
    _, labels = connected_components(tied, directed=False)
    for label in np.unique(labels[tied.diagonal()]):
        yield np.flatnonzero(labels == label)
