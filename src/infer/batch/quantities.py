"""Which numbers of a result a baseline records, and how far each may move."""

import math
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from infer.batch.config import Tolerance
from infer.output.serial import to_plain
from infer.stats.batch_results import Quantity
from infer.stats.result import Result

HEADLINE_KEYS = (
    *("observed", "cls", "p_value", "z", "z_expected", "lower", "upper", "stat_error"),
    *("z_binomial", "z_profile", "z_asimov", "p_global", "z_global"),
)

NOT_RECORDED = frozenset(
    {
        # How the result was reached.
        *("kind", "format_version", "warnings", "provenance", "minimizer", "edm", "toys"),
        # What only plots need.
        *("correlation", "curve", "belt", "distributions", "values", "errors", "twice_delta_nll"),
        *("contours", "excluded_areas", "outline", "look", "labels", "top", "per_bin"),
        # What repeats another quantity, or is a best fit that has no error to judge it by.
        *("log10_p0", "log10_p_value", "pieces", "level", "linear", "refitted", "nominal", "width"),
        *("estimate", "best_fit", "postfit_poi"),
    }
)
RECORDED_TEXTS = ("poi", "method", "calculator", "methods/*/method", "methods/*/calculator")
LONGEST_LIST = 5
"""A band or a pair of errors is recorded. A longer list of numbers is a curve or a
histogram, except for the coverage at each true value."""
DIGITS = 10

DEFAULT = Tolerance(rel=1e-3)
TAIL = Tolerance(rel=5e-3)
TAIL_PER_LOGARITHM = 2e-3
"""A tail probability magnifies a change of its statistic, the more the smaller it is."""
BY_NAME = {
    # Differences of the log-likelihood matter, whatever its size.
    "*twice_nll": Tolerance(abs=2e-3),
    **dict.fromkeys(("statistic", "q0", "pearson"), Tolerance(rel=1e-3, abs=2e-3)),
    "z": Tolerance(abs=2e-3),
    "z_*": Tolerance(abs=2e-3),
    "pull": Tolerance(abs=1e-2),
    **dict.fromkeys(("p0*", "p_*", "cl[sb]*"), TAIL),
    "*error*": Tolerance(rel=5e-3),
    "constraint": Tolerance(rel=5e-3),
}
# A quantity that can be zero is judged against an error or a width, since `rel` cannot serve.
VALUE_PER_ERROR = 0.01
SHIFT_PER_ERROR = 0.005
IMPACT_PER_ERROR = 0.002
END_PER_WIDTH = 0.001


class Measurement(NamedTuple):
    value: Quantity
    tolerance: Tolerance


def headline(result: Result) -> dict[str, float | None]:
    """The few numbers that stand for a result in a batch's summary."""
    if parts := getattr(result, "parts", None):
        chosen = (parts[name] for name in ("fit", "limit") if name in parts)
        return {key: value for part in chosen for key, value in headline(part).items()}
    numbers = {key: getattr(result, key) for key in HEADLINE_KEYS if hasattr(result, key)}
    if band := getattr(result, "expected", None):
        numbers["expected"] = band[2] if isinstance(band, list | tuple) and len(band) == 5 else band
    if result.kind == "fit" and (poi := getattr(result, "poi", None)):
        estimate = getattr(result, "parameters", {})[poi]
        numbers |= {poi: estimate.value, "error": estimate.error}
    return {key: float(value) for key, value in numbers.items() if isinstance(value, float)}


def _tolerance(path: str, siblings: Mapping[str, Any], result: Mapping[str, Any]) -> Tolerance:
    key = path.rpartition("/")[2]
    error, low, high = (siblings.get(name) for name in ("error", "lower", "upper"))
    is_impact = key.startswith(("prefit_", "postfit_")) or path.startswith(("groups/", "syst_"))
    if result["kind"] == "impacts" and is_impact and result["error"]:
        return Tolerance(abs=IMPACT_PER_ERROR * result["error"])
    if key in ("value", "minos") and isinstance(error, float) and error > 0:
        return Tolerance(abs=(VALUE_PER_ERROR if key == "value" else SHIFT_PER_ERROR) * error)
    if key in ("lower", "upper") and isinstance(low, float) and isinstance(high, float):
        return Tolerance(abs=END_PER_WIDTH * (high - low))
    return next((size for name, size in BY_NAME.items() if fnmatchcase(key, name)), DEFAULT)


def _is_recorded(key: str, value: Any) -> bool:
    # Most flags are off and most optional parts absent. One that appears still shows, as new.
    return key in HEADLINE_KEYS or not (key in NOT_RECORDED or value is None or value is False)


def _is_recorded_text(path: str) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in RECORDED_TEXTS)


def quantities(result: Result) -> dict[str, Measurement]:
    """The recorded numbers by their path in the result's JSON, such as `parameters/mu/value`."""
    if parts := getattr(result, "parts", None):
        return {
            f"{name}/{path}": found
            for name, part in parts.items()
            for path, found in quantities(part).items()
        }
    whole = to_plain(result)

    def walk(node: Any, path: str, tolerance: Tolerance) -> Iterator[tuple[str, Measurement]]:
        if isinstance(node, dict):
            # The keys of a mapping of records are the user's names, which may be any word.
            named = all(isinstance(value, dict) for value in node.values())
            for key, value in node.items():
                if named or _is_recorded(key, value):
                    inner = f"{path}/{key}" if path else key
                    yield from walk(value, inner, _tolerance(inner, node, whole))
        elif isinstance(node, list):
            if len(node) <= LONGEST_LIST or isinstance(node[0], dict) or path.endswith("/coverage"):
                for index, value in enumerate(node):
                    yield from walk(value, f"{path}/{index}", tolerance)
        elif isinstance(node, bool | None) or _is_recorded_text(path):
            yield path, Measurement(node, tolerance)
        elif isinstance(node, int):
            yield path, Measurement(float(node), Tolerance())
        elif isinstance(node, float):
            if tolerance is TAIL and node > 0:
                tolerance = Tolerance(rel=max(TAIL.rel, -TAIL_PER_LOGARITHM * math.log(node)))
            yield path, Measurement(float(f"{node:.{DIGITS}g}"), tolerance)

    return dict(walk(whole, "", DEFAULT))
