"""Tables of numbers, as people type them and as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from infer.errors import InputError
from infer.workspace import limits
from infer.workspace.document import File, PathLike, read_file
from infer.workspace.faults import counted, excerpt, refusal, some

SEPARATORS = (";", "\t", ",", "|", " ")
HEADER_WITHIN = 100
"""The number of rows in which the header is looked for."""
SEPARATOR_WITHIN = 200_000
"""The number of characters that decide the separator."""

UNIT = re.compile(r"\s*(\([^()]*\)|\[[^][]*\])$")
SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
NUMBER = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Row(NamedTuple):
    line: int
    cells: list[str]


def header_key(header: str) -> str:
    """A header without its letter case, its punctuation and a unit in brackets."""
    return re.sub(r"[\W_]+", "", UNIT.sub("", header[:200])).casefold()


def unit_of(header: str) -> str:
    found = UNIT.search(header[:200])
    return found[1][1:-1].strip().casefold() if found else ""


def relative_unit(header: str) -> float | None:
    """The fraction that 1 stands for in a column of relative numbers."""
    # After a number, a % is part of a remark, as in (68% CL).
    if header.endswith(" %") or re.search(r"(?<!\d)(?<!\d )%", header):
        return 0.01
    if re.search(r"per ?cent|pct", unit_of(header)):
        return 0.01
    return 1.0 if re.search(r"\b(rel(ative)?|frac(tion(al)?)?)\b", unit_of(header)) else None


def split_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    """The rows that have any content, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            stripped = [" ".join(cell.split()) for cell in cells]
            while stripped and not stripped[-1]:
                stripped.pop()
            if any(cell.strip("-:") for cell in stripped) and not stripped[0].startswith("```"):
                yield Row(reader.line_num, stripped)
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: not a table: {error}.") from None


def is_comment(row: Row, source: str) -> bool:
    first = row.cells[0]
    if first[1:2].isdigit() and first[0] == "#" and len(row.cells) > 1:
        raise InputError(
            f"{source}, line {row.line}: {first!r} can start a comment or be a label. "
            "Remove the row or the #."
        )
    return first.startswith("#") and not SPREADSHEET_ERROR.fullmatch(first)


def table_file(path: PathLike) -> tuple[File, str]:
    file = read_file(path, limit=limits.TABLE_BYTES)
    if file.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{file.name} is a spreadsheet. Save it as CSV in UTF-8.")
    return file, file.text()


class Numbers:
    """Reads the numbers of one table, whose cells together show which mark is the decimal one."""

    def __init__(self, cells: Iterable[str], separator: str) -> None:
        marks: set[str] = set()
        for cell in cells:
            if "," in cell or "." in cell:
                text = _tidy(cell).removesuffix("%").rstrip()
                fitting = [mark for mark, form in NUMBER.items() if form.fullmatch(text)]
                marks.update(fitting if len(fitting) == 1 else ())
        self.mark = next(iter(marks)) if len(marks) == 1 else None
        # Semicolons come from the places where 1.234 can mean a thousand and more.
        self.point_is_decimal = not marks and separator != ";"

    def read(self, cell: str) -> float:
        """The value of a cell, or a ValueError whose text continues a sentence."""
        text = _tidy(cell)
        if not text:
            raise ValueError("the cell is empty. Write 0 if that is meant.")
        marks = [mark for mark, form in NUMBER.items() if form.fullmatch(text)]
        if not marks:
            raise ValueError(f"{excerpt(cell)} is not a number.")
        mark = marks[0]
        if EITHER_MARK.fullmatch(text):
            if self.mark is None and not (self.point_is_decimal and "." in text):
                decimal, whole = text.replace(",", "."), re.sub("[.,]", "", text)
                raise ValueError(
                    f"{cell!r} can mean {decimal} or {whole}. Write {decimal}0 or {whole}."
                )
            mark = self.mark or "."
        value = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        if not math.fabs(value) < limits.MAGNITUDE:
            raise ValueError(f"{excerpt(cell)} is too large.")
        return value


def looks_numeric(cell: str) -> bool:
    return any(form.fullmatch(_tidy(cell)) for form in NUMBER.values())


def _tidy(cell: str) -> str:
    return SPACED_THOUSANDS.sub("", cell.replace("\N{MINUS SIGN}", "-"))


