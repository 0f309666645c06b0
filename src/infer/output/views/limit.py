"""An upper limit and its expected band."""

from infer.output.table import Cell, Table
from infer.output.views._toys import estimate, sentences, toy_note
from infer.stats.limit import LimitResult

RESULT = LimitResult
METHOD_NAMES = {"cls": "CLs", "clsb": "CLs+b", "bayes": "Bayesian"}
BAND_COLUMNS = ("−2σ", "−1σ", "Expected", "+1σ", "+2σ")


def tables(result: LimitResult) -> list[Table]:
    title = f"Upper limit at {100 * result.cl:g}% CL ({METHOD_NAMES[result.method]})"
    observed = estimate(result.observed, result.observed_error)
    on_data: dict[str, Cell] = {"Observed": "blind" if result.blind else observed}
    if result.blind and result.predicted != result.expected[2]:
        on_data["Predicted"] = estimate(result.predicted, result.observed_error)
    band = map(estimate, result.expected, result.expected_errors or [None] * 5, strict=True)
    row = (result.poi, *on_data.values(), *band)
    note = sentences(toy_note(result.toys), "A dash means that no limit exists." * (None in row))
    return [Table(title, ("POI", *on_data, *BAND_COLUMNS), [row], note)]
