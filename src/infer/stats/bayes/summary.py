"""From weighted draws of the POI to a density, its usual summaries and their Monte Carlo errors."""

import numpy as np

from infer.model.arrays import Floats
from infer.stats.bayes.chains import GROUPS, jackknife_error
from infer.stats.bayes.priors import LogDensity, Prior
from infer.stats.bayes.ridge import Ridge
from infer.stats.result import Record

BINS = 500
HIGHEST_DEGREE = 8
# A term of the correction is kept if it, or a higher one, stands out by this many errors.
SIGNIFICANT = 3.0
# The smooth density leaves out this much of the draws at each end.
TRIMMED_BINS = 1


class Estimates(Record, frozen=True, kw_only=True):
    mode: float
    mean: float
    sd: float
    median: float
    upper_limit: float
    central: tuple[float, float]
    shortest: tuple[float, float]

    @classmethod
    def of(cls, numbers: Floats) -> Estimates:
        mode, mean, sd, median, limit, start, end, low, high = numbers.tolist()
        return cls(
            mode=mode,
            mean=mean,
            sd=sd,
            median=median,
            upper_limit=limit,
            central=(start, end),
            shortest=(low, high),
        )


class Density(Record, frozen=True, kw_only=True):
    values: list[float]
    density: list[float]


class Histogram:
    """The posterior in bins that hold equal numbers of draws: in all, and without each group."""

    def __init__(self, draws: Floats, weights: Floats, prior: Prior, log_prior: LogDensity) -> None:
        """`draws` and `weights` are (step, chain)."""
        self.prior, self.log_prior = prior, log_prior
        self.edges = np.unique(np.quantile(draws, np.linspace(0, 1, BINS + 1)))
        size = len(self.edges) - 1
        bins = (np.searchsorted(self.edges, draws) - 1).clip(0)
        cells = (bins + size * (np.arange(draws.shape[1]) % GROUPS)).ravel()
        self.middle = float(np.median(draws))
        self.width = float(draws.std())
        offsets = draws - self.middle
        sums = np.stack(
            [np.bincount(cells, (weights * offsets**k).ravel(), GROUPS * size) for k in range(3)]
        ).reshape(3, GROUPS, size)
        total = sums.sum(axis=1, keepdims=True)
        sums = np.concatenate([total, total - sums], axis=1)
        self.masses, first, second = sums / sums[0].sum(axis=1, keepdims=True)
        self.means = self.middle + first.sum(axis=1)
        self.sds = np.sqrt(second.sum(axis=1) - first.sum(axis=1) ** 2)
        self.cumulative = np.pad(self.masses.cumsum(axis=1), ((0, 0), (1, 0)))

    def quantiles(self, levels: Floats) -> tuple[Floats, Floats]:
        """Their values and Monte Carlo errors."""
        found = np.array([np.interp(levels, row, self.edges) for row in self.cumulative])
        return found[0], jackknife_error(found[1:])

    def estimates(
        self, ridge: Ridge, cl: float, limit_cl: float
    ) -> tuple[Estimates, Estimates, Density]:
        """The summaries, their Monte Carlo errors, and a smooth density."""
        values, densities = self._smooth(ridge)
        rows = []
        for density, cumulative, mean, sd in zip(
            densities, self.cumulative, self.means, self.sds, strict=True
        ):
            below = self._below_shortest(values, density, cl)
            levels = [0.5, limit_cl, (1 - cl) / 2, (1 + cl) / 2, below, below + cl]
            ends = np.interp(levels, cumulative, self.edges)
            ends[-2] = values[0] if below == 0 else ends[-2]
            ends[-1] = values[-1] if below == 1 - cl else ends[-1]
            rows.append([values[density.argmax()], mean, sd, *ends])
        table = np.array(rows)
        shown = np.linspace(values[0], values[-1], 201)
        # The bins' widths are random, so the fit to their inverses is too high by a common factor.
        mass = np.ptp(np.interp(values[[0, -1]], self.edges, self.cumulative[0]))
        density = densities[0] * mass / np.trapezoid(densities[0], values)
        curve = Density(values=shown.tolist(), density=np.interp(shown, values, density).tolist())
        return Estimates.of(table[0]), Estimates.of(jackknife_error(table[1:])), curve

    def _smooth(self, ridge: Ridge) -> tuple[Floats, Floats]:
        """The prior times the profile likelihood, times a correction that is fitted to the draws.

        The correction is the exponential of a polynomial, which has no bias at a boundary.
        """
        prior, edges = self.prior, self.edges
        start, end = float(edges[TRIMMED_BINS]), float(edges[-1 - TRIMMED_BINS])
        core = 3 * self.width
        span = np.arcsinh((np.array([start, end]) - self.middle) / core)
        log_likelihood = ridge.log_likelihood(start, end)

        def basis(values: Floats) -> Floats:
            squeezed = (np.arcsinh((values - self.middle) / core) - span[0]) / np.ptp(span)
            return np.polynomial.legendre.legvander(2 * squeezed - 1, HIGHEST_DEGREE)

        def guess(values: Floats) -> Floats:
            return self.log_prior(values) + log_likelihood(values)

        inner = slice(TRIMMED_BINS, -TRIMMED_BINS)
        centres = (edges[1:] + edges[:-1])[inner] / 2
        expected = np.diff(edges)[inner] * np.exp(guess(centres))
        coefficients = _correction(basis(centres), self.masses[:, inner] / expected)

        near = 0.05 * self.width
        start = prior.lower if start - prior.lower < near else start
        end = prior.end if prior.end - end < near else end
        values = np.linspace(start, end, 2001)
        if prior.kind != "flat":
            values = np.union1d(values, edges[(edges > start) & (edges < end)])
        return values, np.exp(
            coefficients @ basis(values)[:, : coefficients.shape[1]].T + guess(values)
        )

    def _below_shortest(self, values: Floats, density: Floats, cl: float) -> float:
        """The probability below the shortest interval."""
        cumulative = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(values)))
        cumulative /= cumulative[-1]
        below = np.linspace(0, 1 - cl, 1001)
        if values[0] > self.prior.lower:
            below = below[1:]
        if values[-1] < self.prior.end:
            below = below[:-1]
        widths = np.interp(below + cl, cumulative, values) - np.interp(below, cumulative, values)
        return float(below[widths.argmin()])


def _correction(design: Floats, ratios: Floats) -> Floats:
    """Fit exp(design @ coefficients) to each row of ratios, with as few columns as they need."""
    for size in range(HIGHEST_DEGREE + 1, 2, -1):
        columns = design[:, :size]
        # The bins hold equal numbers of draws, so their relative errors are equal.
        solve = np.linalg.pinv(columns).T
        coefficients = np.log(ratios[:1].clip(1e-300)) @ solve
        for _ in range(8):
            misfit = (ratios / np.exp(coefficients @ columns.T)).clip(0, 10) - 1
            coefficients = coefficients + misfit @ solve
        if abs(coefficients[0, -1]) > SIGNIFICANT * jackknife_error(coefficients[1:, -1]):
            break
    return np.asarray(coefficients)
