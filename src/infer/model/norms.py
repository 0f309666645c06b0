"""Factors that scale a whole sample: normsys, normfactor, normpower and lumi."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from infer.model.arrays import ALMOST_ZERO, Floats, Indices
from infer.model.interpolation import (
    DEGREE,
    DIFFERENTIATE,
    SMALLEST_END,
    rate_polynomial,
    smooth_abs,
)

# As ALMOST_ZERO, but its highest powers neither overflow nor underflow.
SMALLEST_BASE = 1e-25

# What a row of factors costs beside its length, in factors.
_ROW_COST = 6
_LONGEST_ROW = 64


class NormValues(NamedTuple):
    product: Floats
    """(sample, batch)"""
    kinds: list[Any]
    """What each kind of factor keeps for its derivatives."""


class Polynomials:
    """Factors that are a polynomial, times an exponential tail once their parameter is past +-1.

    The tail continues the polynomial's f'/f and f''/f at that end, so it only enters the value.

    A parameter acts on few of the samples, so only those factors are kept. They lie in rows of one
    length, each for one parameter and filled up with ones, which makes their values one product of
    stacked matrices.
    """

    def __init__(
        self,
        n_samples: int,
        n_parameters: int,
        linear: list[tuple[int, int]],
        interpolated: list[tuple[int, int, float, float]],
    ) -> None:
        entries = np.array([(k, s, 1.0, 1.0) for k, s in linear] + interpolated).reshape(-1, 4).T
        parameter, sample = entries[:2].astype(np.intp)
        log_hi, log_lo = np.log(np.maximum(entries[2:], SMALLEST_END))
        terms = np.ones((len(parameter), DEGREE + 1))
        terms[:, 1:] = rate_polynomial(log_hi, log_lo)
        terms[: len(linear), :2] = ALMOST_ZERO, 1.0
        n_terms = DEGREE + 1 if interpolated else 2
        self._differentiate = np.ascontiguousarray(DIFFERENTIATE[:, :n_terms, :n_terms])

        self._reach = np.full((n_parameters, 1), np.inf)
        self._reach[parameter[len(linear) :]] = 1.0
        tails = np.zeros((n_samples, 2, n_parameters))
        tails[sample, 0, parameter], tails[sample, 1, parameter] = log_hi, -log_lo
        self._tails = tails.reshape(n_samples, -1) if interpolated else None

        self._owners, length, self._places = _in_rows(parameter, n_parameters)
        self._first_rows = np.searchsorted(self._owners, np.arange(n_parameters))
        self._coefficients = np.zeros((len(self._owners), length, n_terms))
        self._coefficients[..., 0] = 1.0
        self._coefficients.reshape(-1, n_terms)[self._places] = terms[:, :n_terms]
        self._samples = np.zeros((len(self._owners), length), dtype=np.intp)
        self._samples.flat[self._places] = sample
        self._in_matrix = sample * n_parameters + parameter

        self._by_sample = self._places[np.argsort(sample, kind="stable")]
        counts = np.bincount(sample, minlength=n_samples)
        self._scaled = np.flatnonzero(counts)
        self._first_factors = (counts.cumsum() - counts)[self._scaled]

    @property
    def size(self) -> int:
        return self._samples.size

    def multiply(self, x: Floats, order: int, product: Floats) -> Floats:
        """Returns f'/f, then f''/f, as far as asked for: (derivative, row, place, batch)."""
        inner = x if self._tails is None else np.minimum(np.maximum(x, -self._reach), self._reach)
        powers = np.empty((self._coefficients.shape[2], len(self._owners), x.shape[1]))
        powers[0], powers[1] = 1.0, inner[self._owners]
        for degree in range(2, len(powers)):
            np.multiply(powers[degree - 1], powers[1], out=powers[degree])
        basis = self._differentiate[: order + 1] @ powers.reshape(len(powers), -1)
        factors = self._coefficients @ basis.reshape(order + 1, *powers.shape).swapaxes(1, 2)
        values = factors[0].reshape(-1, x.shape[1])
        if not values.all():
            # A fit that switches a sample off can land on the polynomial's root to the last bit.
            values[values == 0] = ALMOST_ZERO
        ordered = values.take(self._by_sample, axis=0)
        product[self._scaled] *= np.multiply.reduceat(ordered, self._first_factors)
        if self._tails is not None:
            excess = x - inner
            if excess.any():
                sides = np.concatenate([np.maximum(excess, 0.0), np.minimum(excess, 0.0)])
                product *= np.exp(self._tails @ sides)
        factors[1:] /= factors[0]
        return np.asarray(factors[1:])

    def _summed(self, relative: Floats, weights: Floats) -> Floats:
        by_row = np.einsum("rpb,rpb->rb", relative, weights.take(self._samples, axis=0))
        return np.asarray(np.add.reduceat(by_row, self._first_rows))

    def pullback(self, relative: Floats, weights: Floats) -> Floats:
        return self._summed(relative[0], weights)

    def curvature(self, relative: Floats, weights: Floats) -> Floats:
        return self._summed(relative[1], weights)

    def slopes(self, relative: Floats, shape: tuple[int, int, int]) -> Floats:
        slopes = np.zeros(shape)
        own = relative[0].reshape(-1, shape[0])[self._places]
        slopes.reshape(shape[0], -1)[:, self._in_matrix] = own.T
        return slopes


