"""A covariance or correlation matrix between bins, from a table."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from infer.errors import InputError
from infer.workspace import limits
from infer.workspace.document import PathLike
from infer.workspace.faults import counted, some
from infer.workspace.table import (
    HEADER_WITHIN,
    SEPARATORS,
    Numbers,
    Row,
    is_comment,
    looks_numeric,
    split_rows,
    table_file,
)

Array = NDArray[np.float64]

# Published matrices have two or three digits. Both are in units of correlation.
ASYMMETRY = 0.011
NEGATIVE_VARIANCE = 0.01


def read_matrix(
    path: PathLike, size: int, namings: Sequence[Sequence[str]]
) -> tuple[Array, list[str]]:
    """The matrix in the order of the bins, of which each naming lists distinct names, and warnings.

    It is square, with or without labels; or it has one row for each entry, as HEPData writes it.
    """
    if size > limits.COVARIANCE_BINS:
        raise InputError(
            f"{size} bins are beyond the limit of {limits.COVARIANCE_BINS} for a matrix."
        )
    file, text = table_file(path)
    for separator in SEPARATORS:
        found = split_rows(text, separator, file.name)
        rows = list(islice(found, size**2 + HEADER_WITHIN + 1))
        rows = [row for row in rows if not is_comment(row, file.name)]
        rows = [row for row in rows if len(row.cells) > 1 or looks_numeric(row.cells[0])]
        if layout := _square(rows, size) or _entries(rows, size):
            break
    else:
        raise InputError(
            f"{file.name} is no matrix for the table's {counted(size, 'bin')}. Give {size} rows of "
            f"{size} numbers, or {size**2} rows of two bin names and a number."
        )
    labels, cells = layout
    numbers = Numbers((cell for row in cells for _, cell in row), separator)
    matrix = np.empty((size, size))
    for i, row in enumerate(cells):
        for j, (line, cell) in enumerate(row):
            try:
                matrix[i, j] = numbers.read(cell)
            except ValueError as error:
                raise InputError(f"{file.name}, line {line}: {error}") from None
    for names in namings:
        if set(labels) == set(names):
            position = {label: index for index, label in enumerate(labels)}
            order = [position[name] for name in names]
            return matrix[np.ix_(order, order)], []
    return matrix, _check_order(file.name, labels, namings) if labels else []


def _check_order(source: str, labels: list[str], namings: Sequence[Sequence[str]]) -> list[str]:
    """Refuse labels that are not the table's, if they hint at another order; or else warn."""
    remedy = "Give the bins the same names in both."
    if all(map(looks_numeric, labels)):
        if any(map(_is_shuffled, [labels, *namings])):
            raise InputError(
                f"{source} numbers its bins {some(labels, 3)}, which the table does not, and the "
                f"numbers do not rise in both. {remedy}"
            )
        return []
    for names in namings:
        position = {name.casefold(): index for index, name in enumerate(names)}
        for index, label in enumerate(labels):
            if position.get(label.casefold(), index) != index:
                unknown = some(sorted(set(labels).difference(names)), 3)
                raise InputError(
                    f"{source} has {label!r} in another place than the table, and its labels "
                    f"{unknown} are not the table's. {remedy}"
                )
    return [
        f"{source} names its bins {some(labels, 3)}, which the table does not. "
        "They are taken to be in the order of the table's rows."
    ]


def _is_shuffled(labels: Sequence[str]) -> bool:
    try:
        numbers = [float(label.replace(",", ".")) for label in labels]
    except ValueError:
        return False
    return numbers != sorted(numbers)


Layout = tuple[list[str], list[list[tuple[int, str]]]]
"""The bins' labels, if there are any, and the line and text of each entry."""


def _is_heading(row: Row) -> bool:
    return not any(map(looks_numeric, row.cells[1:] or row.cells))


def _square(rows: list[Row], size: int) -> Layout | None:
    above, body = rows[:-size], rows[-size:]
    widths = {len(row.cells) for row in body}
    if len(body) < size or widths not in ({size}, {size + 1}):
        return None
    header = above[-1].cells if above and len(above[-1].cells) in (size, size + 1) else []
    side = [row.cells[0] for row in body] if widths == {size + 1} else []
    # Numbers can be labels only if both sides have the same, or this is a matrix of another size.
    corner = header[0] if len(header) > size else ""
    numbered = bool(side) and header[-size:] == side and not looks_numeric(corner)
    if not all(map(_is_heading, above[:-1] if numbered else above)):
        return None
    if side and not numbered and any(map(looks_numeric, side)) and not header:
        return None
    entries = [[(row.line, cell) for cell in row.cells[-size:]] for row in body]
    columns = header[-size:]
    if side and len(set(side)) == size and set(columns) == set(side):
        order = [columns.index(label) for label in side]
        entries = [[row[index] for index in order] for row in entries]
    return side or columns, entries


def _entries(rows: list[Row], size: int) -> Layout | None:
    above, body = rows[: -(size**2)], rows[-(size**2) :]
    if len(body) < size**2 or any(len(row.cells) != 3 for row in body):
        return None
    entries = {(row.cells[0], row.cells[1]): (row.line, row.cells[2]) for row in body}
    labels = list(dict.fromkeys(first for first, _ in entries))
    complete = len(labels) == size and all((a, b) in entries for a in labels for b in labels)
    if not complete or not all(map(_is_heading, above)):
        return None
    if all(label.isascii() and label.isdecimal() for label in labels):
        labels.sort(key=lambda label: (len(label), label))
    return labels, [[entries[a, b] for b in labels] for a in labels]


def independent_shifts(covariance: Array, source: str) -> tuple[Array, list[str]]:
    """Rows whose outer products add up to the covariance, the largest first, and warnings."""
    variances = np.diag(covariance)
    if variances.min() < 0:
        raise InputError(f"{source}: the variance in row {variances.argmin() + 1} is negative.")
    widths = np.sqrt(variances)
    scale = np.outer(widths, widths)
    for wrong, cause in (
        (abs(covariance - covariance.T) > ASYMMETRY * scale, "differs from its mirror image"),
        (abs(covariance) > (1 + ASYMMETRY) * scale, "means a correlation beyond 1"),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0] + 1
            raise InputError(f"{source}: the entry in row {row}, column {column} {cause}.")
    correlation = (covariance + covariance.T) / 2 / np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(correlation)
    if values[0] < -NEGATIVE_VARIANCE * max(values[-1], 1) ** 0.5:
        raise InputError(
            f"{source} is no covariance: the correlations contradict each other (they have the "
            f"eigenvalue {values[0]:.3g}). Check the entries, or give more digits."
        )
    noise = 1e-12 * len(values)
    warnings = [
        f"{source} has the negative eigenvalue {values[0]:.2g}, probably from rounding. "
        "It is taken as 0."
    ] * bool(values[0] < -noise)
    kept = values > noise
    shifts = (vectors[:, kept] * np.sqrt(values[kept])).T[::-1] * widths
    signs = np.sign(np.take_along_axis(shifts, abs(shifts).argmax(axis=1)[:, None], axis=1))
    return shifts * signs, warnings
