"""Many refits around one minimum, each with one parameter held elsewhere."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.minimize.fitter import Fits, Fitter
from infer.minimize.guided import Guide
from infer.minimize.search import LOWER
from infer.model.arrays import Floats, Indices
from infer.parallel import open_pool
from infer.stats.context import Context
from infer.stats.diagnostics.common import LARGE_MODEL
from infer.stats.profile import FAR, Heights, square_root
from infer.stats.roots import rising_roots

# The POI is then right to about 3e-5 of its error.
_TOLERANCE = 1e-9
_REFITS_PER_TASK = 256
_MOST_REVISIONS = 6


class Refits(NamedTuple):
    poi: Floats
    """The POI after each refit, or NaN if there is none."""
    deviance: Floats
    """NaN for a refit that failed, and infinite if the held value cannot give the data."""
    lowest: Fits
    """The lowest of them in full, as a batch of one."""


class _Job(NamedTuple):
    fitter: Fitter
    best: Floats
    data: Floats
    guide: Guide


def _fit(job: _Job, held: Indices, values: Floats) -> Fits:
    fitter, best, data, guide = job
    start = best + (guide.response(held) * (values - best[held])).T
    box = fitter.box.holding(held, values)
    return fitter.fit(data, start, box, guide=guide, tolerance=_TOLERANCE)


def _summary(fits: Fits, poi: int) -> Refits:
    return Refits(np.where(fits.converged, fits.x[:, poi], np.nan), fits.deviance, fits.lowest())


def _task(job: _Job, request: tuple[Indices, Floats]) -> Refits:
    return _summary(_fit(job, *request), job.fitter.model.poi)


class Refitter:
    """Each refit starts where the Hessian of the free fit predicts, and steps with that Hessian."""

    def __init__(self, context: Context) -> None:
        self._context = context
        best, data = context.best_fit.x[0], context.data
        self._job = _Job(context.fitter, best, data, context.fitter.guide(best, data))

    def nearest(self, held: Indices, values: Floats, jobs: int, scheduler: str | None) -> Refits:
        """The minima that the free fit moves to."""
        # A large model's tasks are smaller, so that its progress shows and workers share it.
        size = _REFITS_PER_TASK // (1 if len(self._job.best) < LARGE_MODEL // 2 else 4)
        tasks = [(held[i:][:size], values[i:][:size]) for i in range(0, len(held), size)]
        done: dict[int, Refits] = {}
        with (
            progress.task("Refits", len(held)) as advance,
            open_pool(self._job, jobs=jobs, scheduler=scheduler) as pool,
        ):
            for index, part in pool.map(_task, tasks):
                done[index] = part
                advance(len(part.poi))
        poi, deviance, lowest = zip(*(done[index] for index in sorted(done)), strict=True)
        return Refits(np.concatenate(poi), np.concatenate(deviance), Fits.joined(*lowest).lowest())

    def fit(self, held: Indices, values: Floats) -> Fits:
        return _fit(self._job, held, values)

    def searched(self, held: Indices, values: Floats) -> Refits:
        """The same after a search for lower minima, which costs a hundred times as much."""
        context = self._context
        fits = self.fit(held, values)
        context.search.improve(fits, context.data, context.fitter.box.holding(held, values))
        return _summary(fits, context.model.poi)


def improved(context: Context, refits: Fits) -> bool:
    """Redo the free fit if a refit lies below it, and say whether that found a lower minimum."""
    lowest = refits.lowest()
    below = lowest.deviance[0] < context.best_fit.deviance[0] - LOWER
    return bool(below and context.settle(context.minimum(None, "The fit", lowest.x[0])))


def until_lowest[T](context: Context, attempt: Callable[[], T | None]) -> T:
    """Repeat a calculation for as long as it gives None, having found a lower minimum."""
    for _ in range(_MOST_REVISIONS):
        if (found := attempt()) is not None:
            return found
    names = context.model.parameters.listed(context.search.suspects)
    raise FitError(
        f"The refits keep finding lower minima than the best fit. Check {names} for one-sided or "
        "very large variations."
    )


def profile_errors(context: Context, which: Indices) -> Floats:
    """(parameter, 2): the shifts at which each profile has risen by 1, all sought in one batch.

    They stop at a bound, and are NaN where the profile levels out.
    """
    held, side = which.repeat(2), np.tile([-1.0, 1.0], len(which))

    def attempt() -> Floats | None:
        refitter, best, box = Refitter(context), context.best_fit, context.fitter.box
        x, seen = best.x[0, held], [best]
        scale = np.fmax(context.covariance.errors[held], 0.3 * context.fitter.scales.unit[held, 0])
        room = np.abs(np.where(side > 0, box.upper[held], box.lower[held]) - x)
        sought = np.flatnonzero(room > 0)

        def excess(some: Indices, distance: Floats) -> tuple[Floats, Floats]:
            own = sought[some]
            values = x[own] + side[own] * distance
            fits = refitter.fit(held[own], values)
            failed = np.flatnonzero(np.isnan(fits.deviance))
            boxes = box.holding(held[own][failed], values[failed])
            context.fitter.require(fits.take(failed), context.data, boxes, "The fit")
            seen.append(fits.lowest())
            advance(len(fits))
            rise = np.maximum(fits.deviance - best.deviance[0], 0.0)
            root, slope = square_root(Heights(rise, fits.gradient[np.arange(len(own)), held[own]]))
            return root - 1, slope * side[own]

        found = np.full(len(held), np.nan)
        found[sought] = rising_roots(excess, scale[sought], np.minimum(room, FAR * scale)[sought])
        found = np.where(np.isnan(found) & np.isfinite(room), room, found)
        return None if improved(context, Fits.joined(*seen)) else (side * found).reshape(-1, 2)

    with progress.task("Profile errors") as advance:
        return until_lowest(context, attempt)
