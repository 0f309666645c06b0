"""Tables and progress bars on a terminal."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

lazy from rich import box, progress
lazy from rich.console import Console
lazy from rich.table import Table as RichTable
lazy from rich.text import Text

from infer.output.table import Cell, Table, display, one_line
from infer.progress import Advance

UNLIMITED_WIDTH = 10_000
COLUMN_GAP = 3
LEAST_COLUMNS_TO_SPLIT = 4
SECONDS_BEFORE_A_BAR = 0.5


def column_blocks(widths: Sequence[int], keys: int, room: int) -> list[list[int]]:
    """Columns in blocks that fit `room`, each led by the first `keys`, which name the rows."""
    lead = sum(width + COLUMN_GAP for width in widths[:keys])
    if len(widths) - keys < LEAST_COLUMNS_TO_SPLIT:
        return [list(range(len(widths)))]
    blocks, used = [list(range(keys))], lead
    for index in range(keys, len(widths)):
        if used + widths[index] + COLUMN_GAP > room + 1 and len(blocks[-1]) > keys:
            blocks.append(list(range(keys)))
            used = lead
        blocks[-1].append(index)
        used += widths[index] + COLUMN_GAP
    return blocks


def _grids(table: Table, body: Sequence[Sequence[Cell]], room: int) -> Iterator[RichTable]:
    """Folding would tear numbers apart, so a table that is too wide comes in blocks of columns."""
    footer = table.rows[len(table.rows) - table.footer_rows :]
    header, *rows = ([Text(display(c)) for c in row] for row in (table.columns, *body, *footer))
    widths = [max(text.cell_len for text in column) for column in zip(header, *rows, strict=True)]
    numeric = [table.is_numeric(index) for index in range(len(widths))]
    keys = 2 if numeric[:2] == [False, False] else 1
    if sum(widths) + COLUMN_GAP * len(widths) > room + 1:
        widths[:keys] = [min(width, room // (2 * keys)) for width in widths[:keys]]
    blocks = column_blocks(widths, keys, room)
    for block in blocks:
        if block is not blocks[0] and not any(row[i].plain for row in rows for i in block[keys:]):
            continue
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
        for index in block:
            grid.add_column(
                header[index],
                justify="right" if numeric[index] else "left",
                overflow="fold",
                max_width=widths[index] if len(blocks) > 1 else None,
            )
        for number, row in enumerate(rows):
            grid.add_row(*(row[i] for i in block), style="bold" if number >= len(body) else None)
        yield grid


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    # Captured, since rich would turn a closed pipe into the exit status of a failed fit.
    console.begin_capture()
    for number, table in enumerate(tables):
        first_footer = len(table.rows) - table.footer_rows
        body = table.rows[:first_footer][: table.screen_rows]
        if number:
            console.print()
        console.print(Text(one_line(table.title), style="bold"))
        for block, grid in enumerate(_grids(table, body, console.width) if table.rows else ()):
            console.print(*[""] * bool(block), grid)
        if hidden := first_footer - len(body):
            console.print(Text(f"{hidden} more rows: -o FILE saves them all.", style="dim"))
        if table.note:
            console.print(Text(one_line(table.note)))
    print("\n".join(line.rstrip() for line in console.end_capture().splitlines()), flush=True)


class ProgressBars:
    """A listener for `infer.progress` that draws on standard error once a task proves long."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._bars: progress.Progress | None = None
        self._open_tasks = 0
        self._began = time.monotonic()

    def _started_bars(self) -> progress.Progress:
        if self._bars is None:
            # No refreshing thread: worker processes may be forked while a bar is shown.
            self._bars = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        return self._bars

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Advance]:
        # For the outermost task, the wait so far counts too, such as for reading a large workspace.
        waiting_since = time.monotonic() if self._open_tasks else self._began
        next_drawing = waiting_since + SECONDS_BEFORE_A_BAR
        done = 0
        bar = None

        def advance(steps: int) -> None:
            nonlocal next_drawing, done, bar
            done += steps
            if time.monotonic() < next_drawing or os.getpid() != self._process:
                return
            bars = self._started_bars()
            if bar is None:
                bar = bars.add_task(one_line(description), total=total, completed=done)
            bars.update(bar, completed=done, refresh=True)
            if steps:
                next_drawing = time.monotonic() + 0.1

        self._open_tasks += 1
        try:
            advance(0)
            yield advance
        finally:
            self._open_tasks -= 1
            if self._bars is not None and os.getpid() == self._process:
                if bar is not None:
                    self._bars.remove_task(bar)
                # Whatever an interruption left on the screen goes with the outermost task.
                if not self._open_tasks or not self._bars.tasks:
                    self._bars.stop()
                    self._bars = None
