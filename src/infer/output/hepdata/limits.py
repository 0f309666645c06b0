"""Limits and exclusion contours as HEPData tables."""

from collections.abc import Iterator, Sequence

from infer.output.hepdata.schema import (
    DataTable,
    Entry,
    names,
    plain,
    point,
    prose,
    variable,
)
from infer.output.views.limit import METHOD_NAMES
from infer.stats.bayes.posterior import BayesLimitResult
from infer.stats.grid.result import GridResult
from infer.stats.limit import LimitResult


def _band(band: Sequence[float | None]) -> Entry:
    median = band[2]
    shifts = [None if end is None or median is None else end - median for end in band]
    return point(median, {"1 sigma": (shifts[1], shifts[3]), "2 sigma": (shifts[0], shifts[4])})


def limit_tables(result: LimitResult | BayesLimitResult) -> Iterator[DataTable]:
    level = f"{100 * result.cl:g}%"
    columns = {"Observed": point(result.observed)} if not result.blind else {}
    columns["Expected"] = _band(result.expected)
    yield DataTable(
        "Upper limit",
        f"{METHOD_NAMES[result.method]} upper limit on {prose(result.poi)} at {level} CL. "
        "The errors of the expected limit give its bands. A dash means that no limit exists.",
        [variable("Parameter", names([plain(result.poi)]))],
        [variable("Upper limit", [v], {"Limit": k, "CL": level}) for k, v in columns.items()],
    )


def grid_tables(result: GridResult) -> Iterator[DataTable]:
    points, level = list(result.points.values()), f"{100 * result.cl:g}%"
    axes = [
        variable(plain(axis.name), [{"value": value} for value in result.positions(index)])
        for index, axis in enumerate(result.axes)
    ] or [variable("Signal point", names(map(plain, result.points)))]
    chosen = {plain(name): plain(str(value)) for name, value in result.slice.items()}

    def table(
        name: str, what: str, observed: list[Entry], expected: list[Entry], units: str = ""
    ) -> DataTable:
        columns = {"Observed": observed} if not result.blind else {}
        return DataTable(
            name,
            f"{what} at each signal point. The errors of the expected value give its bands. "
            "A dash means that there is no value.",
            axes,
            [
                variable(name, values, {"Limit": kind, "CL": level, **chosen}, units)
                for kind, values in (columns | {"Expected": expected}).items()
            ],
        )

    def bounded(value: float | None, is_bound: bool) -> Entry:
        return {"value": f"< {value:.3g}"} if is_bound and value is not None else point(value)

    yield table(
        "Upper limits",
        f"CLs upper limit on {prose(result.poi)} at {level} CL",
        [bounded(own.observed, "observed" in own.bounds) for own in points],
        [_band(own.expected) for own in points],
    )
    if result.cross_section_unit is not None:
        known = [own if own.cross_section is not None else None for own in points]
        yield table(
            "Cross-section limits",
            f"CLs upper limit on the cross-section at {level} CL",
            [
                bounded(own.as_cross_section(own.observed), "observed" in own.bounds)
                if own
                else point(None)
                for own in known
            ],
            [
                _band(list(map(own.as_cross_section, own.expected))) if own else point(None)
                for own in known
            ],
            result.cross_section_unit,
        )._replace(observable="SIG")
    yield table(
        "CLs",
        f"CLs for {prose(result.poi)} = 1",
        [bounded(own.cls, "cls" in own.bounds) for own in points],
        [_band(own.cls_expected) for own in points],
    )
    for kind, lines in result.contours.items():
        words = kind.replace("_minus_", " -").replace("_plus_", " +").replace("_", " ")
        for number, line in enumerate(lines, start=1):
            piece = f", piece {number} of {len(lines)}" if len(lines) > 1 else ""
            first, second = (plain(axis.name) for axis in result.axes)
            qualifiers = {"Limit": words.capitalize(), "CL": level, **chosen}
            yield DataTable(
                f"Exclusion contour, {words}{piece}",
                f"The {words} exclusion contour at {level} CL{piece}.",
                [variable(first, [point(x) for x, _ in line])],
                [variable(second, [point(y) for _, y in line], qualifiers)],
            )
