"""Scans of the profile likelihood, in one parameter or two."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import msgspec
import numpy as np

from infer import progress
from infer.errors import InputError
from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.choices import check_cl
from infer.stats.context import Context
from infer.stats.landscape import Landscape
from infer.stats.load import ModelSource
from infer.stats.regions import note_pieces, settle
from infer.stats.scan_results import ContourResult, ScanResult

Range = tuple[float, float]

DEFAULT_LEVELS = (ONE_SIGMA_CL, 0.95)
DEFAULT_POINTS = {1: 41, 2: 25}
MOST_POINTS = {1: 10_000, 2: 200}


def scan(
    model: ModelSource,
    *,
    param: str | Sequence[str] = (),
    range: Range | Sequence[Range | None] = (),
    points: int | None = None,
    cl: float | Sequence[float] = DEFAULT_LEVELS,
    expected: bool = False,
    stat_only: bool = False,
) -> ScanResult | ContourResult:
    """-2 ln of the profile likelihood ratio against the POI, or one or two other parameters.

    Each parameter has `points` values across its `range`, which by default comes from the fit.
    `expected` adds the scan of the Asimov data of POI = 1, and `stat_only` the one with every
    constrained parameter held at its best fit.
    """
    return scan_in(
        Context(model, default_inject=1.0),
        param=param,
        range=range,
        points=points,
        cl=cl,
        expected=expected,
        stat_only=stat_only,
    )


def scan_in(
    context: Context,
    *,
    param: str | Sequence[str] = (),
    range: Range | Sequence[Range | None] = (),
    points: int | None = None,
    cl: float | Sequence[float] = DEFAULT_LEVELS,
    expected: bool = False,
    stat_only: bool = False,
) -> ScanResult | ContourResult:
    """`scan`, sharing its fits with other questions."""
    indices = _scanned(context, [param] if isinstance(param, str) else param)
    ranges, points = _ranges(context, indices, range), _points(points, len(indices))
    levels = sorted({check_cl(level) for level in np.ravel(cl).tolist() or DEFAULT_LEVELS})
    names = [context.model.parameters.names[index] for index in indices]

    main = Landscape(context.search, context.data, context.best_fit, indices, levels)
    others = {"expected": main.asimov(context)} if expected else {}
    total = points ** len(indices) * (1 + expected + stat_only)
    while True:
        spans = [main.spans(ranges), *(other.spans(ranges) for other in others.values())]
        axes = [
            np.linspace(min(low for low, _ in span), max(high for _, high in span), points)
            for span in zip(*spans, strict=True)
        ]
        lowest = main.best.deviance[0]
        with progress.task("Scan", total) as advance:
            main.fill(axes, advance)
            if None in ranges and main.best.deviance[0] < lowest:
                continue  # The default range must show the new minimum.
            if stat_only:
                others["stat_only"] = main.without_systematics()
            for other in others.values():
                other.fill(axes, advance)
        break
    settle(context, main.best)
    _note(context, main)

    options = {"param": names, "range": ranges, "points": points, "cl": levels}
    fields: dict[str, Any] = {
        **msgspec.structs.asdict(main.record()),
        **{"expected": None, "stat_only": None},
        **{name: other.record() for name, other in others.items()},
        "blind": context.blind,
        "minimizer": context.fitter.minimizer,
        **context.common({**options, "expected": expected, "stat_only": stat_only}),
    }
    if len(indices) == 1:
        return ScanResult(parameter=names[0], values=axes[0].tolist(), **fields)
    values = axes[0].tolist(), axes[1].tolist()
    return ContourResult(parameters=(names[0], names[1]), values=values, **fields)


def _scanned(context: Context, names: Sequence[str]) -> list[int]:
    table = context.model.parameters
    indices = [table.index(name) for name in names] or [context.model.poi]
    if len(indices) > 2:
        raise InputError(f"A scan takes one parameter or two, not {len(indices)}.")
    if len(set(indices)) < len(indices):
        raise InputError(f"--param names {table.names[indices[0]]} twice.")
    for index in indices:
        if table.fixed[index] or table.lower[index] == table.upper[index]:
            raise InputError(f"{table.names[index]} is fixed, so it cannot be scanned.")
    return indices


def _ranges(context: Context, indices: list[int], given: Any) -> list[Range | None]:
    given = [given] if len(given) and np.isscalar(given[0]) else list(given)
    if len(given) > len(indices):
        raise InputError("There are more ranges than parameters. Give a --param for each --range.")
    ranges: list[Range | None] = [None] * len(indices)
    table = context.model.parameters
    for place, ends in enumerate(given):
        if ends is None:
            continue
        index = indices[place]
        name, lower, upper = table.names[index], table.lower[index], table.upper[index]
        if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
            raise InputError(f"The range of {name} must be two finite ends, low to high: {ends}.")
        low, high = ranges[place] = float(ends[0]), float(ends[1])
        beyond = f"its bounds, {lower:g} to {upper:g}, which --bounds changes."
        if high <= lower or low >= upper:
            raise InputError(f"The range {low:g}:{high:g} of {name} lies outside {beyond}")
        if low < lower or high > upper:
            context.warn(f"Values of {name} are left empty outside {beyond}")
    return ranges


def _points(given: int | None, n_axes: int) -> int:
    points = DEFAULT_POINTS[n_axes] if given is None else given
    if not isinstance(points, Integral) or not 2 <= points <= MOST_POINTS[n_axes]:
        each = " for each of two parameters" if n_axes > 1 else ""
        raise InputError(f"--points must be from 2 to {MOST_POINTS[n_axes]}{each}, not {points}.")
    return int(points)


def _note(context: Context, main: Landscape) -> None:
    for sets in main.level_sets:
        # The widest interval is the first to be open or cut off, but any may be disconnected.
        for cl, pieces in zip(main.levels, sets.pieces, strict=True):
            if cl == main.levels[-1] or len(pieces) > 1:
                note_pieces(context, sets.profile, cl, pieces)
    if main.n_impossible:
        context.warn(
            f"The model cannot give the data at {main.n_impossible} of the scanned points, since "
            "an expected yield is negative or zero there. They are left empty."
        )
