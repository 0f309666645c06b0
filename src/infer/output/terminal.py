"""Tables and progress bars on a terminal."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from infer.output.table import Table, display, one_line
from infer.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

UNLIMITED_WIDTH = 10_000
SECONDS_BEFORE_A_BAR = 0.5


def print_tables(tables: Iterable[Table]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    # Captured, since rich would turn a closed pipe into the exit status of a failed fit.
    console.begin_capture()
    for number, table in enumerate(tables):
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
        for index, name in enumerate(table.columns):
            numeric = table.is_numeric(index)
            header = Text(one_line(name))
            grid.add_column(header, justify="right" if numeric else "left", overflow="fold")
        first_footer = len(table.rows) - table.footer_rows
        body = table.rows[:first_footer][: table.screen_rows]
        for row in body:
            grid.add_row(*(Text(display(cell)) for cell in row))
        for row in table.rows[first_footer:]:
            grid.add_row(*(Text(display(cell)) for cell in row), style="bold")
        if number:
            console.print()
        console.print(Text(one_line(table.title), style="bold"))
        if table.rows:
            console.print(grid)
        if hidden := first_footer - len(body):
            console.print(Text(f"{hidden} more rows: -o FILE saves them all.", style="dim"))
        if table.note:
            console.print(Text(one_line(table.note)))
    print("\n".join(line.rstrip() for line in console.end_capture().splitlines()), flush=True)


class ProgressBars:
    """A listener for `infer.progress` that draws on standard error once a task proves long."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._bars: Progress | None = None
        self._open_tasks = 0

    def _started_bars(self) -> "Progress":
        if self._bars is None:
            from rich import progress
            from rich.console import Console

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
        next_drawing = time.monotonic() + SECONDS_BEFORE_A_BAR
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
            next_drawing = time.monotonic() + 0.1

        self._open_tasks += 1
        try:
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
