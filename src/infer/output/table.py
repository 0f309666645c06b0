"""A table apart from its format, and how its numbers are rounded for people."""

import math
import re
import unicodedata
from collections.abc import Sequence

import msgspec

ABSENT = "\N{EN DASH}"


class Measured(msgspec.Struct, frozen=True):
    """A value with its error, or with signed (down, up) shifts. People see PDG rounding."""

    value: float
    error: float | tuple[float | None, float | None] | None


class Number(msgspec.Struct, frozen=True):
    """A value that people see in a format of its own, such as ".2f" or ".1%"."""

    value: float | None
    format: str
    prefix: str = ""
    """Put before the value in every format: "< " for a bound."""


Cell = str | bool | int | float | Measured | Number | None
"""A float is shown to four significant digits, None as a dash, and text always as it is."""


class Table(msgspec.Struct, frozen=True):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    """A sentence or two below the table."""
    footer_rows: int = 0
    """How many of the last rows, such as totals, stand below a rule."""
    screen_rows: int | None = None
    """A terminal shows only this many rows. Files have them all."""

    def is_numeric(self, column: int) -> bool:
        return any(not isinstance(row[column], str | bool | None) for row in self.rows)


# In the layout of iminuit.pdg_format: lower, upper and symmetric error, label, power of ten,
# whether to strip trailing zeros, and the words for NaN and infinity.
_PLAIN = (" %s", " +%s", " ± %s", " (%s)", "(%s)e%+03i", False, None)
_LATEX = ("_{%s}", "^{+%s}", r" \pm %s", "%s", r"(%s) \times 10^{%i}", False, None)


def significant(value: float, digits: int = 4) -> str:
    """Significant digits, trailing zeros kept, with a power of ten only for extreme values."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if 10**digits - 0.5 <= abs(value) < 1e7:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".")


def rounded(measured: Measured, *, latex: bool = False) -> str:
    """A value and its error by the PDG's rule; with `latex`, for use between dollar signs."""
    from iminuit.pdg_format import pdg_format

    value, error = measured.value, measured.error
    shifts = error if isinstance(error, tuple | list) else (error,)
    sizes = [abs(shift) for shift in shifts if shift is not None and math.isfinite(shift)]
    if not any(sizes) or not math.isfinite(value):
        return _power_of_ten(significant(value)) if latex else significant(value)
    layout = _LATEX if latex else _PLAIN
    ordinary = 1e-4 <= max(sizes) < 1e6 and abs(value) < 1e7
    errors = [-sizes[0], sizes[-1]] if len(shifts) == 2 else sizes
    text: str = pdg_format(value, *errors, format=layout, exp=0 if ordinary else None)
    if len(sizes) < len(shifts):
        text = _without_side(text, lower=shifts[0] is None or not math.isfinite(shifts[0]))
    return _unsigned_zero(text)


def _without_side(text: str, *, lower: bool) -> str:
    sign = "-" if lower else r"\+"
    return re.sub(rf"(?: {sign}[\d.]+|[_^]\{{{sign}[\d.]+\}})", "", text, count=1)


def _unsigned_zero(text: str) -> str:
    return re.sub(r"^(\(?)-(?=0(?:\.0*)?(?![\d.]))", r"\1", text)


def _power_of_ten(number: str) -> str:
    mantissa, found, exponent = number.partition("e")
    if found:
        return rf"{mantissa} \times 10^{{{int(exponent)}}}"
    return number.replace("inf", r"\infty").replace("%", r"\%")


def one_line(text: str) -> str:
    """Text with control characters spelt out, so that it cannot break a row or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Zl", "Zp", "Cs") else char
        for char in text
    )


def display(cell: Cell, *, latex: bool = False) -> str:
    """A cell as people read it. Text is not yet escaped for any format.

    With `latex`, a number comes as mathematics, between dollar signs.
    """
    prefix = ""
    match cell:
        case None | Number(value=None):
            return ABSENT
        case str():
            return one_line(cell)
        case bool():
            return "yes" if cell else "no"
        case Measured():
            text = rounded(cell, latex=latex)
            return f"${text}$" if latex else text
        case Number():
            prefix, text = cell.prefix, _unsigned_zero(format(cell.value, cell.format))
        case int():
            text = str(cell)
        case _:
            text = significant(cell)
    if text == "nan":
        return ABSENT
    return f"${prefix}{_power_of_ten(text)}$" if latex else prefix + text
