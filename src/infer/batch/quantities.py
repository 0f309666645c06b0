"""Which numbers of a result a baseline records, and how far each may move."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from infer.batch.config import Tolerance
from infer.output.serial import to_plain
from infer.stats.batch_results import Quantity
from infer.stats.result import Result

HEADLINE_KEYS = ("observed", "cls", "p_value", "z", "z_expected", "lower", "upper", "stat_error")

# Descriptions of the run, and the curves and matrices behind plots.
NOT_RECORDED = frozenset(
    {"kind", "format_version", "warnings", "provenance", "minimizer", "correlation", "curve"}
)
LONGEST_LIST = 5
"""A band or a pair of errors is recorded. A longer list of numbers is a curve."""
DIGITS = 10

DEFAULT = Tolerance(rel=1e-3)
BY_NAME = {
    # Differences of the log-likelihood matter, whatever its size.
    "*twice_nll": Tolerance(abs=2e-3),
    "statistic": Tolerance(rel=1e-3, abs=2e-3),
    "z": Tolerance(abs=2e-3),
    "z_*": Tolerance(abs=2e-3),
    "pull": Tolerance(abs=1e-2),
    # A tail probability magnifies a small change of its statistic.
    "p0": Tolerance(rel=1e-2),
    "p_*": Tolerance(rel=1e-2),
    "cl[sb]*": Tolerance(rel=5e-3),
    "*error*": Tolerance(rel=5e-3),
    "minos": Tolerance(rel=5e-3),
}
SHARE_OF_ERROR = 0.01
"""How far an estimate may move, in units of its error. It may be zero, so `rel` cannot serve."""


class Measurement(NamedTuple):
    value: Quantity
    tolerance: Tolerance


def headline(result: Result) -> dict[str, float | None]:
    """The few numbers that stand for a result in a batch's summary."""
    numbers = {key: getattr(result, key) for key in HEADLINE_KEYS if hasattr(result, key)}
    if band := getattr(result, "expected", None):
        numbers["expected"] = band[2] if isinstance(band, list | tuple) and len(band) == 5 else band
    if result.kind == "fit" and (poi := getattr(result, "poi", None)):
        estimate = getattr(result, "parameters", {})[poi]
        numbers |= {poi: estimate.value, "error": estimate.error}
    return {key: float(value) for key, value in numbers.items() if isinstance(value, float)}


def _tolerance(key: str, siblings: Mapping[str, Any]) -> Tolerance:
    error = siblings.get("error")
    if key == "value" and isinstance(error, float) and error > 0:
        return Tolerance(abs=SHARE_OF_ERROR * error)
    return next((size for name, size in BY_NAME.items() if fnmatchcase(key, name)), DEFAULT)


def _walk(node: Any, path: str, tolerance: Tolerance) -> Iterator[tuple[str, Measurement]]:
    if isinstance(node, dict):
        # Its keys are the user's names, not ours, if it is a mapping of records.
        named = all(isinstance(value, dict) for value in node.values())
        for key, value in node.items():
            if named or key not in NOT_RECORDED:
                yield from _walk(value, f"{path}/{key}", _tolerance(key, node))
    elif isinstance(node, list):
        if len(node) <= LONGEST_LIST or isinstance(node[0], dict):
            for index, value in enumerate(node):
                name = value.get("name", index) if isinstance(value, dict) else index
                yield from _walk(value, f"{path}/{name}", tolerance)
    elif isinstance(node, bool | None):
        yield path[1:], Measurement(node, tolerance)
    elif isinstance(node, int):
        yield path[1:], Measurement(float(node), Tolerance())
    elif isinstance(node, float):
        yield path[1:], Measurement(float(f"{node:.{DIGITS}g}"), tolerance)
    elif path in ("/method", "/poi"):
        yield path[1:], Measurement(node, tolerance)


def quantities(result: Result) -> dict[str, Measurement]:
    """The recorded numbers by their path in the result's JSON, such as `parameters/mu/value`."""
    return dict(_walk(to_plain(result), "", DEFAULT))
