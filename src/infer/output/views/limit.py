"""An upper limit and its expected band."""

from infer.output.table import Cell, Table
from infer.stats.limit import LimitResult

RESULT = LimitResult
METHOD_NAMES = {"cls": "CLs", "clsb": "CLs+b", "bayes": "Bayesian"}
BAND_COLUMNS = ("−2σ", "−1σ", "Expected", "+1σ", "+2σ")


def tables(result: LimitResult) -> list[Table]:
    title = f"Upper limit at {100 * result.cl:g}% CL ({METHOD_NAMES[result.method]})"
    on_data: dict[str, Cell] = {"Observed": "blind" if result.blind else result.observed}
    if result.blind and result.predicted != result.expected[2]:
        on_data["Predicted"] = result.predicted
    row = (result.poi, *on_data.values(), *result.expected)
    note = "A dash means that no limit exists." if None in row else ""
    return [Table(title, ("POI", *on_data, *BAND_COLUMNS), [row], note)]
