"""The observed and expected significance."""

from infer.output.table import Number, Table
from infer.output.views.test import probability
from infer.stats.significance import SignificanceResult

RESULT = SignificanceResult


def tables(result: SignificanceResult) -> list[Table]:
    rows = [
        (
            "Predicted data (blind)" if result.blind else "Observed",
            Number(result.z, ".2f"),
            probability(result.p0, result.log10_p0),
        ),
        (
            f"Expected for {result.poi} = 1",
            Number(result.z_expected, ".2f"),
            # Zero is an underflow.
            result.p0_expected or None,
        ),
    ]
    return [Table("Significance", ("Data", "Z", "p0"), rows)]
