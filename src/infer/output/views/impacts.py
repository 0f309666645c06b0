"""The ranking, and the breakdown of the POI's error."""

import math

from infer.output.table import Cell, Measured, Number, Table
from infer.stats.diagnostics.impacts import Impact, ImpactsResult

RESULT = ImpactsResult


def number_format(result: ImpactsResult) -> str:
    """Decimals that resolve a thousandth of the POI's error, whatever its scale."""
    scale = result.error or abs(result.value) or 1.0
    return f".{max(2 - math.floor(math.log10(scale)), 0)}f" if 1e-4 < scale < 1e6 else ".2e"


def _remarks(result: ImpactsResult, impact: Impact) -> str:
    remarks = {
        "stops at a bound": impact.clipped,
        "not refitted": result.method == "refit" and not impact.refitted,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _ranking(result: ImpactsResult) -> Table:
    signed = "+" + number_format(result)
    unbounded = ["Up, without the bound"] * result.at_bound
    shifts = [*unbounded, "Post-fit up", "Post-fit down", "Pre-fit up", "Pre-fit down"]
    rows: list[list[Cell]] = []
    for name, own in result.impacts.items():
        moves = [own.linear] * result.at_bound
        moves += [own.postfit_up, own.postfit_down, own.prefit_up, own.prefit_down]
        cells = (Number(move, signed) for move in moves)
        rows.append([name, Measured(own.value, own.error), *cells, _remarks(result, own)])
    bound = f" No shift crosses the bound that {result.poi} is at, but for the column without it, "
    bound += "which is from the covariance and sets the order."
    source = "in a refit" if result.method == "refit" else "by the covariance"
    return Table(
        f"Impacts on {result.poi}" + ", blind" * result.blind,
        ["Parameter", "Value", *shifts, "Remarks"],
        rows,
        f"The shift of {result.poi} {source}, with one parameter held at its best fit plus or "
        f"minus its error.{bound * result.at_bound}"
        if rows
        else "There is no other free parameter.",
        screen_rows=result.top,
    )


def shares(result: ImpactsResult) -> list[tuple[str, int | None, float | None]]:
    """Each group's name, size and error, and then the three totals."""
    return [
        *((name, len(group.parameters), group.error) for name, group in result.groups.items()),
        ("Total systematic", None, result.syst_error),
        ("Statistical", None, result.stat_error),
        ("Total", None, result.error),
    ]


def _breakdown(result: ImpactsResult) -> Table:
    digits = number_format(result)
    return Table(
        f"Breakdown of the error on {result.poi} = {result.value:{digits}}",
        ["Source", "Parameters", "Error"],
        [[name, size, Number(error, digits)] for name, size, error in shares(result)],
        "What holding each group takes from the HESSE error, in quadrature. The groups are "
        "correlated and need not add up. Free factors are part of the statistical error.",
        footer_rows=3,
    )


def tables(result: ImpactsResult) -> list[Table]:
    return [_ranking(result), _breakdown(result)]
