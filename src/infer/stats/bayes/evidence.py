"""The marginal likelihood of a model, by bridge sampling (Meng and Wong, Statistica Sinica 6, 831).

The bridge runs between the chains' draws and those of a Gaussian that was fitted to earlier ones.
"""

import math
from typing import NamedTuple

import numpy as np

from infer.errors import InputError
from infer.minimize.box import Box
from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.bayes.chains import GROUPS, Chains, fitted_gaussian, jackknife_error
from infer.stats.bayes.marginal import Sampler
from infer.stats.bayes.priors import LogDensity, Prior, log_density
from infer.stats.bayes.sampling import Diagnostics, run_chains
from infer.stats.bayes.target import Target
from infer.stats.context import Context

FITTING_STEPS = 30
# The error wanted on the logarithm, for each unit of `precision`.
LOG_ERROR_PER_PRECISION = 10.0
# Bounds beyond this are the formats' way of saying that there are none.
_UNBOUNDED = 1e30


class Evidence(NamedTuple):
    log_value: float
    """Without the constant that the bins' deviance leaves out."""
    error: float
    diagnostics: Diagnostics | None


def evidence(
    sampler: Sampler, context: Context, box: Box, mode: Floats, prior: Prior | None, what: str
) -> Evidence:
    """Average the bins' likelihood over the priors within `box`. `prior` is that of a free POI."""
    model = context.model
    log_prior = log_density(context, prior) if prior else None
    log_norm = _log_normalisation(context, box, prior, log_prior)
    if np.all(box.lower == box.upper):
        deviance = float(model.likelihood.deviance(mode, context.data))
        return Evidence(-deviance / 2 - log_norm, 0.0, None)

    rng, target = sampler.rng, Target(context, context.data, box, mode, log_prior)
    chains = Chains(target, rng)
    chains.warm_up()
    history = []
    for _ in range(FITTING_STEPS):
        chains.advance()
        history.append((chains.points.u.copy(), chains.points.gradient.copy()))
    positions, gradients = map(np.concatenate, zip(*history, strict=True))
    centre, root = fitted_gaussian(positions, gradients, chains.root)
    whiten = np.linalg.inv(root)
    log_gaussian_norm = np.linalg.slogdet(root)[1] + len(centre) * math.log(2 * math.pi) / 2
    proposals: list[Floats] = []
    estimates = np.zeros(GROUPS + 1)

    def log_ratio(u: Floats, log_target: Floats) -> Floats:
        return np.asarray(log_target + (((u - centre) @ whiten) ** 2).sum(axis=1) / 2)

    def follow() -> Floats:
        u = centre + rng.standard_normal(chains.points.u.shape) @ root
        proposals.append(log_ratio(u, target.at(u).log_density))
        return log_ratio(chains.points.u, chains.points.log_density)

    def shortfall(draws: Floats) -> float:
        estimates[:] = _bridge(draws, np.array(proposals[-len(draws) :]))
        error = float(jackknife_error(estimates[1:]))
        return error / (LOG_ERROR_PER_PRECISION * sampler.precision)

    run = run_chains(context, chains, follow, shortfall, what, sampler.effort)
    log_value = estimates[0] + log_gaussian_norm + target.log_volume - log_norm
    return Evidence(float(log_value), float(jackknife_error(estimates[1:])), run.diagnostics)


def _bridge(at_draws: Floats, at_proposals: Floats) -> Floats:
    """ln(target / Gaussian) overall, from its values: in all, and then without each group."""

    def balance(log_scale: float) -> Floats:
        terms = np.exp(-np.logaddexp(0, [log_scale - at_proposals, at_draws - log_scale]))
        return np.asarray(terms.reshape(2, -1, GROUPS).sum(axis=1) + 1e-300)

    low, high = float(at_draws.min()) - 50, float(at_draws.max()) + 1
    for _ in range(30):
        middle = (low + high) / 2
        over, under = balance(middle).sum(axis=1)
        low, high = (middle, high) if over > under else (low, middle)
    sums = balance(low)
    over, under = sums.sum(axis=1, keepdims=True) - sums
    return np.append(low, low + np.log((over + 1e-300) / (under + 1e-300)))


def constraint_deviances(model: Model, data: Floats, x: Floats) -> Floats:
    """Each parameter's constraint term, for points on the leading axes; 0 without a constraint."""
    table, likelihood = model.parameters, model.likelihood
    counts, centres = np.split(data[likelihood.n_bins :], [len(table.poisson)])
    terms = np.zeros(x.shape)
    terms[..., table.gaussian] = (
        (x[..., table.gaussian] - centres) / table.sigma[table.gaussian]
    ) ** 2
    excess = table.tau[table.poisson] * x[..., table.poisson] - counts
    relative = (excess / np.where(counts > 0, counts, 1.0)).clip(-1 + 1e-16)
    terms[..., table.poisson] = 2 * (excess - counts * np.log1p(relative))
    return terms


def _log_normalisation(
    context: Context, box: Box, prior: Prior | None, log_prior: LogDensity | None
) -> float:
    """The integral of all the priors as the target has them, each by Gauss-Legendre quadrature."""
    model, table = context.model, context.model.parameters
    unbounded = ~table.constrained & (np.maximum(-box.lower, box.upper) >= _UNBOUNDED)
    if unbounded.any():
        raise InputError(
            f"A Bayes factor needs proper priors, and {table.listed(np.flatnonzero(unbounded))} "
            "can take any value. Give a range with --bounds, or use --no-bayes-factor."
        )
    peak, reach = table.nominal.copy(), np.where(table.constrained, 20 * table.width, np.inf)
    peak[table.gaussian] = context.data[model.likelihood.n_poisson :]
    peak = peak.clip(*box)
    low, high = np.maximum(box.lower, peak - reach), np.minimum(box.upper, peak + reach)
    nodes, weights = np.polynomial.legendre.leggauss(200)
    # The fourth power crowds the nodes towards the lower end, where a prior may be singular.
    t = (nodes[:, None] + 1) / 2
    x = low + (high - low) * t**4
    logs = np.log(2 * weights[:, None] * t**3) - constraint_deviances(model, context.data, x) / 2
    if prior and log_prior:
        logs[:, model.poi] += log_prior(x[:, model.poi])
    lengths = np.where(high > low, high - low, 1.0)
    return float(np.sum(np.logaddexp.reduce(logs) + np.log(lengths)))
