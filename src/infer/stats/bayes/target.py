"""The posterior density in coordinates that suit a sampler."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infer.errors import InputError
from infer.minimize.box import Box
from infer.model.arrays import Floats, Indices
from infer.stats.bayes.blend import Blend
from infer.stats.bayes.priors import LogDensity
from infer.stats.context import Context

# The samplers keep dense matrices of the free parameters.
MOST_PARAMETERS = 6000
# A constrained parameter this many errors from its bounds is left alone: a step past them is
# simply rejected.
FAR_FROM_BOUNDS = 4.0
_UNBOUNDED = 1e30


class Points(NamedTuple):
    """A batch, on the leading axis."""

    u: Floats
    """The sampler's coordinates."""
    x: Floats
    """The model's parameters."""
    log_density: Floats
    gradient: Floats

    def put(self, where: Indices, others: Points) -> None:
        for own, new in zip(self, others, strict=True):
            own[where] = new

    def take(self, which: Indices) -> Points:
        return Points(*(array[which] for array in self))


def _softplus(u: Floats) -> Floats:
    value: Floats = np.maximum(u, 0) + np.log1p(np.exp(-np.abs(u)))
    return value


@dataclass(frozen=True)
class _Bending:
    """Maps the whole line into bounds: linear between them, and exponential towards each."""

    lower: Floats
    upper: Floats
    unit: Floats

    def __call__(self, u: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The values, their slopes, the logarithms of those, and the logarithms' slopes."""
        above, below = u - self.lower / self.unit, self.upper / self.unit - u
        under, over = _softplus(-above), _softplus(-below)
        # From a near lower bound, so that tiny values keep their digits.
        x = np.where(
            above < 30,
            self.lower + self.unit * (_softplus(above) - over),
            self.unit * (u - over),
        )
        span = (self.upper - self.lower) / self.unit
        log_slope = np.log(-self.unit * np.expm1(-span)) - under - over
        return x, np.exp(log_slope), log_slope, np.exp(-over) - np.exp(-under)


class Target:
    """The likelihood within a box, times `log_weight` of the POI, as a density in `u`.

    The other parameters are measured from where the POI's value takes them. This keeps a thin ridge
    straight, which the bending at the POI's bound would curve, and it changes no volume.

    `centre` and `root` describe a first Gaussian guess: u = centre + z @ root for a standard z.
    """

    def __init__(
        self,
        context: Context,
        data: Floats | Blend,
        box: Box,
        mode: Floats,
        log_weight: LogDensity | None = None,
    ) -> None:
        self.model, self.data, self.box, self.mode = context.model, data, box, mode
        self.log_weight = log_weight
        self.free = free = np.flatnonzero(box.lower < box.upper)
        if len(free) > MOST_PARAMETERS:
            raise InputError(
                f"Bayesian results take up to {MOST_PARAMETERS} free parameters, and this model "
                f"has {len(free)}. Prune the small systematics, or hold them with --fix."
            )
        self.lower, self.upper = (end[free].clip(-_UNBOUNDED, _UNBOUNDED) for end in box)
        root = self._laplace_root(context)
        self.unit = np.linalg.norm(root, axis=0)
        room = np.minimum(mode[free] - self.lower, self.upper - mode[free]) / self.unit
        is_free = ~self.model.parameters.constrained[free]
        self.bent = bent = np.flatnonzero((room < FAR_FROM_BOUNDS) | is_free)
        self._bending = _Bending(self.lower[bent], self.upper[bent], self.unit[bent])
        self.centre, self.root = mode[free] / self.unit, root / self.unit
        self.centre[bent] = self._unbend(mode[free][bent])
        self._leader = leader = bent[free[bent] == self.model.poi_index]
        """Where the POI is among the coordinates, if it is bent."""
        self._leader_bending = _Bending(self.lower[leader], self.upper[leader], self.unit[leader])
        self._shear = self.root[:, leader].T @ self.root
        self._shear[:, leader] = 0.0
        self.root = self.root - self.root[:, leader] @ self._shear
        self._shear /= self.unit[leader, None]

    def _laplace_root(self, context: Context) -> Floats:
        """From the expected Hessian, which unlike the observed one is never indefinite."""
        likelihood, free = self.model.likelihood, self.free
        expected = likelihood.expected_data(self.mode)
        # An empty bin keeps its slope, which would bring the yield's own curvature in.
        likelihood = self.model.without_bins(expected[: likelihood.n_bins] == 0).likelihood
        precision = likelihood.hessian(self.mode, expected).dense()[0][np.ix_(free, free)] / 2
        natural = context.fitter.scales.natural(self.mode[:, None])[free, 0]
        floor = 0.01 / natural**2 + 12 / (self.upper - self.lower) ** 2
        scale = np.sqrt(precision.diagonal() + floor)
        precision /= np.outer(scale, scale)
        np.fill_diagonal(precision, 1 + 1e-12)
        root: Floats = np.linalg.inv(np.linalg.cholesky(precision)) / scale
        return root

    def _unbend(self, x: Floats) -> Floats:
        """Roughly the coordinates of `x`, once moved a little inside its bounds."""
        bending = self._bending
        inset = np.minimum(bending.unit / 2, (bending.upper - bending.lower) / 2)
        x = x.clip(bending.lower + inset, bending.upper - inset)
        above, below = (x - bending.lower) / bending.unit, (bending.upper - x) / bending.unit
        u: Floats = x / bending.unit + np.log(np.expm1(-above) / np.expm1(-below))
        return u

    @np.errstate(all="ignore")
    def at(self, u: Floats) -> Points:
        lead, lead_slope, _, _ = self._leader_bending(u[:, self._leader])
        sheared = u + (lead - self.mode[self.free[self._leader]]) @ self._shear
        values = sheared * self.unit
        values[:, self.bent], slope, log_slope, bend = self._bending(sheared[:, self.bent])
        x = np.tile(self.mode, (len(u), 1))
        x[:, self.free] = values
        if isinstance(self.data, Blend):
            deviance, by_x = self.data.deviance_and_gradient(x)
        else:
            deviance, by_x = self.model.likelihood.deviance_and_gradient(x, self.data)
        log_density, by_x = log_slope.sum(axis=1) - deviance / 2, by_x / -2
        if self.log_weight is not None:
            poi = x[:, self.model.poi]
            # The gradient only steers, so a difference will do.
            step = 1e-4 * (poi - self.box.lower[self.model.poi]) + 1e-200
            weight = self.log_weight(poi)
            log_density += weight
            by_x[:, self.model.poi] += (self.log_weight(poi + step) - weight) / step
        gradient = by_x[:, self.free] * self.unit
        gradient[:, self.bent] = by_x[:, self.free[self.bent]] * slope + bend
        gradient[:, self._leader] += gradient @ self._shear.T * lead_slope
        outside = ((values < self.lower) | (values > self.upper)).any(axis=1)
        broken = ~np.isfinite(log_density + gradient.sum(axis=1))
        log_density[outside | broken] = -np.inf
        gradient[broken] = 0.0
        return Points(u, x, log_density, gradient)

    @property
    def log_volume(self) -> float:
        """What `log_density` lacks of the Jacobian: the units of the unbent parameters."""
        return float(np.log(np.delete(self.unit, self.bent)).sum())
