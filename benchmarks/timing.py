"""Time a command as a whole process on one thread."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from places import DRIVERS

# Only runs shorter than this are repeated: longer ones cost too much.
SHORT_SECONDS = 20.0
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
)
# The programs installed beside this interpreter come first, whether or not it is activated.
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])

Command = Sequence[str | Path]


@dataclass
class Run:
    """One tool's attempt at one job.

    `status` is one of: ok; unchecked (nothing to compare with); wrong; incomplete (part of the
    answer is missing); failed; stopped (at the timeout); skipped.
    """

    status: str = "unchecked"
    detail: str = ""
    seconds: float | None = None
    cpu_seconds: float | None = None
    megabytes: float | None = None
    loaded_seconds: float | None = None
    answer: Any = field(default=None, repr=False)

    @property
    def disturbed(self) -> bool:
        """Whether the run spent much of its time waiting for a processor."""
        return (self.seconds or 0) > 1.2 * (self.cpu_seconds or 0) + 0.05

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "answer"}


def read_json(output: str, folder: Path) -> dict[str, Any]:
    return {"answer": json.loads(output)}


def read_driver(output: str, folder: Path) -> dict[str, Any]:
    """A driver's last line holds its answer and the time it took with the model loaded."""
    report: dict[str, Any] = json.loads(output.splitlines()[-1])
    return report


Reader = Callable[[str, Path], dict[str, Any]]


def run_once(command: Command, read: Reader, timeout: float, prefix: Command = ()) -> Run:
    """Run `command` in an empty folder. `prefix` launches it, and is not timed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        report = folder / "usage.json"
        stopwatch: Command = [sys.executable, "-I", "-S", DRIVERS / "stopwatch.py", report]
        done = subprocess.run(
            [*prefix, *stopwatch, str(timeout), *command],
            cwd=folder,
            env=os.environ | ONE_THREAD | {"PATH": SEARCH_PATH, "RUST_BACKTRACE": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        complaint = last_words(done.stderr)
        if not report.exists():
            return Run("failed", complaint)
        usage = json.loads(report.read_text())
        status, stopped = usage.pop("status"), usage.pop("stopped")
        if stopped:
            return Run("stopped", **usage)
        if status != 0:
            return Run("failed", f"exit status {status}: {complaint}", **usage)
        try:
            found = read(done.stdout, folder)
        except (ValueError, LookupError, OSError) as error:
            return Run("failed", f"unreadable result: {error}", **usage)
        return Run(answer=found["answer"], loaded_seconds=found.get("seconds"), **usage)


def best_of(repeats: int, attempt: Callable[[], Run]) -> Run:
    """The fastest of several attempts. One that fails is returned as it is."""
    runs = []
    for _ in range(repeats):
        run = attempt()
        if run.status != "unchecked":
            return run
        runs.append(run)
        if (run.seconds or 0) > SHORT_SECONDS:
            break
    return min(runs, key=lambda run: run.seconds or 0)


def last_words(stderr: str) -> str:
    lines = [line.strip(" │╭╮╰╯─") for line in stderr.splitlines()]
    return next((line for line in reversed(lines) if line), "")[:160]
