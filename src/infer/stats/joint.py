"""The asymptotic test of several parameters at once."""

import math
from collections.abc import Mapping

import numpy as np

from infer.errors import FitError, InputError
from infer.minimize.box import Box
from infer.model.arrays import Floats, Indices
from infer.stats import asymptotics
from infer.stats.context import Context
from infer.stats.wilks import Verdict

# In natural scales squared. The covariance gives a flat direction about ten times this.
_FLAT_VARIANCE = 1e3


def tested_parameters(context: Context, values: Mapping[str, float]) -> dict[int, float]:
    """By index. A glob or a per-bin name gives its value to each free parameter that it matches."""
    table, tested = context.model.parameters, dict[int, float]()
    for pattern, value in values.items():
        free = [i for i in table.matching(pattern).tolist() if not table.fixed[i]]
        if not free:
            raise InputError(f"{pattern!r} is fixed, so it cannot be tested.")
        for index in free:
            name, low, high = table.names[index], table.lower[index], table.upper[index]
            if not (math.isfinite(value) and low <= value <= high):
                raise InputError(
                    f"{name} = {value:g} lies outside its bounds, {low:g} to {high:g}. Change "
                    "those with --bounds."
                )
            if tested.setdefault(index, float(value)) != value:
                raise InputError(f"{name} is given two values, {tested[index]:g} and {value:g}.")
    return tested


def joint_test(context: Context, tested: Mapping[int, float], method: str = "wilks") -> Verdict:
    """The statistic t, against chi-square with a degree of freedom for each measured direction."""
    table = context.model.parameters
    which, values = np.array(list(tested)), np.array(list(tested.values()))
    statistic = _wilks(context, which, values) if method == "wilks" else 0.0
    x, covariance = context.best_fit.x[0], context.covariance
    block = covariance.columns(which)[which]
    ndof = _measured_directions(context, which, block)
    if method == "wald":
        if covariance.held[which].any():
            raise FitError(
                f"The fit gives no error for {table.listed(which[covariance.held[which]])}, which "
                "the Wald approximation needs. Use the profile likelihood instead."
            )
        statistic = float((x[which] - values) @ np.linalg.solve(block, x[which] - values))
    on_bound = (values == table.lower[which]) | (values == table.upper[which])
    if (bounded := which[on_bound | covariance.at_bound[which]]).size:
        context.warn(
            f"The tested or fitted value of {table.listed(bounded)} lies on a bound, which makes "
            "the chi-square p-value conservative."
        )
    if math.isinf(statistic):
        context.warn(
            "The model cannot give the data at the tested values, since an expected yield is "
            "negative or zero there."
        )
    return Verdict(statistic, asymptotics.log_chi2_tail(statistic, ndof), ndof)


def _wilks(context: Context, which: Indices, values: Floats) -> float:
    lower, upper = (bound.copy() for bound in context.fitter.box)
    lower[which] = upper[which] = values
    box = Box(lower, upper)
    fit = context.search.best_fit(context.data, context.best_fit.x[0], box)
    if not np.isposinf(fit.deviance[0]):
        context.fitter.require(fit, context.data, box, "The fit")
    if fit.deviance[0] < context.best_fit.deviance[0]:
        context.settle(context.minimum(None, "The fit", fit.x[0]))
    return max(float(fit.deviance[0] - context.best_fit.deviance[0]), 0.0)


def _measured_directions(context: Context, which: Indices, block: Floats) -> int:
    """Parameters that the data cannot tell apart share a degree of freedom."""
    loose = context.covariance.undetermined[which]
    natural = context.fitter.scales.natural(context.best_fit.x.T)[which[loose], 0]
    variances = np.linalg.eigvalsh(block[np.ix_(loose, loose)] / np.outer(natural, natural))
    ndof = len(which) - int((variances > _FLAT_VARIANCE).sum())
    names = context.model.parameters.listed(which[loose])
    if not ndof:
        raise FitError(f"The data do not determine {names}, so there is nothing to test.")
    if ndof < len(which):
        context.warn(
            f"The data do not determine {names} separately, so the degrees of freedom are {ndof}, "
            f"not {len(which)}."
        )
    return ndof
