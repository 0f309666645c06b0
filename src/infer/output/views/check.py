"""The tables of a check: an overview, and the worst cases of each finding."""

from infer.output.table import Cell, Table
from infer.stats.check import CheckResult, Finding

RESULT = CheckResult
SCREEN_ROWS = 5


def tables(result: CheckResult) -> list[Table]:
    rows: list[list[Cell]] = [
        [f.title, f.code, len(f.cases), sum(case.count for case in f.cases)]
        for f in result.findings
    ]
    verdict = "can be used" if result.warnings else "can be used, and nothing in it is suspicious"
    overview = Table(
        "Findings", ["Finding", "Code", "Names", "Places"], rows, note=f"{result.source} {verdict}."
    )
    return [overview, *map(_cases, result.findings)]


def _cases(finding: Finding) -> Table:
    columns: dict[str, list[Cell]] = {"Name": [case.subject for case in finding.cases]}
    if any(case.place for case in finding.cases):
        columns["Places"] = [case.count for case in finding.cases]
        columns["Worst place"] = [case.place or None for case in finding.cases]
    if finding.size_label:
        columns[finding.size_label] = [case.size for case in finding.cases]
    rows = list(zip(*columns.values(), strict=True))
    return Table(finding.title, list(columns), rows, screen_rows=SCREEN_ROWS)
