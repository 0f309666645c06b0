"""Priors on the POI."""

import math
from collections.abc import Callable

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.stats.choices import check_choice
from infer.stats.context import Context
from infer.stats.result import Record

PRIORS = ("flat", "jeffreys", "log-flat")

LogDensity = Callable[[Floats], Floats]
"""Of the POI, up to a constant."""


class Prior(Record, frozen=True, kw_only=True):
    kind: str
    lower: float
    upper: float | None
    """None if the range has no end."""

    @property
    def end(self) -> float:
        return math.inf if self.upper is None else self.upper

    def __str__(self) -> str:
        name = "Jeffreys" if self.kind == "jeffreys" else self.kind
        return f"{name} from {self.lower:g}" + ("" if self.upper is None else f" to {self.upper:g}")


def choose_prior(context: Context, kind: str, ends: tuple[float, float] | None) -> Prior:
    """By default a prior covers POI >= 0. The user's bounds on the POI cut it in any case."""
    check_choice("prior", kind, PRIORS)
    model = context.model
    low, high = ends or (0.0, math.inf)
    if not (math.isfinite(low) and low < high):
        raise InputError(f"--prior-range {low:g}:{high:g} must rise from a finite lower end.")
    poi = model.poi
    if model.poi_bounded:
        low, high = max(low, model.parameters.lower[poi]), min(high, model.parameters.upper[poi])
        if low >= high:
            raise InputError(
                f"--bounds leaves {model.poi_name} no values inside its prior's range."
            )
    if kind == "log-flat" and not 0 < low < high < math.inf:
        raise InputError(
            "A log-flat prior is improper unless both its ends are positive and finite. "
            "Give them with --prior-range LO:HI."
        )
    return Prior(kind=kind, lower=float(low), upper=float(high) if high < math.inf else None)


def log_density(context: Context, prior: Prior) -> LogDensity:
    if prior.kind == "log-flat":
        return lambda poi: -np.log(poi)
    return _jeffreys(context, prior) if prior.kind == "jeffreys" else np.zeros_like


def _jeffreys(context: Context, prior: Prior) -> LogDensity:
    """The root of the bins' Fisher information, with the nuisance parameters at nominal values."""
    model = context.model
    unit = min(float(context.fitter.scales.unit[model.poi, 0]), prior.end - prior.lower)
    offsets = unit * np.logspace(-9, 9, 901)
    points = np.tile(model.parameters.nominal, (len(offsets), 1))
    points[:, model.poi] = prior.lower + offsets
    with np.errstate(all="ignore"):
        yields = model.likelihood.yields(points)
        steps = 1e-4 * np.maximum(offsets, unit)
        points[:, model.poi] += steps
        slopes = (model.likelihood.yields(points) - yields) / steps[:, None]
        information = np.where(yields > 0, slopes**2 / yields, 0.0).sum(axis=1)
    logs = np.log(np.nan_to_num(information).clip(1e-200)) / 2
    nodes = np.log(offsets)
    return lambda poi: np.interp(np.log((poi - prior.lower).clip(offsets[0])), nodes, logs)
