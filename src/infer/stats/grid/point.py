"""CLs, limits and the local significance at one signal point."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as changed

from infer.errors import FitError
from infer.files import safe_name
from infer.stats.context import Common, Context
from infer.stats.exclusion import Exclusion, Limits, as_expected, background_value, note_limits
from infer.stats.grid.result import GridPoint
from infer.stats.low_counts import effective_background
from infer.stats.result import optional
from infer.stats.toys import tails
from infer.stats.toys.hypothesis import toy_discovery, toy_test
from infer.stats.toys.limit import toy_limits
from infer.stats.toys.options import ToyOptions
from infer.stats.toys.runner import open_runner


class Outcome(NamedTuple):
    point: GridPoint
    """Still without its coordinates."""
    poi: str
    blind: bool
    effective_background: float
    common: Common


def failed_point(error: Exception) -> GridPoint:
    return GridPoint(coordinates={}, status="failed", failure=str(error))


def evaluate(context: Context, name: str, *, cl: float, toys: ToyOptions | None) -> Outcome:
    """By the asymptotic formulae unless there are `toys`. A fit that fails gives a failed point."""
    model = context.model
    try:
        point = _asymptotic(context, cl) if toys is None else _with_toys(context, name, cl, toys)
    except FitError as error:
        point = failed_point(error)
    if context.blind:
        hidden = dict.fromkeys(("cls", "cls_error", "observed", "z"))
        point = changed(point, **hidden, predicted=point.observed, bounds=[])
    common = context.common({})
    return Outcome(point, model.poi_name, context.blind, effective_background(model), common)


def _point(context: Context, limits: Limits, cl: float) -> GridPoint:
    note_limits(context, limits, cl)
    return GridPoint(
        coordinates={},
        status="no limit" if None in (limits.observed, limits.expected[2]) else "ok",
        observed=limits.observed,
        expected=limits.expected,
    )


def _asymptotic(context: Context, cl: float) -> GridPoint:
    found = Exclusion(context).summary(cl)
    point = _point(context, found.limits, cl)
    return changed(point, cls=found.cls, cls_expected=found.cls_expected, z=optional(found.z))


def _with_toys(context: Context, name: str, cl: float, options: ToyOptions) -> GridPoint:
    # The points are what is shared out. One seed gives them the same background-only toys.
    folder = None if options.folder is None else Path(options.folder, safe_name(name))
    options = replace(options, folder=folder, jobs=1, scheduler=None)
    with open_runner(context, options, "grid point") as runner:
        limits = toy_limits(context, runner, cl)
        test = toy_test(context, runner, 1.0)
        testable = not context.blind and background_value(context) == 0
        discovery = toy_discovery(context, runner) if testable else None
    runner.finish()
    if not (test and test.cls and test.cls_expected):
        raise FitError(f"{context.model.poi_name} = 1 cannot give the data, so it has no toys.")
    on_data = limits.expected[2] if as_expected(context) else limits.observed
    band = [end and end.value for end in limits.expected]
    bounded = {"cls": test.cls, "observed": on_data, "z": discovery and discovery.p0}
    return changed(
        _point(context, Limits(on_data and on_data.value, band), cl),
        cls=test.cls.value,
        cls_error=test.cls.error,
        cls_expected=[tail.value for tail in test.cls_expected],
        observed_error=on_data and on_data.error,
        z=discovery and tails.significance(discovery.p0)[0],
        bounds=[key for key, found in bounded.items() if found and found.is_bound],
    )
