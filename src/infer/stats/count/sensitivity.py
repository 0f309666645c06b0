"""The expected significance of a counting experiment."""

import math
from collections.abc import Callable

import numpy as np

from infer.stats.count.checks import check_number, check_positive
from infer.stats.count.onoff import binomial_test, deviance, profile_significance
from infer.stats.count.tails import Floats, log_gamma_tail, z_from_log_p, z_from_tails
from infer.stats.result import Record, Result, provenance

# An error below this share of the background's own fluctuation changes no digit that counts.
NEGLIGIBLE_ERROR = 1e-5
MOST_EVENTS = 1e12


class Sensitivity(Record, frozen=True, kw_only=True):
    z_asimov: float
    z_exact_discovery: float
    z_exact_exclusion: float


class SensitivityResult(Result, frozen=True, kw_only=True, tag="count-sensitivity"):
    signal: float
    background: float
    background_error: float
    z_asimov: float
    """The median discovery significance by the profile likelihood's asymptotic formula."""
    z_exact_discovery: float
    z_exact_exclusion: float
    known_background: Sensitivity
    """The same three without the background's error."""


def count_sensitivity(
    signal: float, background: float, background_error: float = 0.0
) -> SensitivityResult:
    """Expected significances, with the background's error taken as that of a sideband count.

    The exact Asimov values are those of Bhattiprolu, Martin and Wells (arXiv:2009.07249):
    exact p-values at the mean count. An exclusion at 95% needs 1.645.

    >>> round(count_sensitivity(10, 10).z_asimov, 2)
    2.78
    """
    check_number("The signal", signal, 0, MOST_EVENTS)
    check_positive("The background", background, MOST_EVENTS)
    check_number("The background's error", background_error, 0, 1e3 * max(background, 1))
    found = known = _with_known_background(signal, background)
    if background_error > NEGLIGIBLE_ERROR * min(background, math.sqrt(background)):
        found = _with_sideband(signal, background, background / background_error**2)
    options = {"signal": signal, "background": background, "background_error": background_error}
    return SensitivityResult(
        signal=float(signal),
        background=float(background),
        background_error=float(background_error),
        z_asimov=found.z_asimov,
        z_exact_discovery=found.z_exact_discovery,
        z_exact_exclusion=found.z_exact_exclusion,
        known_background=known,
        warnings=[],
        provenance=provenance({}, options, libraries=("scipy",)),
    )


def _with_known_background(signal: float, background: float) -> Sensitivity:
    total = signal + background
    return Sensitivity(
        z_asimov=math.sqrt(deviance(total, background, signal)),
        z_exact_discovery=z_from_tails(
            float(log_gamma_tail(total, background, upper=False)),
            float(log_gamma_tail(total, background, upper=True)),
        ),
        z_exact_exclusion=z_from_tails(
            float(log_gamma_tail(background + 1, total, upper=True)),
            float(log_gamma_tail(background + 1, total, upper=False)),
        ),
    )


def _with_sideband(signal: float, background: float, tau: float) -> Sensitivity:
    n_off = tau * background
    # Given the sideband, the true background follows a gamma distribution with this mean.
    mean = (n_off + 1) / tau

    def log_weight(log_ratio: Floats) -> Floats:
        return (n_off + 1) * (log_ratio - np.expm1(log_ratio))

    def log_weighted_p(log_ratio: Floats) -> Floats:
        p = log_gamma_tail(mean + 1, signal + mean * np.exp(log_ratio), upper=True)
        return p + log_weight(log_ratio)

    return Sensitivity(
        z_asimov=profile_significance(signal + background, n_off, tau),
        z_exact_discovery=binomial_test(signal + mean, n_off, tau)[1],
        z_exact_exclusion=z_from_log_p(_log_integral(log_weighted_p) - _log_integral(log_weight)),
    )


def _log_integral(log_integrand: Callable[[Floats], Floats]) -> float:
    """Integrate a function with one peak, closing in on where it is within e^-40 of the top."""
    low, high = -100.0, 10.0
    for points in (*[101] * 8, 20_001):
        grid, step = np.linspace(low, high, points, retstep=True)
        logs = log_integrand(grid)
        peak = grid[logs >= logs.max() - 40]
        low, high = peak[0] - step, peak[-1] + step
    return float(np.logaddexp.reduce(logs) + math.log(step))
