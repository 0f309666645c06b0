"""The points and the intervals of a scan."""

import itertools

import numpy as np

from infer.output.table import Cell, Table
from infer.stats.scan_results import ContourResult, Curve, ScanResult, Surface

RESULT = ScanResult | ContourResult

_SCREEN_POINTS = 50


def parts(
    result: ScanResult | ContourResult,
) -> dict[str, ScanResult | ContourResult | Curve | Surface]:
    """The main scan and those added to it, by what to call them."""
    named = {
        "Predicted (blind)" if result.blind else "Observed": result,
        "Expected": result.expected,
        "Stat. only": result.stat_only,
    }
    return {name: part for name, part in named.items() if part is not None}


def tables(result: ScanResult | ContourResult) -> list[Table]:
    names = [result.parameter] if isinstance(result, ScanResult) else list(result.parameters)
    return [_points(result, names), _intervals(result, names)]


def _points(result: ScanResult | ContourResult, names: list[str]) -> Table:
    axes = [result.values] if isinstance(result, ScanResult) else result.values
    scans = parts(result)
    columns = (np.array(part.twice_delta_nll, dtype=object).ravel() for part in scans.values())
    rows = [
        (*point, *heights)
        for point, *heights in zip(itertools.product(*axes), *columns, strict=True)
    ]
    shown = _SCREEN_POINTS if len(names) == 1 else 5
    return Table("Scan of −2 Δln L", (*names, *scans), rows, screen_rows=shown)


def _intervals(result: ScanResult | ContourResult, names: list[str]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for label, part in parts(result).items():
        best = dict(zip(names, np.ravel(part.best_fit).tolist(), strict=True))
        rows += [
            (label, found.parameter, f"{100 * found.cl:g}%", best[found.parameter], *piece)
            for found in part.intervals
            for piece in found.pieces
        ]
    notes = {
        "Each interval is for one parameter, with the other profiled.": len(names) > 1,
        "A dash is an open end.": any(None in row for row in rows),
    }
    note = " ".join(sentence for sentence, applies in notes.items() if applies)
    return Table("Intervals", ("Scan", "Parameter", "CL", "Best fit", "Lower", "Upper"), rows, note)
