"""A report's headline numbers. Its page and its folder have the tables of all its parts."""

from infer.output.style import PlotStyle
from infer.output.table import Cell, Measured, Number, Table
from infer.output.views.gof import p_value_cell
from infer.stats.diagnostics.report import ReportResult

RESULT = ReportResult


def headlines(result: ReportResult) -> list[tuple[str, Cell]]:
    rows: list[tuple[str, Cell]] = []
    blind = ", predicted" if result.blinded else ""
    if (poi := result.fit.poi) is not None:
        fitted = result.fit.parameters[poi]
        state = ", at its bound" * fitted.at_bound + ", fixed" * fitted.fixed
        rows.append((f"{poi}{blind}{state}", Measured(fitted.value, fitted.minos or fitted.error)))
    if (impacts := result.impacts) and not impacts.at_bound:
        rows.append(("Statistical error, HESSE", Number(impacts.stat_error, "#.3g")))
        rows.append(("Systematic error, HESSE", Number(impacts.syst_error, "#.3g")))
    if limit := result.limit:
        level = f"limit at {100 * limit.cl:g}% CL"
        ends = {"Observed": limit.observed} if not limit.blind else {}
        for name, end in (ends | {"Expected": limit.expected[2]}).items():
            rows.append((f"{name} {level}", "none" if end is None else end))
    if found := result.significance:
        bounded = "p0" in found.upper_bounds, "p0_expected" in found.upper_bounds
        if not found.blind:
            rows.append(("Observed significance", Number(found.z, ".2f", "> " * bounded[0])))
        rows.append(("Expected significance", Number(found.z_expected, ".2f", "> " * bounded[1])))
    if gof := result.gof:
        rows.append(("Goodness of fit, p" + ", unblinded part" * gof.blind, p_value_cell(gof)))
    if pulls := result.pulls:
        rows.append(("Strong pulls", sum(own.pulled for own in pulls.pulls.values())))
        rows.append(("Strong constraints", sum(own.constrained for own in pulls.pulls.values())))
    return rows


def tables(result: ReportResult) -> list[Table]:
    return [Table("Summary", ("Quantity", "Value"), headlines(result))]


def _page(result: ReportResult, style: PlotStyle) -> str:
    from infer.output.report_page import page

    return page(result, style)


DOCUMENTS = {".html": _page}
