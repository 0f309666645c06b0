"""What is excluded between the points: ranges along one axis, contours along two."""

import math
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from infer.model.arrays import Floats
from infer.stats.grid.layout import off_scale, on_scale, spans_space
from infer.stats.grid.mesh import Mesh
from infer.stats.grid.result import LINES, GridResult, Line
from infer.stats.normal import sigmas

# In sigmas beyond the level. The significance is convex in the masses, so a point that is excluded
# by tens of sigmas would push a straight interpolation right up to its neighbour.
_MOST_SIGMAS = 3.5


def with_exclusions(result: GridResult) -> GridResult:
    lines = [*([] if result.blind else ["observed"]), *LINES]
    if len(result.axes) == 1:
        return replace(result, excluded_ranges={line: _ranges(result, line) for line in lines})
    return _with_contours(result, lines) if result.axes else result


def _ranges(result: GridResult, line: str) -> list[tuple[float, float]]:
    """Where the limit is under 1, as its plot shows it: straight between points on a log scale.

    A range stops at the last point before one that failed or has no limit.
    """
    (axis,), places = result.axes, result.positions(0)
    limits = [point.limit_of(line) for point in result.points.values()]
    logs = [math.inf if limit is None else math.log(max(limit, 1e-300)) for limit in limits]
    nodes = [(places[0], math.inf), *zip(places, logs, strict=True), (places[-1], math.inf)]
    ends = []
    for pair in pairwise(nodes):
        (inner, below), (outer, above) = sorted(pair, key=lambda node: node[1])
        if below < 0 <= above:
            start, stop = on_scale(axis, inner), on_scale(axis, outer)
            share = below / (below - above)
            ends.append(off_scale(axis, start + share * (stop - start)) if share else inner)
    return list(zip(ends[::2], ends[1::2], strict=True))


def _with_contours(result: GridResult, lines: list[str]) -> GridResult:
    """Points that failed are left out. Those without a limit still have their CLs."""
    known = np.array([point.status != "failed" for point in result.points.values()])
    scaled = [
        [on_scale(axis, v) for v in result.positions(i)] for i, axis in enumerate(result.axes)
    ]
    positions = np.transpose(scaled)[known]
    if not spans_space(positions):
        warning = "There are no contours, as the points that did not fail lie on one line."
        return replace(result, warnings=[*result.warnings, warning])
    first, second = result.axes
    mesh = Mesh(positions, comparable=not (first.logarithmic or second.logarithmic))

    def placed(found: list[Floats]) -> list[Line]:
        return [
            [(off_scale(first, x), off_scale(second, y)) for x, y in line.tolist()]
            for line in found
        ]

    contours, areas = {}, {}
    for line in lines:
        values = [point.cls_of(line) for point in result.points.values()]
        heights = np.array([_significance(cls) for cls in values if cls is not None])
        heights = (heights - _significance(1 - result.cl)).clip(-_MOST_SIGMAS, _MOST_SIGMAS)
        contours[line], areas[line] = map(placed, mesh.contours(heights))
    return replace(result, contours=contours, excluded_areas=areas, outline=placed(mesh.outline()))


def _significance(cls: float) -> float:
    return sigmas(math.log(cls)) if cls > 0 else math.inf
