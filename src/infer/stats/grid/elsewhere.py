"""The look-elsewhere effect, from background-only toys that every point is fitted to.

Points differ in their channels and parameters, so a toy is not one vector. Each bin and each
auxiliary measurement has a random stream of its own instead, which goes by its name.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from infer.errors import FitError, InputError
from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.context import Context
from infer.stats.count.sigmas import count_global
from infer.stats.grid.result import GlobalSignificance
from infer.stats.toys.observed import Observed
from infer.stats.toys.options import model_size
from infer.stats.toys.runner import MOST_FAILED, generator, measured
from infer.stats.toys.statistic import Statistic
from infer.stats.toys.tails import counted, significance
from infer.stats.wilks import check_discovery

REFERENCE_Z = 1.0
"""Upcrossings are frequent here, yet wide enough for a grid to resolve."""

_VALUES_AT_ONCE = 2**20
# In Poisson errors: how far two points' backgrounds may differ and still be the same one.
_SAME_BACKGROUND = 0.5


class Null(NamedTuple):
    """One point's side of the background-only hypothesis."""

    q0: float
    counts: dict[str, tuple[float, float]]
    """The observed and the fitted value of each Poisson count."""
    bins: list[str]


def _q0(context: Context) -> Statistic:
    check_discovery(context)
    observed = Observed(context, context.positive_box)
    if not (null := observed.hypothesis(0.0)).is_possible:
        raise FitError("The background alone cannot give the data.")
    return observed.statistic(null, one_sided=False)


def _count_names(model: Model) -> list[str]:
    """A constraint of another width, as when it includes the signal's, is another measurement."""
    table = model.parameters
    return model.bin_names + [f"{table.names[i]} / {table.tau[i]:.9g}" for i in table.poisson]


def null_of(context: Context, _: str) -> Null:
    statistic, model = _q0(context), context.model
    pairs = zip(context.data.tolist(), context.expected_data(statistic.start).tolist(), strict=True)
    counts = dict(zip(_count_names(model), pairs, strict=False))
    return Null(statistic.observed, counts, model.bin_names)


def shared_means(nulls: Mapping[str, Null]) -> dict[str, float]:
    """What each count is drawn from: the background-only fit of the first point that has it."""
    first: dict[str, tuple[str, float, float]] = {}
    for point, null in nulls.items():
        for name, (observed, mean) in null.counts.items():
            other, its_observed, its_mean = first.setdefault(name, (point, observed, mean))
            if observed != its_observed:
                what = "observations"
            elif abs(mean - its_mean) > _SAME_BACKGROUND * math.sqrt(max(mean, its_mean, 1e-6)):
                what = "backgrounds"
            else:
                continue
            raise InputError(
                f"A global significance needs toys that all points share, but {other!r} and "
                f"{point!r} have different {what} in {name}."
            )
    return {name: max(mean, 0.0) for name, (_, _, mean) in first.items()}


def toy_q0(context: Context, _: str, *, means: Mapping[str, float], toys: int, seed: int) -> Floats:
    """q0 of this point in each of the shared toys; NaN where a fit failed."""
    statistic, model = _q0(context), context.model
    table, counts = model.parameters, _count_names(model)
    centres = context.expected_data(statistic.start)[len(counts) :]
    poisson = [(generator(seed, f"count {name}".encode()), means[name]) for name in counts]
    normal = [
        (generator(seed, f"constraint {table.names[i]}".encode()), centre, table.sigma[i])
        for i, centre in zip(table.gaussian, centres, strict=True)
    ]
    parts, chunk = [], max(_VALUES_AT_ONCE // model_size(model), 1)
    for done in range(0, toys, chunk):
        size = min(chunk, toys - done)
        columns = [rng.poisson(mean, size).astype(float) for rng, mean in poisson]
        columns += [rng.normal(centre, width, size) for rng, centre, width in normal]
        parts.append(
            measured(context.fitter, statistic.__call__, np.column_stack(columns), statistic.start)
        )
    return np.concatenate(parts)[:, 0]


class Tally:
    """Gathers the points' toys in any order, keeping one bit of each."""

    def __init__(self, nulls: Mapping[str, Null], toys: int) -> None:
        """The `nulls` are in the order of the axis."""
        self._observed = {name: null.q0 for name, null in nulls.items()}
        self._highest = np.zeros(toys)
        self._above: dict[str, np.typing.NDArray[np.uint8]] = {}

    def add(self, point: str, q0: Floats) -> None:
        self._highest = np.maximum(self._highest, q0)
        self._above[point] = np.packbits(q0 > REFERENCE_Z**2)

    def significance(self, *, by_upcrossings: bool) -> GlobalSignificance:
        point = max(self._observed, key=self._observed.__getitem__)
        q0, toys = self._observed[point], len(self._highest)
        failed = int(np.isnan(self._highest).sum())
        if failed > MOST_FAILED * toys:
            raise FitError(f"The fits to {failed} of {toys} toys failed at some point.")
        tail = counted(self._highest, q0)
        direct = GlobalSignificance(
            point=point,
            z_local=math.sqrt(q0),
            toys=toys,
            failed_toys=failed,
            p_value=min(tail.value, 1.0),
            p_error=tail.error,
            is_bound=tail.is_bound,
            z=significance(tail)[0],
        )
        return self._with_upcrossings(direct) if by_upcrossings else direct

    def _with_upcrossings(self, direct: GlobalSignificance) -> GlobalSignificance:
        rises = np.zeros(direct.toys)
        above = [self._above[point] for point in self._observed]
        for before, after in pairwise(above):
            rises += np.unpackbits(~before & after, count=direct.toys)
        rises = rises[~np.isnan(self._highest)]
        mean, z = float(rises.mean()), direct.z_local
        direct = replace(direct, reference_z=REFERENCE_Z, upcrossings=mean)
        if not mean or not z:
            # No upcrossing would claim no look-elsewhere effect, and no excess needs no correction.
            return direct
        found = count_global(z, mean, REFERENCE_Z)
        error = math.sqrt(max(rises.var(), 1 / len(rises)) / len(rises))
        return replace(
            direct,
            p_upcrossings=found.p_global,
            p_upcrossings_error=error * math.exp((REFERENCE_Z**2 - z**2) / 2),
            z_upcrossings=max(found.z_global or 0.0, 0.0),
        )
