"""Drawing toy data, and weighing them for another hypothesis."""

import math
from typing import NamedTuple

import numpy as np

from infer.model.arrays import Floats, Indices
from infer.model.likelihood import Likelihood
from infer.model.parameters import Parameters


class Draw(NamedTuple):
    data: Floats
    """(toy, bins and auxiliary data)"""
    x: Floats
    """The parameters behind them: one row for all, or one for each toy."""


class Sampler(NamedTuple):
    """Frequentist toys fluctuate the auxiliary data. Hybrid ones fluctuate the parameters."""

    likelihood: Likelihood
    poi: int | None
    hybrid: bool

    def draw(self, rng: np.random.Generator, truth: Floats, size: int) -> Draw:
        likelihood, x = self.likelihood, truth[None]
        if self.hybrid:
            x = np.repeat(x, size, axis=0)
            for index in self._drawn:
                x[:, index] = _from_constraint(rng, likelihood.parameters, index, size)
        data = likelihood.sample(rng, x, size)
        still = self._still
        data[:, likelihood.n_bins + still] = likelihood.aux[still]
        return Draw(data, x)

    def log_ratio(self, draw: Draw, rival: Floats) -> Floats:
        """ln of each toy's probability under the parameters `rival` over that under its own."""
        likelihood, other = self.likelihood, np.repeat(rival[None], len(draw.x), axis=0)
        if self.hybrid:
            other[:, self._drawn] = draw.x[:, self._drawn]
        own, new = likelihood.expected_data(draw.x), likelihood.expected_data(other)
        still = likelihood.n_bins + self._still
        new[:, still] = own[:, still]
        if likelihood.ignored is not None:
            ignored = np.flatnonzero(likelihood.ignored)
            new[:, ignored] = own[:, ignored]
        n, sigma = likelihood.n_poisson, likelihood.parameters.sigma[likelihood.parameters.gaussian]
        shift, excess = new - own, draw.data - own
        with np.errstate(divide="ignore", invalid="ignore"):
            per_count = np.where(own[:, :n] > 0, np.log1p(shift[:, :n] / own[:, :n]), 0.0)
            counts = np.where(draw.data[:, :n] > 0, draw.data[:, :n] * per_count, 0.0)
        gaussian = shift[:, n:] / sigma**2 * (excess[:, n:] - shift[:, n:] / 2)
        return np.asarray((counts - shift[:, :n]).sum(axis=1) + gaussian.sum(axis=1))

    @property
    def _drawn(self) -> Indices:
        table = self.likelihood.parameters
        drawn = np.flatnonzero(table.constrained & ~table.fixed)
        return drawn if self.poi is None else drawn[drawn != self.poi]

    @property
    def _still(self) -> Indices:
        """The auxiliary data that do not fluctuate. Those of a fixed parameter measure nothing."""
        table = self.likelihood.parameters
        owners = np.concatenate([table.poisson, table.gaussian])
        return np.flatnonzero(np.isin(owners, self._drawn) & self.hybrid | table.fixed[owners])


def _from_constraint(rng: np.random.Generator, table: Parameters, index: int, size: int) -> Floats:
    """A normal or gamma distribution, cut off at the parameter's bounds."""
    aux, sigma, tau = table.aux[index], table.sigma[index], table.tau[index]
    bounds = np.array([table.lower[index], table.upper[index]])
    normal = math.isnan(tau)
    values = rng.normal(aux, sigma, size) if normal else rng.gamma(aux + 1, 1 / tau, size)
    outside = np.flatnonzero((values < bounds[0]) | (values > bounds[1]))
    if outside.size:
        from scipy import special

        shares = rng.random(outside.size)
        if normal:
            shares = np.interp(shares, (0, 1), special.ndtr((bounds - aux) / sigma))
            values[outside] = aux + sigma * special.ndtri(shares)
        else:
            shares = np.interp(shares, (0, 1), special.gammainc(aux + 1, bounds.clip(0) * tau))
            values[outside] = special.gammaincinv(aux + 1, shares) / tau
    return np.asarray(values.clip(*bounds))


def distinct(data: Floats) -> tuple[Indices | slice, Indices | slice]:
    """`(first, places)`, such that `data[first][places]` is `data` and repeats are fitted once."""
    everything = slice(None), slice(None)
    if not len(data):
        return everything
    codes, combinations = np.zeros(len(data)), 1.0
    for column in data.T:
        offset = column - column.min()
        codes += combinations * offset
        combinations *= offset.max() + 1
        if combinations > 1e4 * len(data) or (offset != np.rint(offset)).any():
            return everything
    _, first, places = np.unique(codes, return_index=True, return_inverse=True)
    return first, places
