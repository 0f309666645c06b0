"""The p-values of a hypothesis."""

import math

from infer.output.table import Cell, Table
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
    p_value = probability(result.p_value, result.log10_p_value)
    if len(result.hypothesis) > 1:
        cells["Degrees of freedom"] = result.ndof
    if result.cls is None:
        cells |= {"p-value": p_value, "Z": result.z}
    else:
        cells |= {"CLs": result.cls, "CLs+b": p_value, "CLb": result.clb}
    title = f"Test ({result.method.title()})"
    found = [Table(title, list(cells), [list(cells.values())], BLIND_NOTE if result.blind else "")]
    if result.cls_expected is not None:
        found.append(Table("Expected CLs without signal", BAND_COLUMNS, [result.cls_expected]))
    return found
