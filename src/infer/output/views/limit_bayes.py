"""A Bayesian upper limit and its expected band."""

from infer.output.table import Measured, Table
from infer.output.views.limit import BAND_COLUMNS
from infer.output.views.posterior import note, percent
from infer.stats.bayes.posterior import BayesLimitResult

RESULT = BayesLimitResult


def tables(result: BayesLimitResult) -> list[Table]:
    band = zip(result.expected, result.expected_errors, strict=True)
    row = (
        result.poi,
        Measured(result.upper_limit, result.errors.upper_limit),
        *(None if value is None else Measured(value, error) for value, error in band),
    )
    columns = ("POI", "Predicted" if result.blind else "Observed", *BAND_COLUMNS)
    return [Table(f"Bayesian upper limit at {percent(result.cl)}", columns, [row], note(result))]
