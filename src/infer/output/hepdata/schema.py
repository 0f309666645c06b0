"""The pieces of a HEPData table (schema 1.1.1)."""

import html
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from infer.output.table import one_line

Entry = dict[str, Any]
Error = float | tuple[float | None, float | None] | None

MISSING = "-"
DIGITS = 5

# HEPData refuses a name that it would take for a range of numbers.
_NUMBER = r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*-\s*({_NUMBER})")


class DataTable(NamedTuple):
    name: str
    description: str
    independent: list[Entry]
    dependent: list[Entry]
    observable: str | None = None


def plain(name: str) -> str:
    """A name that HEPData's pages do not read as mathematics."""
    return one_line(name).replace("$", r"\$")


def prose(name: str) -> str:
    """A name for a description, which may hold HTML."""
    return html.escape(plain(name), quote=False)


def _rounded(value: float, error: float = 0.0) -> float:
    """Five digits, or as many more as a small error needs."""
    digits = DIGITS
    while 0 < error < abs(value) * 10 ** (2 - digits) and digits < 15:
        digits += 1
    return float(f"{value:.{digits}g}") + 0.0


def point(value: float | None, errors: Mapping[str, Error] | None = None) -> Entry:
    """A value with its labelled errors, of which HEPData takes none that is zero."""
    if value is None:
        return {"value": MISSING}
    listed: list[Entry] = []
    sizes = []
    for label, error in (errors or {}).items():
        if isinstance(error, tuple) and any(error):
            minus, plus = ("" if side is None else _rounded(side) for side in error)
            listed.append({"asymerror": {"minus": minus, "plus": plus}, "label": label})
            sizes += [abs(side) for side in error if side]
        elif error and not isinstance(error, tuple):
            listed.append({"symerror": _rounded(error), "label": label})
            sizes.append(error)
    shown = value if isinstance(value, int) else _rounded(value, min(sizes, default=0.0))
    return {"value": shown, **({"errors": listed} if listed else {})}


def names(texts: Iterable[str]) -> list[Entry]:
    return [{"value": f"{m[1]} to {m[2]}" if (m := _RANGE.fullmatch(t)) else t} for t in texts]


def variable(
    header: str,
    values: Iterable[Entry],
    qualifiers: Mapping[str, str] | None = None,
    units: str = "",
) -> Entry:
    """A unit in square brackets at the end of the header becomes HEPData's unit."""
    if not units and (found := re.fullmatch(r"(.+?)\s+\[([^\]]+)\]", header)):
        header, units = found.groups()
    listed = [{"name": name, "value": value} for name, value in (qualifiers or {}).items()]
    return {
        "header": {"name": header, **({"units": units} if units else {})},
        **({"qualifiers": listed} if listed else {}),
        "values": list(values),
    }
