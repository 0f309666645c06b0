"""The goodness of fit, each channel's share of it, and the POI by channel."""

from infer.output.table import Cell, Measured, Number, Table
from infer.stats.diagnostics.compatibility import Compatibility, Estimate
from infer.stats.diagnostics.gof import GofResult

RESULT = GofResult
SCREEN_ROWS = 45


def p_value_cell(result: GofResult) -> Cell:
    if result.toys is None or result.p_value is None:
        return Number(result.p_value, "#.3g")
    if result.toys.is_upper_bound:
        return Number(result.p_value, ".2g", prefix="< ")
    return Measured(result.p_value, result.toys.error)


def estimate_cell(found: Compatibility, own: Estimate) -> Measured:
    return Measured(own.value, own.shifts if found.errors == "profile" else own.shifts[1])


def _tests(result: GofResult) -> Table:
    def row(name: str, statistic: float, ndof: int, p_value: float | None) -> list[Cell]:
        return [name, Number(statistic, ".2f"), ndof, Number(p_value, "#.3g")]

    rows = [
        row("Saturated model", result.statistic, result.ndof, result.p_asymptotic),
        row("Pearson's χ²", result.pearson.statistic, result.ndof, result.pearson.p_value),
    ]
    if result.toys:
        name = f"Saturated model, {result.toys.summary.total} toys"
        rows.insert(0, [name, Number(result.statistic, ".2f"), None, p_value_cell(result)])
    if found := result.compatibility:
        rows.append(row(f"One {result.poi} for all", found.statistic, found.ndof, found.p_value))
    columns = ["Test", "Statistic", "Degrees of freedom", "p-value"]
    untested = result.poi and not found and result.provenance.options.get("split")
    note = f"{result.poi} is not fitted by channel, which takes two channels that measure it."
    return Table("Goodness of fit" + ", blind" * result.blind, columns, rows, note * bool(untested))


def _shares(result: GofResult) -> Table:
    parts = [*result.channels.items(), ("Constraints", result.constraints)]
    rows: list[list[Cell]] = [
        [name, part.terms, Number(part.statistic, ".2f"), Number(part.pearson, ".2f")]
        for name, part in parts
    ]
    rows[-1][1] = None
    totals = (Number(value, ".2f") for value in (result.statistic, result.pearson.statistic))
    rows.append(["Total", sum(part.terms for part in result.channels.values()), *totals])
    columns = ["Channel", "Bins", "Saturated model", "Pearson's χ²"]
    return Table("Shares", columns, rows, footer_rows=2, screen_rows=SCREEN_ROWS)


def _estimates(poi: str, found: Compatibility) -> Table:
    estimates = [*found.separate.items(), ("Combined", found.combined)]
    return Table(
        "POI by channel",
        ["Channels", poi],
        [[name, estimate_cell(found, own)] for name, own in estimates],
        f"One fit of all channels, with {'profile' if found.errors == 'profile' else 'HESSE'} "
        "errors. Channels not listed keep the combined value.",
        footer_rows=1,
        screen_rows=SCREEN_ROWS,
    )


def tables(result: GofResult) -> list[Table]:
    found = [_tests(result), _shares(result)]
    if result.compatibility:
        found.append(_estimates(str(result.poi), result.compatibility))
    return found
