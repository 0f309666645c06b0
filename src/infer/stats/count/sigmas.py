"""Between p-values and significances, local and global."""

import math
from decimal import Decimal, InvalidOperation

import numpy as np
from scipy import special

from infer.errors import InputError
from infer.stats.count.checks import check_number
from infer.stats.count.tails import representable, z_from_log_p
from infer.stats.result import Result, provenance

MOST_SIGMAS = 1e6
# Above this, toys often cross the level more than once, and the bound is noticeably loose.
LOOSE_BOUND = 0.2


class ConversionResult(Result, frozen=True, kw_only=True, tag="count-convert"):
    z: float
    p_value: float | None
    """None if it is too small for a float."""
    log10_p: float
    two_sided: bool


class GlobalResult(Result, frozen=True, kw_only=True, tag="count-global"):
    z_local: float
    p_local: float | None
    upcrossings: float
    reference_z: float
    p_global: float | None
    z_global: float | None
    """None if the bound on the p-value reaches 1."""
    trial_factor: float | None


def count_convert(
    *, p: float | str | None = None, z: float | None = None, two_sided: bool = False
) -> ConversionResult:
    """The significance of a p-value or the reverse. As text, `p` may be as small as "1e-5000".

    >>> round(count_convert(p=2.87e-7).z, 3)
    5.0
    """
    sides = math.log(2) if two_sided else 0.0
    options = {"p": p, "z": z, "two_sided": two_sided}
    if p is not None and z is None:
        log_p = _logarithm(p)
        z = z_from_log_p(log_p - sides)
        if not math.isfinite(z):
            raise InputError(f"A one-sided p-value of {p} has no finite significance.")
    elif z is not None and p is None:
        check_number("The significance", z, 0 if two_sided else -MOST_SIGMAS, MOST_SIGMAS)
        log_p = float(special.log_ndtr(-z)) + sides
    else:
        raise InputError("Give either a p-value (--p) or a significance (--z).")
    return ConversionResult(
        z=float(z),
        p_value=representable(log_p),
        log10_p=log_p / math.log(10),
        two_sided=two_sided,
        warnings=[],
        provenance=provenance({}, options, libraries=("scipy",)),
    )


def _logarithm(p: float | str) -> float:
    try:
        if 0 < (exact := Decimal(str(p))) <= 1:
            return float(exact.ln())
    except InvalidOperation:
        pass
    raise InputError(f"A p-value is a number above 0 and at most 1, and {p!r} is not.")


def count_global(z: float, upcrossings: float, reference_z: float = 0.0) -> GlobalResult:
    """Correct a local significance for the look-elsewhere effect along one parameter.

    `upcrossings` is the mean number of times that the local significance rises through
    `reference_z` in a background-only scan. The result is the bound of Gross and Vitells
    (arXiv:1005.1891), p_local + upcrossings * exp(-(z^2 - reference_z^2) / 2), which is tight
    where it is small.

    >>> round(count_global(3, 8).p_global, 3)
    0.09
    """
    check_number("The local significance", z, 0, MOST_SIGMAS)
    check_number("The number of upcrossings", upcrossings, 0)
    check_number("The reference significance", reference_z, 0, MOST_SIGMAS)
    log_local = log_global = float(special.log_ndtr(-z))
    if upcrossings > 0:
        log_crossings = math.log(upcrossings) - (z**2 - reference_z**2) / 2
        log_global = min(float(np.logaddexp(log_local, log_crossings)), 0.0)
    warnings = []
    if log_global > math.log(LOOSE_BOUND):
        warnings.append(
            "The formula is an upper bound, and overstates a global p-value as large as this."
        )
    options = {"z": z, "upcrossings": upcrossings, "reference_z": reference_z}
    log_factor = log_global - log_local
    return GlobalResult(
        z_local=float(z),
        p_local=representable(log_local),
        upcrossings=float(upcrossings),
        reference_z=float(reference_z),
        p_global=representable(log_global),
        z_global=z_from_log_p(log_global) if log_global < 0 else None,
        trial_factor=math.exp(log_factor) if log_factor < 700 else None,
        warnings=warnings,
        provenance=provenance({}, options, libraries=("scipy",)),
    )
