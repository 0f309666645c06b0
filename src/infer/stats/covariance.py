"""The covariance of a fit, from the exact Hessian at its minimum."""

from functools import cached_property

import numpy as np

from infer.errors import FitError
from infer.minimize.box import Box
from infer.minimize.factor import Inverse
from infer.minimize.fitter import Fitter
from infer.model.arrays import Floats, Indices, Mask

# A variance beyond this many natural scales squared comes from the solver's ridge, not the data.
_UNBOUNDED = 1e6

# Holds a flat direction, yet hardly moves the errors of what the data do measure.
_FLAT_RIDGE = 1e-4

# The rise in deviance over a natural scale that tells a slope from a fit's rounding.
_PRESSED = 1e-2


class Covariance:
    """Rows are zero for parameters that are held, and meaningless for `undetermined` ones.

    A parameter at a bound is treated as free if the likelihood curves upwards there, which gives it
    the error that it would have without the bound. Otherwise it is held.
    """

    def __init__(self, fitter: Fitter, x: Floats, data: Floats, box: Box | None = None) -> None:
        lower, upper = box or fitter.box
        likelihood = fitter.likelihood
        self.fixed: Mask = lower == upper
        self.at_bound: Mask = ((x <= lower) | (x >= upper)) & ~self.fixed
        natural = fitter.scales.natural(x[:, None])[:, 0]
        metric = 2 / natural**2
        free_factors = np.flatnonzero(~likelihood.parameters.constrained & ~self.fixed)

        def unbounded(which: Indices) -> Indices:
            variances = 2 * self._inverse.diagonal()[which]
            return which[variances > _UNBOUNDED * natural[which] ** 2]

        # The expected Hessian is exactly singular in a flat valley; the observed one only nearly.
        expected = fitter.curvature(x, likelihood.expected_data(x))
        # Without this, the solver would replace a per-bin parameter's missing curvature by a guess.
        ridge = 2e-9 * metric * likelihood.parameters.per_bin
        expected.constraints[...] += ridge
        self.held: Mask = self.fixed.copy()
        self._inverse = Inverse(expected, self.held, metric)
        flat = unbounded(free_factors)
        if self.at_bound[flat].any():
            # A slope against a bound determines a factor too, as an empty control region does.
            slope = likelihood.deviance_and_gradient(x, data)[1] * natural
            self.held[flat] = (self.at_bound & (np.abs(slope) > _PRESSED))[flat]
            self._inverse = Inverse(expected, self.held, metric)
        self.undetermined: Mask = np.zeros(len(x), dtype=bool)
        """Free factors without effect, or that the data cannot tell from others."""
        self.undetermined[unbounded(flat)] = True

        hessian = likelihood.hessian(x, data)
        hessian.constraints[...] += ridge + _FLAT_RIDGE * metric * self.undetermined
        self._inverse = Inverse(hessian, self.held, metric)
        if self._inverse.damping[0] or unbounded(np.flatnonzero(self.at_bound)).size:
            self.held |= self.at_bound
            self._inverse = Inverse(hessian, self.held, metric)
        if self._inverse.damping[0] or unbounded(free_factors).size:
            # On the wall at zero yield the constraint, not the curvature, makes the minimum.
            if (likelihood.yields(x) > 0).all():
                direction = self._inverse.downhill(np.array([True]))[0] / natural
                names = likelihood.parameters.listed(np.argsort(-np.abs(direction))[:3])
                raise FitError(
                    f"The likelihood does not curve upwards at its minimum along {names}, so there "
                    "are no errors. Check those parameters, or hold one with --fix."
                )
            self.held[free_factors] = True
            self._inverse = Inverse(hessian, self.held, metric)

    def times(self, vectors: Floats) -> Floats:
        """The covariance times (parameter, n) vectors, without building the matrix."""
        return 2 * self._inverse.times(vectors)

    def columns(self, which: Indices) -> Floats:
        """(parameter, len(which))"""
        return self.times(np.equal.outer(np.arange(len(self.fixed)), which) * 1.0)

    def among(self, which: Indices) -> Floats:
        """The square part for these distinct parameters."""
        return 2 * self._inverse.among(which)

    @cached_property
    def errors(self) -> Floats:
        """NaN for a parameter that is held or undetermined."""
        variances = np.where(self.held | self.undetermined, np.nan, self._inverse.diagonal())
        return np.asarray(np.sqrt(2 * variances))
