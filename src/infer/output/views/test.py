"""The p-values of a hypothesis."""

import math

from infer.output.table import Cell, Table
from infer.output.views._toys import estimate, sentences, toy_note
from infer.output.views.limit import BAND_COLUMNS
from infer.stats.hypotest import HypotestResult

RESULT = HypotestResult
BLIND_NOTE = "Blind: these are the results for predicted data."


def probability(value: float, log10: float | None) -> Cell:
    """A p-value, written out as text if it is too small for a float."""
    if value > 1e-300 or log10 is None:
        return value
    power = math.floor(log10)
    return f"{math.floor(100 * 10 ** (log10 - power)) / 100:.2f}e{power}"


def hypothesis(result: HypotestResult) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in result.hypothesis.items())


def tables(result: HypotestResult) -> list[Table]:
    cells: dict[str, Cell] = {
        "Hypothesis": hypothesis(result),
        result.test_statistic: result.statistic,
    }

    def cell(name: str) -> Cell:
        bound = "< " * (name in result.upper_bounds)
        return estimate(getattr(result, name), result.errors.get(name), bound=bound)

    p_value = cell("p_value") if result.toys else probability(result.p_value, result.log10_p_value)
    if len(result.hypothesis) > 1:
        cells["Degrees of freedom"] = result.ndof
    if result.cls is None:
        z = estimate(result.z, result.errors.get("z"), bound="> " * bool(result.upper_bounds))
        cells |= {"p-value": p_value, "Z": z}
    else:
        cells |= {"CLs": cell("cls"), "CLs+b": p_value, "CLb": cell("clb")}
    title = f"Test ({'toys' if result.toys else result.method.title()})"
    note = sentences(BLIND_NOTE * result.blind, toy_note(result.toys))
    found = [Table(title, list(cells), [list(cells.values())], note)]
    if result.cls_expected is not None:
        errors = result.cls_expected_errors or [0.0] * 5
        band = [
            estimate(value, errors[i], bound="< " * (f"cls_expected[{i}]" in result.upper_bounds))
            for i, value in enumerate(result.cls_expected)
        ]
        found.append(Table("Expected CLs without signal", BAND_COLUMNS, [band]))
    return found
