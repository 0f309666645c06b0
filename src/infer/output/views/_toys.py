"""What the tables of toy results share."""

from infer.output.table import Cell, Measured, Number
from infer.stats.toys.options import ToySummary


def estimate(value: float | None, error: float | None, *, bound: str = "") -> Cell:
    """A number with its Monte Carlo error, or as a `bound` of "< " or "> "."""
    if bound:
        return Number(value, ".3g", bound)
    if value is None or not error:
        return value
    # An error far below any digit that is shown would only add digits.
    return Measured(value, error) if error > 1e-5 * abs(value) else value


def toy_note(toys: ToySummary | None) -> str:
    if toys is None:
        return ""
    kind = "hybrid" if toys.hybrid else "frequentist"
    failed = f", of which {toys.failed:,} failed" if toys.failed else ""
    return (
        f"From {toys.per_hypothesis:,} {kind} toys for each hypothesis ({toys.total:,} in "
        f"all{failed}). Errors are those of the Monte Carlo."
    )


def sentences(*notes: str) -> str:
    return " ".join(note for note in notes if note)
