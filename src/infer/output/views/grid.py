"""A grid's points, what they exclude, and their largest excess."""

import math

from infer.output.table import Cell, Measured, Number, Table
from infer.output.views.limit import BAND_COLUMNS
from infer.stats.grid.result import GridPoint, GridResult
from infer.stats.normal import log_tail

RESULT = GridResult
LINE_NAMES = {
    "observed": "Observed",
    "expected": "Expected",
    "expected_minus_1_sigma": "Expected −1σ",
    "expected_plus_1_sigma": "Expected +1σ",
}


def tables(result: GridResult) -> list[Table]:
    optional = (_cross_sections, _ranges, _contours, _excess, _problems)
    return [_points(result), *filter(None, (table(result) for table in optional))]


def level(result: GridResult) -> str:
    return f"{100 * result.cl:g}% CL"


def with_unit(text: str, result: GridResult) -> str:
    return f"{text} [{result.cross_section_unit}]" if result.cross_section_unit else text


def _place(name: str, point: GridPoint) -> list[Cell]:
    values = point.coordinates.values()
    return [name, *(v if isinstance(v, str) else Number(v, ".12g") for v in values)]


def _place_columns(result: GridResult) -> list[str]:
    return ["Point", *next(iter(result.points.values())).coordinates]


def _numbers(result: GridResult, point: GridPoint) -> dict[str, Cell]:
    def number(field: str, form: str, sign: str) -> Number:
        return Number(getattr(point, field), form, sign if field in point.bounds else "")

    band = dict(zip(BAND_COLUMNS, point.expected, strict=True))
    expected = {"Expected CLs": Number(point.cls_expected[2], ".3g")}
    if result.blind:
        return {**expected, "Predicted": point.predicted, **band}
    observed = number("observed", ".4g", "< ") if "observed" in point.bounds else point.observed
    return {
        "CLs": number("cls", ".3g", "< "),
        **expected,
        "Observed": observed,
        **(
            {"MC error": Number(point.observed_error, ".2g")} if result.calculator == "toys" else {}
        ),
        **band,
        "Local Z": number("z", ".2f", "> "),
    }


def _points(result: GridResult) -> Table:
    points = result.points
    numbers = {name: _numbers(result, point) for name, point in points.items()}
    shown = list(next(iter(numbers.values())))
    if result.blind and all(point.predicted == point.expected[2] for point in points.values()):
        shown.remove("Predicted")
    rows = [[*_place(n, point), *(numbers[n][c] for c in shown)] for n, point in points.items()]
    columns = [*_place_columns(result), *shown]
    if any(point.status != "ok" for point in points.values()):
        columns.append("Status")
        rows = [[*row, point.status] for row, point in zip(rows, points.values(), strict=True)]
    line = "expected" if result.blind else "observed"
    values = [point.cls_of(line) for point in points.values()]
    excluded = sum(cls is not None and cls < 1 - result.cl for cls in values)
    note = (
        f"CLs is for {result.poi} = 1, which is {'expected to be ' * result.blind}excluded at "
        f"{excluded} of {len(points)} points."
    )
    how = "CLs with toys" if result.calculator == "toys" else "CLs"
    return Table(f"Upper limits on {result.poi} at {level(result)} ({how})", columns, rows, note)


def _cross_sections(result: GridResult) -> Table | None:
    if result.cross_section_unit is None:
        return None
    shown = slice(1 if result.blind else 0, None)
    rows = [
        [
            *_place(name, point),
            point.cross_section,
            *map(point.as_cross_section, [point.observed, *point.expected][shown]),
        ]
        for name, point in result.points.items()
    ]
    columns = [*_place_columns(result), "Theory", *["Observed", *BAND_COLUMNS][shown]]
    return Table(with_unit(f"Cross-section limits at {level(result)}", result), columns, rows)


def _ranges(result: GridResult) -> Table | None:
    if not result.excluded_ranges:
        return None
    places = result.positions(0)
    rows: list[list[Cell]] = []
    for line, ranges in result.excluded_ranges.items():
        rows += [[LINE_NAMES[line], low, high] for low, high in ranges]
        rows += [] if ranges else [[LINE_NAMES[line], None, None]]
    notes: dict[str, set[Cell]] = {
        f"The grid itself goes from {places[0]:g} to {places[-1]:g}.": {places[0], places[-1]},
        "A dash means that nothing is excluded.": {None},
    }
    ends = {end for row in rows for end in row[1:]}
    note = " ".join(text for text, causes in notes.items() if causes & ends)
    title = f"Excluded ranges of {result.axes[0].name} at {level(result)}"
    return Table(title, ("Limit", "From", "To"), rows, note)


def _contours(result: GridResult) -> Table | None:
    if not result.contours:
        return None
    rows = [
        (LINE_NAMES[name], piece, x, y)
        for name, lines in result.contours.items()
        for piece, line in enumerate(lines, start=1)
        for x, y in line
    ]
    columns = ("Contour", "Piece", *(axis.name for axis in result.axes))
    note = "" if rows else "No contour crosses the grid."
    return Table(f"Contours at {level(result)}", columns, rows, note, screen_rows=3)


def _excess(result: GridResult) -> Table | None:
    columns = ("Method", "Point", "Z", "p-value")
    found = result.global_significance
    if found is None:
        local = {name: point.z for name, point in result.points.items() if point.z}
        if not local:
            return None
        name = max(local, key=local.__getitem__)
        note = "--global corrects this for the look-elsewhere effect."
        bound = "z" in result.points[name].bounds
        return Table("Largest excess", columns, [_local("Local", name, local[name], bound)], note)
    point = result.points[found.point]
    z = found.z_local if point.z is None else point.z
    counted: Cell = Measured(found.p_value, found.p_error)
    if found.is_bound:
        counted = Number(found.p_value, ".2g", "< ")
    rows: list[list[Cell]] = [
        _local("Local", found.point, z, "z" in point.bounds),
        [
            "Global, by counting",
            found.point,
            Number(found.z, ".2f", "> " * found.is_bound),
            counted,
        ],
    ]
    note = f"From {found.toys} background-only toys that all points share."
    if found.p_upcrossings is not None:
        p_value = Measured(found.p_upcrossings, found.p_upcrossings_error)
        z_cell = Number(found.z_upcrossings, ".2f")
        rows.append(["Global, by upcrossings", found.point, z_cell, p_value])
        note += (
            f" They rise through Z = {found.reference_z:g} on average {found.upcrossings:.3g} "
            "times. The p-value from that is an upper bound, and tight where it is small."
        )
    return Table("Largest excess", columns, rows, note)


def _local(method: str, name: str, z: float, bound: bool) -> list[Cell]:
    p_value = Number(math.exp(log_tail(z)), ".3g", "< " * bound)
    return [method, name, Number(z, ".2f", "> " * bound), p_value]


def _problems(result: GridResult) -> Table | None:
    rows = [
        (name, point.status, point.failure or f"CLs stays above {1 - result.cl:g}.")
        for name, point in result.points.items()
        if point.status != "ok"
    ]
    return Table("Points without a limit", ("Point", "Status", "Cause"), rows) if rows else None
