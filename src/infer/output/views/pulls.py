"""Pulls and constraints, free factors, and correlations."""

import numpy as np
from numpy.typing import NDArray

from infer.output.table import Cell, Measured, Number, Table
from infer.stats.diagnostics.pulls import Pull, PullsResult
from infer.workspace.faults import counted

RESULT = PullsResult
SCREEN_ROWS = 25
MOST_PAIRS = 1000


def by_interest(result: PullsResult) -> list[tuple[str, Pull]]:
    """The flagged parameters first, and otherwise those that the fit changed most."""

    def interest(item: tuple[str, Pull]) -> tuple[bool, float]:
        own = item[1]
        return own.pulled or own.constrained, max(abs(own.pull), 2 - 2 * (own.constraint or 1))

    return sorted(result.pulls.items(), key=interest, reverse=True)


def correlations_among(result: PullsResult, names: list[str]) -> NDArray[np.float64]:
    place = {name: index for index, name in enumerate(result.correlation.names)}
    rows = np.array([place[name] for name in names], dtype=int)
    matrix = np.array(result.correlation.matrix).reshape(len(place), len(place))
    return np.asarray(matrix[np.ix_(rows, rows)])


def _remarks(own: Pull) -> str:
    remarks = {"pulled": own.pulled, "constrained": own.constrained, "at a bound": own.at_bound}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _pulls(result: PullsResult) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            Number(own.pull, "+.2f"),
            Number(own.constraint, ".2f"),
            Measured(own.value, own.error),
            _remarks(own),
        ]
        for name, own in by_interest(result)
    ]
    pulled = sum(own.pulled for own in result.pulls.values())
    constrained = sum(own.constrained for own in result.pulls.values())
    return Table(
        "Pulls" + ", blind" * result.blind,
        ["Parameter", "Pull", "Constraint", "Value", "Remarks"],
        rows,
        f"In units of the pre-fit width. Of {counted(len(rows), 'parameter')}, {pulled} pulled "
        f"beyond {result.strong_pull:g} and {constrained} constrained below "
        f"{result.strong_constraint:g}.",
        screen_rows=SCREEN_ROWS,
    )


def _factors(result: PullsResult) -> Table:
    rows = [
        (name, Measured(own.value, own.error), "at a bound" * own.at_bound)
        for name, own in result.factors.items()
    ]
    columns = ["Parameter", "Value", "Remarks"]
    return Table("Free factors", columns, rows, "" if rows else "None.", screen_rows=SCREEN_ROWS)


def _pairs(result: PullsResult) -> Table:
    names = result.correlated
    first, second = np.triu_indices(len(names), k=1)
    values = correlations_among(result, names)[first, second]
    rows: list[list[Cell]] = [
        [names[first[i]], names[second[i]], Number(float(values[i]), "+.2f")]
        for i in np.argsort(-np.abs(values), kind="stable")[:MOST_PAIRS]
        if abs(values[i]) >= result.threshold
    ]
    note = {0: "None.", MOST_PAIRS: f"The largest {MOST_PAIRS}. The JSON has the matrix."}
    return Table(
        f"Correlations beyond {result.threshold:g}",
        ["Parameter", "With", "Correlation"],
        rows,
        note.get(len(rows), ""),
        screen_rows=10,
    )


def tables(result: PullsResult) -> list[Table]:
    return [_pulls(result), _factors(result), _pairs(result)]
