"""Student's and Welch's t tests, from means, standard deviations and sizes."""

import math

from scipy import special

from infer.errors import InputError
from infer.stats.choices import check_cl
from infer.stats.count.checks import check_number, whole_number
from infer.stats.count.tails import log_beta_tail, representable, z_from_log_p
from infer.stats.result import Record, Result, provenance

Sample = tuple[float, float, int]
"""A mean, the standard deviation with n - 1 in its denominator, and the size n."""
LARGEST_VALUE = 1e100


class TTest(Record, frozen=True, kw_only=True):
    t: float
    ndof: float
    error: float
    """The standard error of the difference."""
    p_value: float | None
    """Two-sided; half of it is the one-sided value in the direction observed."""
    z: float
    """The Gaussian deviate that has the same p-value and sign."""
    lower: float
    upper: float


class TTestResult(Result, frozen=True, kw_only=True, tag="count-ttest"):
    difference: float
    """The first mean minus the second, or the only mean."""
    null: float
    cl: float
    student: TTest
    welch: TTest | None


def count_ttest(
    first: Sample, second: Sample | None = None, *, null: float = 0.0, cl: float = 0.6827
) -> TTestResult:
    """Test whether a mean, or the difference of two, equals `null`.

    Each sample is (mean, standard deviation, size). Student's test takes the two true spreads
    to be equal, and Welch's does not.

    >>> round(count_ttest((5.1, 0.3, 12), (4.7, 0.6, 9)).welch.p_value, 3)
    0.094
    """
    cl = check_cl(cl)
    check_number("The value under test", null, -LARGEST_VALUE, LARGEST_VALUE)
    for mean, spread, size in filter(None, (first, second)):
        check_number("A mean", mean, -LARGEST_VALUE, LARGEST_VALUE)
        check_number("A standard deviation", spread, 0, LARGEST_VALUE)
        whole_number("A sample's size", size, 2)
    mean, spread, size = first
    if max(spread, second[1] if second else 0) < 1 / LARGEST_VALUE:
        raise InputError("A t test needs a standard deviation above 0.")

    difference, welch = float(mean), None
    if second is None:
        student = _test(difference, null, spread**2 / size, size - 1, cl)
    else:
        other_mean, other_spread, other_size = second
        difference -= other_mean
        ndof = size + other_size - 2
        pooled = ((size - 1) * spread**2 + (other_size - 1) * other_spread**2) / ndof
        student = _test(difference, null, pooled * (1 / size + 1 / other_size), ndof, cl)
        variance = spread**2 / size + other_spread**2 / other_size
        share = spread**2 / size / variance
        effective = 1 / (share**2 / (size - 1) + (1 - share) ** 2 / (other_size - 1))
        welch = _test(difference, null, variance, effective, cl)
    options = {"first": first, "second": second, "null": null, "cl": cl}
    return TTestResult(
        difference=difference,
        null=float(null),
        cl=cl,
        student=student,
        welch=welch,
        warnings=[],
        provenance=provenance({}, options, libraries=("scipy",)),
    )


def _test(difference: float, null: float, variance: float, ndof: float, cl: float) -> TTest:
    error = math.sqrt(variance)
    t = (difference - null) / error
    log_p = log_beta_tail(ndof / 2, 0.5, math.log(ndof) - 2 * math.log(abs(t))) if t else 0.0
    half = -float(special.stdtrit(ndof, (1 - cl) / 2)) * error
    return TTest(
        t=t,
        ndof=float(ndof),
        error=error,
        p_value=representable(log_p),
        z=math.copysign(z_from_log_p(log_p - math.log(2)), t),
        lower=difference - half,
        upper=difference + half,
    )