def _in_rows(parameter: Indices, n_parameters: int) -> tuple[Indices, int, Indices]:
    """Each row's parameter, the cheapest length of a row, and each entry's place in the rows."""
    counts = np.bincount(parameter, minlength=n_parameters)
    lengths = np.arange(1, min(int(counts.max(initial=1)), _LONGEST_ROW) + 1)
    n_rows = np.maximum(-(-counts // lengths[:, None]), 1)
    best = (n_rows.sum(axis=1) * (lengths + _ROW_COST)).argmin()
    length, n_rows = int(lengths[best]), n_rows[best]
    shifts = (n_rows.cumsum() - n_rows) * length - (counts.cumsum() - counts)
    places = np.empty_like(parameter)
    places[np.argsort(parameter, kind="stable")] = np.arange(len(places)) + shifts.repeat(counts)
    return np.arange(n_parameters).repeat(n_rows), length, places


class LogNormals:
    """Combine's lnN factors: exp(odd @ x + even @ |x|), with |x| rounded between -1/2 and 1/2."""

    def __init__(
        self, n_samples: int, n_parameters: int, entries: list[tuple[int, int, float, float]]
    ) -> None:
        columns = np.array(entries).T
        parameter, sample = columns[:2].astype(np.intp)
        log_hi, log_lo = np.log(np.maximum(columns[2:], SMALLEST_END))
        self._odd, self._even = np.zeros((2, n_samples, n_parameters))
        self._odd[sample, parameter] = (log_hi - log_lo) / 2
        self._even[sample, parameter] = (log_hi + log_lo) / 2

    def multiply(self, x: Floats, order: int, product: Floats) -> tuple[Floats, Floats]:
        """Returns the two derivatives of the rounded |x|."""
        value, slope, curvature = smooth_abs(2 * x)
        product *= np.exp(self._odd @ x + self._even @ (value / 2))
        return slope, 2 * curvature

    def pullback(self, corner: tuple[Floats, Floats], weights: Floats) -> Floats:
        return np.asarray(self._odd.T @ weights + corner[0] * (self._even.T @ weights))

    def curvature(self, corner: tuple[Floats, Floats], weights: Floats) -> Floats:
        odd, even, slope = self._odd.T, self._even.T, corner[0]
        square = odd**2 @ weights + slope * (2 * odd * even @ weights + slope * (even**2 @ weights))
        return np.asarray(square + corner[1] * (even @ weights))

    def slopes(self, corner: tuple[Floats, Floats], shape: tuple[int, int, int]) -> Floats:
        return self._odd + self._even * np.ascontiguousarray(corner[0].T)[:, None]


class Powers:
    """Factors x^n, as in the ratio of an ABCD method."""

    def __init__(
        self, n_samples: int, n_parameters: int, entries: list[tuple[int, int, int]]
    ) -> None:
        parameter, sample, power = np.array(entries).T
        self._powers = np.zeros((n_samples, n_parameters))
        self._powers[sample, parameter] = power
        self._used = np.flatnonzero(self._powers.any(axis=0))

    def multiply(self, x: Floats, order: int, product: Floats) -> Floats:
        """Returns 1 / x for the parameters that have such a factor."""
        base = x[self._used] + SMALLEST_BASE
        product *= (base ** self._powers[:, self._used, None]).prod(axis=1)
        inverse = np.zeros(x.shape)
        inverse[self._used] = 1 / base
        return inverse

    def pullback(self, inverse: Floats, weights: Floats) -> Floats:
        return np.asarray(inverse * (self._powers.T @ weights))

    def curvature(self, inverse: Floats, weights: Floats) -> Floats:
        return np.asarray(inverse**2 * ((self._powers * (self._powers - 1)).T @ weights))

    def slopes(self, inverse: Floats, shape: tuple[int, int, int]) -> Floats:
        return self._powers * np.ascontiguousarray(inverse.T)[:, None]


class Norms:
    """Each sample's product of one-parameter factors f, with derivatives relative to it.

    `x` is (parameter, batch), and `weights` are (sample, batch).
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
        self.shape = n_samples, n_parameters
        polynomials = Polynomials(*self.shape, linear, interpolated)
        self.size = polynomials.size + 4 * n_parameters
        """Roughly how many numbers it works on for each point."""
        self._kinds: list[Polynomials | LogNormals | Powers] = [polynomials]
        if log_normal:
            self._kinds.append(LogNormals(*self.shape, log_normal))
        if powers:
            self._kinds.append(Powers(*self.shape, powers))

    def evaluate(self, x: Floats, order: int) -> NormValues:
        """`order` is the highest derivative wanted."""
        product = np.ones((self.shape[0], x.shape[1]))
        return NormValues(product, [kind.multiply(x, order, product) for kind in self._kinds])

    def pullback(self, values: NormValues, weights: Floats) -> Floats:
        """The sum over samples of weights * f'/f, as (parameter, batch)."""
        pairs = zip(self._kinds, values.kinds, strict=True)
        return reduce(np.add, (kind.pullback(own, weights) for kind, own in pairs))

    def _slopes(self, values: NormValues) -> Iterator[Floats]:
        for kind, own in zip(self._kinds, values.kinds, strict=True):
            yield kind.slopes(own, (values.product.shape[1], *self.shape))

    def slopes(self, values: NormValues) -> Floats:
        """f'/f, as (batch, sample, parameter)."""
        return reduce(np.add, self._slopes(values))

    def curvature(self, values: NormValues, weights: Floats) -> Floats:
        """The sum over samples of weights * f''/f, as (parameter, batch)."""
        pairs = zip(self._kinds, values.kinds, strict=True)
        total = reduce(np.add, (kind.curvature(own, weights) for kind, own in pairs))
        if len(self._kinds) > 1:
            # One parameter may give a sample factors of two kinds.
            for first, second in combinations(self._slopes(values), 2):
                total += 2 * np.einsum("bsk,sb->kb", first * second, weights)
        return total
