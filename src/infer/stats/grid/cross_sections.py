"""The signal's cross-section at each point, from a table."""

from typing import NamedTuple

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.stats.grid.layout import Places, column, written
from infer.stats.grid.result import Axis
from infer.workspace.document import PathLike
from infer.workspace.faults import refusal, some
from infer.workspace.table import UNIT, Table, read_table, relative_unit

_VALUE, _ERROR, _MASS = "cross section", "uncertainty", "mass"
_COLUMNS = {
    _MASS: ("m",),
    _VALUE: ("xsec", "xs", "xsection", "sigma", "σ", "cross sections"),
    _ERROR: ("error", "unc", "err"),
}


class CrossSections(NamedTuple):
    values: dict[str, tuple[float, float | None]]
    """By point, each with its uncertainty."""
    unit: str
    digests: dict[str, str]
    warnings: list[str]


def read_cross_sections(path: PathLike, places: Places, axes: list[Axis]) -> CrossSections:
    """Along one coordinate, the logarithm is interpolated. With more, rows must match."""
    coordinates = list(next(iter(places.values())))
    columns = {**_COLUMNS, **dict.fromkeys(coordinates, ())}
    table = read_table(path, columns, optional=set(columns) - {_VALUE})
    keys = _key_columns(table, coordinates, axes)
    values = table.numbers(_VALUE, signed=False)
    errors = np.full(len(table), np.nan)
    if table.has(_ERROR):
        errors[:] = table.numbers(_ERROR, signed=False, percent_of=values)
    unit = _unit(table, _VALUE)
    is_absolute = table.has(_ERROR) and not relative_unit(table.header(_ERROR))
    if is_absolute and _unit(table, _ERROR) not in ("", unit):
        raise InputError(f"{table.name}: give {table.header(_ERROR)!r} in % or in {unit!r}.")

    rows = list(zip(*(table.numbers(header) for header in keys.values()), strict=True))
    _check_rows(table, rows, values)
    wanted = dict(
        zip(places, zip(*(column(places, key) for key in keys), strict=True), strict=True)
    )
    # As logarithms and relative uncertainties, which change slowly.
    entries = np.array([np.log(values), errors / values])
    found = _looked_up(table, rows, entries, wanted, list(keys), axes)
    by_point = {
        name: (float(written(value)), None if np.isnan(share) else float(value * share))
        for name, value, share in zip(places, np.exp(found[0]), found[1], strict=True)
    }
    unused = [header for header in table.other_headers if header not in keys.values()]
    warnings = [f"{table.name}: these columns are not used: {some(unused)}."] if unused else []
    return CrossSections(by_point, unit, {table.name: table.digest}, warnings)


def _key_columns(table: Table, coordinates: list[str], axes: list[Axis]) -> dict[str, str]:
    """The column for each coordinate that the cross-section depends on."""
    if named := {name: name for name in coordinates if table.has(name)}:
        return named
    candidates = [_MASS] if table.has(_MASS) else table.other_headers
    if len(axes) == len(candidates) == 1:
        return {axes[0].name: candidates[0]}
    raise InputError(
        f"{table.name} needs a column that is named after a coordinate of the points: "
        f"{some(coordinates) or 'they have none'}. Its columns are {some(table.headers)}."
    )


def _unit(table: Table, name: str) -> str:
    found = UNIT.search(table.header(name))
    return found[1][1:-1].strip() if found else ""


def _check_rows(table: Table, rows: list[tuple[float, ...]], values: list[float]) -> None:
    first: dict[tuple[float, ...], int] = {}
    faults = []
    for line, row, value in zip(table.lines, rows, values, strict=True):
        if first.setdefault(row, line) != line:
            faults.append(f"lines {first[row]} and {line} are for the same point. Keep one.")
        if value == 0:
            faults.append(f"line {line}: a cross-section must be above 0.")
    if faults:
        raise refusal(table.name, faults)


def _looked_up(
    table: Table,
    rows: list[tuple[float, ...]],
    entries: Floats,
    wanted: dict[str, tuple[float | str, ...]],
    keys: list[str],
    axes: list[Axis],
) -> Floats:
    index: dict[tuple[float | str, ...], int] = {row: i for i, row in enumerate(rows)}
    low, high = min(rows)[0], max(rows)[0]
    for name, place in wanted.items():
        between = len(keys) == 1 and not isinstance(place[0], str) and low < place[0] < high
        if place not in index and not between:
            where = ", ".join(f"{k} = {written(v)}" for k, v in zip(keys, place, strict=True))
            reach = f" It goes from {low:g} to {high:g}." if len(keys) == 1 else ""
            raise InputError(f"{table.name} has no cross-section for {name!r} at {where}.{reach}")
    if len(keys) > 1:
        return entries[:, [index[place] for place in wanted.values()]]
    given, asked = np.ravel(rows), np.ravel(list(wanted.values())).astype(float)
    if low > 0 and Axis(name=keys[0], logarithmic=True) in axes:
        given, asked = np.log(given), np.log(asked)
    order = np.argsort(given)
    return np.array([np.interp(asked, given[order], entry[order]) for entry in entries])
