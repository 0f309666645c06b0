"""The one entry to the minimisers: batches of fits that recover by themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.minimize.box import Box
from infer.minimize.descent import FIRST_SOFTNESS, Descent, Scales, Status
from infer.minimize.factor import Inverse
from infer.minimize.guided import Guide, guided
from infer.minimize.minuit import migrad
from infer.minimize.newton import newton
from infer.minimize.recovery import recover_fit
from infer.minimize.runaway import follow_runaways
from infer.model.arrays import Floats, Indices, Mask
from infer.model.hessian import Hessian
from infer.model.likelihood import WALL_DEPTH
from infer.model.model import Model

_SOFT = np.full((1, 1), FIRST_SOFTNESS)

# Fits times data in one chunk. It needs about a hundred arrays of this size.
_MOST_VALUES = 500_000

_USUAL_STEPS = 40


@dataclass(frozen=True)
class Fits:
    """Minima, with the batch on the leading axis."""

    x: Floats
    deviance: Floats
    """NaN for a fit that failed, and infinite where the held values cannot give the data."""
    gradient: Floats
    """At the minimum: for a held parameter, the slope of its profile."""

    def __len__(self) -> int:
        return len(self.x)

    @property
    def converged(self) -> Mask:
        return np.isfinite(self.deviance)

    def take(self, fits: slice | Indices | Mask | list[int]) -> Fits:
        return Fits(self.x[fits], self.deviance[fits], self.gradient[fits])

    def put(self, fits: slice | Indices | Mask | list[int], better: Fits) -> None:
        self.x[fits], self.gradient[fits] = better.x, better.gradient
        self.deviance[fits] = better.deviance

    @staticmethod
    def joined(*batches: Fits) -> Fits:
        return Fits(*map(np.concatenate, zip(*(vars(b).values() for b in batches), strict=True)))

    def lowest(self) -> Fits:
        """The best one, as a batch of one."""
        return self.take([int(np.argsort(self.deviance, kind="stable")[0])])


class Fitter:
    """Fits one model to any data. Arguments are single vectors or batches, and broadcast."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.likelihood = model.likelihood
        self.box = Box(*model.parameters.box)
        self.minimizer = model.minimizer or "newton"
        self.interpolated = np.isin(model.parameters.types, ("normsys", "histosys"))

    @property
    def small(self) -> bool:
        """Whether a Hessian costs little more than numpy's overhead."""
        return self.likelihood.batch_size(2) >= 16

    @cached_property
    def scales(self) -> Scales:
        table = self.model.parameters
        free = ~table.constrained
        unit = table.width.copy()
        unit[free] = self._noticeable(free)
        inverse_stride = np.where(self.interpolated, 1 / 2, np.where(free, 1 / 10, 0.0))
        return Scales(unit[:, None], free[:, None].astype(float), inverse_stride[:, None])

    def _noticeable(self, free: Mask) -> Floats:
        """The change in each free factor that moves the yields by about their Poisson error.

        The POI is at zero for this, so a signal of any size is measured against the background.
        """
        table, likelihood = self.model.parameters, self.likelihood
        base = table.nominal.copy()
        if self.model.poi_index is not None and free[self.model.poi_index]:
            base[self.model.poi_index] = 0.0
        variance = np.abs(likelihood.yields(base)) + 1.0
        information = likelihood.sensitivity(table.nominal, 1 / variance)[free]
        return np.where(information > 1e-80, information, 1.0) ** -0.5

    def start(self, data: Floats, box: Box | None = None) -> Floats:
        """The workspace's starting values, with the POI moved to the scale of the data."""
        box = box or self.box
        init, poi = self.model.parameters.init, self.model.poi_index
        if poi is None or self.minimizer == "minuit" or self.model.parameters.constrained[poi]:
            return np.asarray(init.clip(*box))
        starts = np.tile(init, (10, 1))
        starts[1:, poi] = self.scales.unit[poi] * np.append(0, 4.0 ** np.arange(8))
        starts = starts.clip(*box)
        values = self.likelihood.evaluate(starts.T, data[:, None], _SOFT, 0).value
        return np.asarray(starts[np.argsort(values, kind="stable")[0]])

    def curvature(self, x: Floats, data: Floats) -> Hessian:
        """The Hessian as a fit first sees it, with a soft wall at zero yield."""
        hessian = self.likelihood.evaluate(x[:, None], data[:, None], _SOFT, 2).hessian
        assert hessian is not None
        return hessian

    def guide(self, x: Floats, data: Floats | None = None) -> Guide:
        """The Hessian at `x`, for fits near it. Without data, the expected one, as for toys."""
        hessian = self.curvature(x, self.likelihood.expected_data(x) if data is None else data)
        fixed = self.model.parameters.fixed
        metric = 2 / self.scales.natural(x[:, None])[:, 0] ** 2
        # A flat direction would make every first step enormous.
        hessian.constraints[...] += 0.01 * metric * self.scales.free.T
        return Guide(Inverse(hessian, fixed, metric), ~fixed)

    def fit(
        self,
        data: Floats,
        start: Floats,
        box: Box | None = None,
        *,
        guide: Guide | None = None,
        tolerance: float | None = None,
        recover: bool = True,
    ) -> Fits:
        """The local minimum that each start leads to.

        A `guide` makes fits near its point much cheaper. Newton's method then finishes each one and
        checks its curvature, unless a `tolerance` on the deviance says that the guide's own
        convergence will do. A fit that fails is retried from other starts and with MINUIT.
        """

        def minimize(fits: Descent) -> Floats:
            self._descend(fits, guide, tolerance)
            if recover and self.minimizer == "newton":
                for index in np.flatnonzero(fits.status != Status.CONVERGED):
                    recover_fit(self.likelihood, self.scales, fits, int(index))
            return np.asarray(fits.value + np.array([np.nan, 0.0, np.inf])[fits.status])

        return self._in_chunks(minimize, data, start, box or self.box)

    def explore(
        self, data: Floats, start: Floats, box: Box, near: Floats | None = None, steps: int = 60
    ) -> Fits:
        """How low each start gets in a few cheap steps. These are not converged fits."""
        guide = self.guide(start[0] if near is None else near)

        def descend(fits: Descent) -> Floats:
            # Where Hessians are cheap, Newton's method takes the later, harder steps.
            first = min(steps, 30) if self.small else steps
            guided(self.likelihood, self.scales, guide, fits, 1e-3, first)
            if steps > first:
                newton(self.likelihood, self.scales, fits, steps - first)
            return fits.value

        return self._in_chunks(descend, data, start, box)

    def _in_chunks(
        self, method: Callable[[Descent], Floats], data: Floats, start: Floats, box: Box
    ) -> Fits:
        progress.fitting_starts()
        arrays = np.atleast_2d(start, data, *box)
        (batch,) = np.broadcast_shapes(*(array.shape[:1] for array in arrays))
        arrays = tuple(np.broadcast_to(array, (batch, array.shape[1])) for array in arrays)
        found = Fits(np.empty(arrays[0].shape), np.empty(batch), np.empty(arrays[0].shape))
        size = min(4 * self.likelihood.batch_size(1), 4096, _MOST_VALUES // arrays[1].shape[1] + 1)
        for first in range(0, batch, size):
            chunk = slice(first, first + size)
            fits = Descent.begin(self.likelihood, *(array[chunk].T.copy() for array in arrays))
            deviance = method(fits)
            found.put(chunk, Fits(fits.x.T, deviance, fits.gradient.T))
        return found

    def _descend(self, fits: Descent, guide: Guide | None, tolerance: float | None) -> None:
        if self.minimizer == "minuit":
            migrad(self.likelihood, self.scales, fits)
            return
        if guide is not None:
            guided(self.likelihood, self.scales, guide, fits, tolerance or 1e-7)
            if tolerance is None:
                fits.status[:] = Status.UNFINISHED
        start = fits.x.copy()
        newton(self.likelihood, self.scales, fits, _USUAL_STEPS)
        if (fits.status == Status.UNFINISHED).any():
            follow_runaways(self.likelihood, self.scales, fits, start)
            newton(self.likelihood, self.scales, fits)

    def require(self, fits: Fits, data: Floats, box: Box | None, what: str) -> Fits:
        """Raise a FitError, naming the bins or parameters at fault, unless all have converged."""
        if fits.converged.all():
            return fits
        index = int(np.flatnonzero(~fits.converged)[0])
        x, counts = fits.x[index], (data if data.ndim == 1 else data[index])
        table, likelihood = self.model.parameters, self.likelihood
        lower, upper = (box or self.box).take(index)
        held = np.flatnonzero((lower == upper) & ~table.fixed)
        if 0 < len(held) <= 2:
            what += " at " + " and ".join(f"{table.names[i]} = {x[i]:.6g}" for i in held)
        with np.errstate(all="ignore"):
            yields = likelihood.yields(x)
        empty = yields < np.where(counts[: len(yields)] > WALL_DEPTH, 1e-15, -WALL_DEPTH)
        if likelihood.ignored is not None:
            empty &= ~likelihood.ignored
        if empty.any():
            bins = ", ".join(self.model.bin_names[i] for i in np.flatnonzero(empty)[:6])
            raise FitError(
                f"{what} failed: it found no parameter values that give a positive yield in "
                f"{bins}. Check the samples there, and the bounds and fixed values on them."
            )
        pull = np.abs(fits.gradient[index]) * self.scales.natural(x[:, None])[:, 0]
        pull = np.where((lower < x) & (x < upper), np.nan_to_num(pull, nan=np.inf), 0.0)
        raise FitError(
            f"{what} did not converge. The likelihood still changes most with "
            f"{table.listed(np.argsort(-pull)[:4])}. Check their variations and bounds, or hold "
            "them with --fix."
        )
