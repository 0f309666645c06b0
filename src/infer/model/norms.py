"""Factors that scale a whole sample: normsys, normfactor, normpower and lumi."""

from typing import NamedTuple

import numpy as np

from infer.model.arrays import ALMOST_ZERO, Floats
from infer.model.interpolation import (
    DEGREE,
    DIFFERENTIATE,
    SMALLEST_END,
    rate_polynomial,
    smooth_abs,
)

# As ALMOST_ZERO, but its highest powers neither overflow nor underflow.
SMALLEST_BASE = 1e-25


class NormValues(NamedTuple):
    product: Floats
    """(sample, batch)"""
    relative: Floats
    """(derivative, parameter, sample, batch): f'/f, then f''/f, as far as was asked for."""


class LogNormals:
    """Combine's lnN factors: exp(odd @ x + even @ |x|), with |x| rounded between -1/2 and 1/2."""

    def __init__(
        self, n_samples: int, n_parameters: int, entries: list[tuple[int, int, float, float]]
    ) -> None:
        columns = np.array(entries).T
        parameter, sample = columns[:2].astype(np.intp)
        log_hi, log_lo = np.log(np.maximum(columns[2:], SMALLEST_END))
        self.odd, self.even = np.zeros((2, n_parameters, n_samples))
        self.odd[parameter, sample] = (log_hi - log_lo) / 2
        self.even[parameter, sample] = (log_hi + log_lo) / 2

    def multiply(self, x: Floats, values: NormValues) -> None:
        """Include these factors in the product of the others."""
        product, relative = values
        value, slope, curvature = smooth_abs(2 * x)
        product *= np.exp(self.odd.T @ x + self.even.T @ (value / 2))
        if len(relative):
            growth = self.even[:, :, None] * slope[:, None]
            growth += self.odd[:, :, None]
            if len(relative) > 1:
                relative[1] += growth * (growth + 2 * relative[0])
                relative[1] += self.even[:, :, None] * (2 * curvature[:, None])
            relative[0] += growth


class Powers:
    """Factors x^n, as in the ratio of an ABCD method."""

    def __init__(self, n_samples: int, entries: list[tuple[int, int, int]]) -> None:
        parameter, sample, power = np.array(entries).T
        self.rows, row = np.unique(parameter, return_inverse=True)
        self.powers = np.zeros((len(self.rows), n_samples, 1))
        self.powers[row, sample, 0] = power

    def multiply(self, x: Floats, values: NormValues) -> None:
        """Include these factors in the product of the others."""
        product, relative = values
        base = x[self.rows, None] + SMALLEST_BASE
        product *= (base**self.powers).prod(axis=0)
        if len(relative):
            growth = self.powers / base
            if len(relative) > 1:
                others = 2 * relative[0, self.rows]
                relative[1, self.rows] += growth * ((self.powers - 1) / base + others)
            relative[0, self.rows] += growth


class Norms:
    """Each sample's product of one-parameter factors.

    Every factor is a polynomial, times an exponential tail once its parameter is past +-1. The
    tail continues the polynomial's f'/f and f''/f at that end, so it only enters the value.
    """

    def __init__(
        self,
        n_samples: int,
        n_parameters: int,
        linear: list[tuple[int, int]],
        interpolated: list[tuple[int, int, float, float]],
        log_normal: list[tuple[int, int, float, float]],
        powers: list[tuple[int, int, int]],
    ) -> None:
        """Entries are (parameter, sample), followed by hi and lo, or by the power."""
        n_terms = DEGREE + 1 if interpolated else 2
        coefficients = np.zeros((n_parameters, n_terms, n_samples))
        coefficients[:, 0] = 1.0
        tails = np.zeros((n_samples, 2, n_parameters))
        self.reach = np.full((n_parameters, 1), np.inf)
        if linear:
            parameter, sample = np.array(linear).T
            coefficients[parameter, :2, sample] = ALMOST_ZERO, 1.0
        if interpolated:
            columns = np.array(interpolated).T
            parameter, sample = columns[:2].astype(np.intp)
            log_hi, log_lo = np.log(np.maximum(columns[2:], SMALLEST_END))
            coefficients[parameter, 1:, sample] = rate_polynomial(log_hi, log_lo)
            tails[sample, 0, parameter] = log_hi
            tails[sample, 1, parameter] = -log_lo
            self.reach[parameter] = 1.0
        self.log_normals = LogNormals(n_samples, n_parameters, log_normal) if log_normal else None
        self.powers = Powers(n_samples, powers) if powers else None
        self.coefficients = coefficients.transpose(0, 2, 1)
        self.tails = tails.reshape(n_samples, -1) if interpolated else None
        self.differentiate = np.ascontiguousarray(DIFFERENTIATE[:, :n_terms, :n_terms])

    def evaluate(self, x: Floats, order: int) -> NormValues:
        """`x` is (parameter, batch); `order` is the highest derivative wanted."""
        inner = x if self.tails is None else np.minimum(np.maximum(x, -self.reach), self.reach)
        n_terms = self.coefficients.shape[2]
        powers = np.empty((n_terms, *x.shape))
        powers[0] = 1.0
        for degree in range(1, n_terms):
            np.multiply(powers[degree - 1], inner, out=powers[degree])
        basis = self.differentiate[: order + 1] @ powers.reshape(n_terms, -1)
        factors = self.coefficients @ basis.reshape(order + 1, *powers.shape).swapaxes(1, 2)
        product = factors[0].prod(axis=0)
        if not product.all():
            # A fit that switches a sample off can land on the polynomial's root to the last bit.
            factors[0][factors[0] == 0] = ALMOST_ZERO
            product = factors[0].prod(axis=0)
        if self.tails is not None:
            excess = x - inner
            if excess.any():
                sides = np.concatenate([np.maximum(excess, 0.0), np.minimum(excess, 0.0)])
                product *= np.exp(self.tails @ sides)
        factors[1:] /= factors[0]
        values = NormValues(product, factors[1:])
        if self.log_normals is not None:
            self.log_normals.multiply(x, values)
        if self.powers is not None:
            self.powers.multiply(x, values)
        return values
