"""The shortest and the central credible interval."""

from infer.output.table import Cell, Measured, Table
from infer.output.views.posterior import note, percent
from infer.stats.bayes.posterior import BayesIntervalResult

RESULT = BayesIntervalResult


def tables(result: BayesIntervalResult) -> list[Table]:
    errors = result.errors
    mode, median = Measured(result.mode, errors.mode), Measured(result.median, errors.median)
    rows: list[tuple[Cell, ...]] = [
        (
            result.poi,
            "Mode, shortest",
            mode,
            *map(Measured, result.shortest, errors.shortest, strict=True),
        ),
        (
            result.poi,
            "Median, central",
            median,
            *map(Measured, result.central, errors.central, strict=True),
        ),
    ]
    columns = ("POI", "Kind", "Estimate", "Lower", "Upper")
    return [Table(f"Credible interval at {percent(result.cl)}", columns, rows, note(result))]
