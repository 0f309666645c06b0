"""Several data sets' likelihoods as one mixture, so that one run of the chains serves them all.

A draw's weight for a data set is that set's part of the mixture there, which cannot exceed 1.
"""

import numpy as np

from infer.model.arrays import Floats
from infer.model.likelihood import Likelihood
from infer.model.poisson import NEGLIGIBLE, poisson_terms

_HARD_WALL = np.array(NEGLIGIBLE**2)


class Blend:
    def __init__(self, likelihood: Likelihood, data: Floats, shares: Floats) -> None:
        """`data` has a row for each set, and `shares` how much of the draws each should get."""
        self.likelihood, self.data, self.shares = likelihood, data, shares / shares.sum()
        self.log_factors = np.zeros(len(data))

    def deviances(self, x: Floats) -> Floats:
        """(point, data set), from one evaluation of the yields."""
        likelihood, table = self.likelihood, self.likelihood.parameters
        means, n = likelihood.expected_data(x)[:, None], likelihood.n_poisson
        counts = poisson_terms(means[..., :n], self.data[:, :n], _HARD_WALL, 0).value
        pulls = (means[..., n:] - self.data[:, n:]) / table.sigma[table.gaussian]
        return np.asarray(counts.sum(axis=-1) + (pulls**2).sum(axis=-1))

    def log_parts(self, x: Floats) -> tuple[Floats, Floats]:
        """The logarithms of each set's part of the mixture, and of the mixture itself."""
        logs = self.log_factors - self.deviances(x) / 2
        total = np.asarray(np.logaddexp.reduce(logs, axis=1))
        return logs - total[:, None], total

    def deviance_and_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """A log likelihood is linear in the data, so their weighted mean gives the gradient."""
        parts, total = self.log_parts(x)
        mean = self.data[0] + np.exp(parts) @ (self.data - self.data[0])
        deviance, gradient = self.likelihood.deviance_and_gradient(x, mean)
        return np.where(np.isfinite(deviance), -2 * total, np.inf), gradient

    def balance(self, x: Floats) -> None:
        """Move the factors towards the shares, given draws from the mixture as it is."""
        present = np.logaddexp.reduce(self.log_parts(x)[0], axis=0) - np.log(len(x))
        self.log_factors += np.log(self.shares) - present
