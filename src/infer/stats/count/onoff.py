"""The significance of a count whose background is measured in a sideband."""

import math

from scipy import special

from infer.stats.count.checks import check_number, check_positive
from infer.stats.count.tails import log_beta_tail, representable, z_from_tails
from infer.stats.result import Result, provenance


class OnOffResult(Result, frozen=True, kw_only=True, tag="count-onoff"):
    n_on: float
    n_off: float
    tau: float
    background: float
    background_error: float
    excess: float
    z_binomial: float | None
    """None if nothing was seen, which has a p-value of 1."""
    p_binomial: float | None
    """A p-value is None if it is too small for a float."""
    z_profile: float
    p_profile: float | None


def count_onoff(n_on: float, n_off: float, tau: float) -> OnOffResult:
    """Test for a signal in `n_on`, where the sideband `n_off` expects `tau` times its background.

    The binomial significance is exact and conservative (Cousins, Linnemann and Tucker,
    arXiv:physics/0702156); the profile likelihood's is Li and Ma's. Deficits are negative.

    >>> round(count_onoff(4, 5, tau=5).z_binomial, 2)
    1.66
    """
    check_number("The count in the signal region", n_on, 0)
    check_number("The count in the sideband", n_off, 0)
    check_positive("Tau", tau)
    log_p, z_binomial = binomial_test(n_on, n_off, tau) if n_on > 0 else (0.0, None)
    z_profile = profile_significance(n_on, n_off, tau)
    options = {"n_on": float(n_on), "n_off": float(n_off), "tau": float(tau)}
    return OnOffResult(
        n_on=float(n_on),
        n_off=float(n_off),
        tau=float(tau),
        background=n_off / tau,
        background_error=math.sqrt(n_off) / tau,
        excess=n_on - n_off / tau,
        z_binomial=z_binomial,
        p_binomial=representable(log_p),
        z_profile=z_profile,
        p_profile=representable(special.log_ndtr(-z_profile)),
        warnings=[],
        provenance=provenance({}, options, libraries=("scipy",)),
    )


def binomial_test(n_on: float, n_off: float, tau: float) -> tuple[float, float]:
    """The log p-value and the significance of `n_on` or more, given the sum of both counts."""
    log_p = log_beta_tail(n_on, n_off + 1, -math.log(tau))
    return log_p, z_from_tails(log_p, log_beta_tail(n_off + 1, n_on, math.log(tau)))


def deviance(count: float, mean: float, excess: float) -> float:
    """Twice the log likelihood ratio. `excess` is count - mean, free of rounding."""
    if abs(excess) < 1e-5 * mean:
        return excess**2 / mean * (1 - excess / mean / 3)
    return 2 * (float(special.xlog1py(count, max(excess / mean, -1 + 1e-16))) - excess)


def profile_significance(n_on: float, n_off: float, tau: float) -> float:
    if n_on == n_off == 0:
        return 0.0
    background = (n_on + n_off) / (1 + tau)
    excess = (tau * n_on - n_off) / (1 + tau)
    statistic = deviance(n_on, background, excess) + deviance(n_off, tau * background, -excess)
    return math.copysign(math.sqrt(statistic), excess)
