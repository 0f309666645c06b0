"""The table of differences between two workspaces."""

from typing import Any

from infer.output.table import Table
from infer.stats.diff import DiffResult
from infer.workspace.faults import counted, some

RESULT = DiffResult
SCREEN_ROWS = 200


def _cell(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return f"[{some(value, 4)}]"
    return None if value is None else str(value)


def tables(result: DiffResult) -> list[Table]:
    rows = [
        [item.place, f"{item.change} {item.detail}".strip(), _cell(item.first), _cell(item.second)]
        for item in result.differences
    ]
    summary = counted(len(rows), "difference") if rows else "No differences"
    return [
        Table(
            "Differences",
            ["Place", "Change", "First", "Second"],
            rows,
            note=f"{summary} between {' and '.join(result.sources)}.",
            screen_rows=SCREEN_ROWS,
        )
    ]