class Table:
    """The rows below a header. A column goes by the name asked for, or by its header."""

    def __init__(
        self, file: File, header: Row, rows: list[Row], separator: str, aliases: Mapping[str, str]
    ) -> None:
        self.name, self.digest = file.name, file.digest
        self.headers = [cell.removeprefix("#").strip() for cell in header.cells]
        """As they were typed."""
        self.lines = [row.line for row in rows]
        width = len(self.headers)
        self.rows = [row.cells + [""] * (width - len(row.cells)) for row in rows]
        self._columns = {header: index for index, header in enumerate(self.headers)}
        self.other_headers = [h for h in self.headers if h and header_key(h) not in aliases]
        """Those that stand for none of the columns asked for."""
        faults = [
            f"line {row.line} has {counted(len(row.cells), 'cell')}, but the header has {width}."
            + (" Are there decimal commas? Use points." if separator == "," else "")
            for row in rows
            if len(row.cells) > width
        ]
        found: dict[str, int] = {}
        for index, text in enumerate(self.headers):
            column = aliases.get(header_key(text), text)
            if text and found.setdefault(column, index) != index:
                faults.append(f"line {header.line}: two columns stand for {column!r}. Keep one.")
        if not rows:
            faults.append("there are no rows below the header.")
        if faults:
            raise refusal(self.name, faults)
        self._columns |= found
        self._numbers = Numbers((cell for row in rows for cell in row.cells), separator)

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, column: str) -> bool:
        return column in self._columns

    def header(self, column: str) -> str:
        """As it was typed, with its unit."""
        return self.headers[self._columns[column]]

    def texts(self, column: str) -> list[str]:
        return [cells[self._columns[column]] for cells in self.rows]

    def numbers(
        self, column: str, *, percent_of: Sequence[float] | None = None, signed: bool = True
    ) -> list[float]:
        """A column's finite numbers. Relative ones refer to `percent_of`."""
        values, faults = [], []
        relative = relative_unit(header := self.header(column))
        if relative and percent_of is None:
            raise InputError(f"{self.name}: the column {header!r} cannot be a relative one.")
        for index, cell in enumerate(self.texts(column)):
            try:
                fraction = 0.01 if cell.endswith("%") else relative
                if percent_of is not None and fraction:
                    value = self._numbers.read(cell.removesuffix("%").rstrip())
                    value *= abs(percent_of[index]) * fraction
                else:
                    value = self._numbers.read(cell)
                if value < 0 and not signed:
                    raise ValueError(f"{cell} is negative, which it cannot be.")
                values.append(value)
            except ValueError as error:
                faults.append(f"line {self.lines[index]}, column {header!r}: {error}")
        if faults:
            raise refusal(self.name, faults)
        return values


def read_table(
    path: PathLike, columns: Mapping[str, Sequence[str]], *, optional: Collection[str] = ()
) -> Table:
    """Read a table that has these columns, each given with the other headers that it may have.

    The separator is the one under which a row names the most columns. That row is the header, and
    what is above it is a title. Blank rows and rows that start with # are skipped.
    """
    file, text = table_file(path)
    aliases = {header_key(alias): name for name, more in columns.items() for alias in (name, *more)}
    required = set(columns).difference(optional)

    def named(row: Row) -> set[str]:
        return {aliases[key] for key in map(header_key, row.cells) if key in aliases}

    candidates = [
        (separator, row)
        for separator in SEPARATORS
        for row in islice(split_rows(text[:SEPARATOR_WITHIN], separator, file.name), HEADER_WITHIN)
    ]
    if not candidates:
        raise InputError(f"{file.name} is empty.")

    def merit(candidate: tuple[str, Row]) -> tuple[bool, float]:
        # Spaces also split titles and headers of several words, so they must name every cell.
        separator, row = candidate
        found = named(row)
        unnamed = len(row.cells) - len(found) if separator == " " else 0
        return required <= found and not (unnamed and _has_other_separator(row)), len(
            found
        ) - unnamed

    separator, header = max(candidates, key=merit)
    if separator == " " and header.cells[0] == "#":
        header = Row(header.line, header.cells[1:])
    if missing := [name for name in columns if name in required - named(header)]:
        seen = f"Line {header.line} has {some(header.cells, 12)}. " if named(header) else ""
        raise InputError(
            f"{file.name} has no column {some(missing)}. {seen}"
            f"The header takes {some(columns, 12)}."
        )
    rows = []
    for row in split_rows(text, separator, file.name):
        if row.line > header.line and not is_comment(row, file.name):
            rows.append(row)
            if len(rows) > limits.BINS:
                raise InputError(f"{file.name} has more than the limit of {limits.BINS:,} rows.")
    if len(rows) * len(header.cells) > limits.VALUES:
        raise InputError(f"{file.name} has more than the limit of {limits.VALUES:,} values.")
    return Table(file, header, rows, separator, aliases)


def _has_other_separator(row: Row) -> bool:
    return any(separator in cell for cell in row.cells for separator in SEPARATORS[:-1])
