"""A fit's parameters, largest correlations and status."""

import numpy as np

from infer.output.table import Cell, Measured, Number, Table
from infer.stats.fit import FitResult, FittedParameter

RESULT = FitResult
SHOWN_CORRELATIONS = 10
SCREEN_PARAMETERS = 300


def _remarks(name: str, parameter: FittedParameter, poi: str | None) -> str:
    remarks = {
        "POI": name == poi,
        "fixed": parameter.fixed,
        "at a bound": parameter.at_bound,
        "no effect": parameter.without_effect,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _parameters(result: FitResult) -> Table:
    rows = [
        (
            name,
            Measured(parameter.value, parameter.error),
            Measured(parameter.value, parameter.minos) if parameter.minos else "",
            _remarks(name, parameter, result.poi),
        )
        for name, parameter in result.parameters.items()
    ]
    title = "Parameters, blind" if result.blind else "Parameters"
    return Table(title, ("Parameter", "Value", "MINOS", "Remarks"), rows, "", 0, SCREEN_PARAMETERS)


def _correlations(result: FitResult) -> Table:
    names = result.correlation.names
    first, second = np.triu_indices(len(names), k=1)
    values = np.reshape(result.correlation.matrix, (len(names), len(names)))[first, second]
    largest = np.argsort(-np.abs(values), kind="stable")[:SHOWN_CORRELATIONS]
    rows = [
        (names[first[i]], names[second[i]], Number(float(values[i]), "+.2f"))
        for i in largest
        if abs(values[i]) >= 0.005
    ]
    columns = ("Parameter", "With", "Correlation")
    return Table("Largest correlations", columns, rows, "" if rows else "None.")


def _status(result: FitResult) -> Table:
    free = sum(not parameter.fixed for parameter in result.parameters.values())
    status: dict[str, Cell] = {
        "Converged": result.converged,
        "Minimiser": result.minimizer,
        "−2 ln L": Number(result.twice_nll, ".3f"),
        "EDM": Number(result.edm, ".1e"),
        "Free parameters": free,
    }
    return Table("Status", list(status), [list(status.values())])


def tables(result: FitResult) -> list[Table]:
    return [_parameters(result), _correlations(result), _status(result)]
