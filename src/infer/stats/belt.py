"""A confidence belt, as results carry it and plots draw it."""

from infer.stats.result import Record


class Belt(Record, frozen=True, kw_only=True):
    """For each true value in `values`, the observable is accepted from `low` to `high`."""

    parameter: str
    observable: str
    values: list[float]
    low: list[float]
    high: list[float]
    observed: float | list[float]
    """One for each true value if the observable depends on it, as a test statistic does."""
    discrete: bool = False
    """Whether the observable is a count."""
