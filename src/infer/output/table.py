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


def significant(value: float, digits: int = 4) -> str:
    """Significant digits, trailing zeros kept, with a power of ten only for extreme values."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if 10**digits - 0.5 <= abs(value) < 1e7:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".")


def _last_place(error: float) -> int:
    """The power of ten to round to. The PDG keeps two digits of 100 to 354 and one of 355 to 949.

    From 950 the error becomes 1000, with two digits: the same place as one digit of 949.
    iminuit's pdg_format is not used because it rounds twice, which makes 0.6 of 0.5499.
    """
    digits, exponent = f"{error:.12e}".split("e")
    return int(exponent) - (float(digits) < 3.55)


def rounded(measured: Measured, *, latex: bool = False) -> str:
    """A value and its error by the PDG's rule; with `latex`, for use between dollar signs."""
    value, error = measured.value, measured.error
    if isinstance(error, tuple | list):
        forms = zip(("_{-%s}", "^{+%s}") if latex else (" -%s", " +%s"), error, strict=True)
    else:
        forms = zip([r" \pm %s" if latex else " ± %s"], [error], strict=True)
    sizes = {form: abs(size) for form, size in forms if size is not None and math.isfinite(size)}
    largest = max(sizes.values(), default=0.0)
    if not largest or not math.isfinite(value):
        return _power_of_ten(significant(value)) if latex else significant(value)
    # The smaller error sets the digits, unless a bound has cut it to almost nothing.
    place = _last_place(min(size for size in sizes.values() if size >= largest / 100))
    scale = max(abs(value), largest)
    power = 0 if 1e-4 <= scale < 1e7 else math.floor(math.log10(scale))

    def digits(number: float) -> str:
        return f"{round(number, -place) / 10.0**power:.{max(power - place, 0)}f}"

    text = _unsigned_zero(digits(value)) + "".join(f % digits(size) for f, size in sizes.items())
    if not power:
        return text
    return rf"({text}) \times 10^{{{power}}}" if latex else f"({text})e{power:+03d}"


def _unsigned_zero(text: str) -> str:
    return re.sub(r"^-(?=0(?:\.0*)?(?![\d.]))", "", text)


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
