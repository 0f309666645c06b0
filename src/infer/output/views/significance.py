"""The observed and expected significance."""

from infer.output.table import Cell, Number, Table
from infer.output.views._toys import estimate, toy_note
from infer.output.views.test import probability
from infer.stats.significance import SignificanceResult

RESULT = SignificanceResult


def tables(result: SignificanceResult) -> list[Table]:
    observed: tuple[Cell, Cell] = Number(result.z, ".2f"), probability(result.p0, result.log10_p0)
    # An expected p0 of zero is an underflow.
    expected: tuple[Cell, Cell] = Number(result.z_expected, ".2f"), result.p0_expected or None
    if result.toys:
        observed, expected = _from_toys(result, ""), _from_toys(result, "_expected")
    rows = [
        ("Predicted data (blind)" if result.blind else "Observed", *observed),
        (f"Expected for {result.poi} = 1", *expected),
    ]
    return [Table("Significance", ("Data", "Z", "p0"), rows, toy_note(result.toys))]


def _from_toys(result: SignificanceResult, suffix: str) -> tuple[Cell, Cell]:
    is_bound = f"p0{suffix}" in result.upper_bounds
    z, p0 = (
        estimate(getattr(result, name), result.errors.get(name), bound=sign * is_bound)
        for name, sign in ((f"z{suffix}", "> "), (f"p0{suffix}", "< "))
    )
    return z, p0
