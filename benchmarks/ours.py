"""Run infer, through the command line or through Python."""

import compileall
import importlib.util
import shlex
import sys
from pathlib import Path
from typing import Any

from places import DRIVERS
from timing import SHORT_SECONDS, Run, best_of, read_driver, read_json, run_once


def compile_bytecode() -> None:
    """An editable install has none at first, and imports take over twice as long without it."""
    spec = importlib.util.find_spec("infer")
    for folder in (spec and spec.submodule_search_locations) or []:
        compileall.compile_dir(folder, quiet=2)


def command_line(template: str, places: dict[str, str], repeats: int, timeout: float) -> Run:
    """Run `infer TEMPLATE`, with each {name} in it replaced from `places`."""
    words = [word.format_map(places) for word in shlex.split(template)]

    def read(output: str, folder: Path) -> dict[str, Any]:
        if "--json" in words:
            return read_json(output, folder)
        written = [words[at + 1] for at, word in enumerate(words) if word in ("-o", "--plot")]
        return {"answer": {"files": [(folder / name).stat().st_size > 0 for name in written]}}

    return best_of(repeats, lambda: run_once(["infer", *words], read, timeout))


def in_python(expression: str, workspace: Path, repeats: int, timeout: float) -> Run:
    """Evaluate `expression` in a fresh interpreter, which reports the best `loaded_seconds`."""
    arguments = [expression, str(workspace), str(repeats), str(SHORT_SECONDS)]
    return run_once([sys.executable, DRIVERS / "with_infer.py", *arguments], read_driver, timeout)
