"""Time every command of infer, both ways, on workspaces of several sizes and shapes."""

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import answers
import ours
import tables
from places import CACHE, HERE, workspace_path
from timing import Run

SURVEY = tomllib.loads((HERE / "survey.toml").read_text())
COMMAND_LINE, PYTHON = "command line", "Python"


@dataclass(frozen=True)
class Entry:
    command: str
    workspace: str
    interface: str
    run: Run

    @property
    def seconds(self) -> float | None:
        return self.run.loaded_seconds if self.interface == PYTHON else self.run.seconds

    def record(self) -> dict[str, Any]:
        return vars(self) | {"run": self.run.record()}


def survey(names: list[str], workspaces: list[str], repeats: int, timeout: float) -> list[Entry]:
    entries = []
    for name in names:
        for label in workspaces:
            command, workspace = SURVEY["commands"][name], SURVEY["workspaces"][label]
            if label in command.get("only", [label]) and name in workspace.get("only", [name]):
                print(f"{name} on {label}", file=sys.stderr)
                runs = both_ways(name, label, repeats, timeout)
                entries += [Entry(name, label, way, run) for way, run in runs.items()]
    return entries


def both_ways(name: str, label: str, repeats: int, timeout: float) -> dict[str, Run]:
    command, workspace = SURVEY["commands"][name], SURVEY["workspaces"][label]
    path = workspace_path(workspace["path"])
    if not path.exists():
        return {COMMAND_LINE: Run("skipped", f"{path} is absent")}
    places = {"workspace": str(path), "folder": str(path.parent), "root": str(HERE.parent)}
    places |= {key: workspace.get(key, "") for key in ("poi", "nuisance")}
    runs = {}
    if "command" in command:
        if "prepare" in command:
            places["prepared"] = str(prepared(command["prepare"], places, timeout))
        runs[COMMAND_LINE] = ours.command_line(command["command"], places, repeats, timeout)
    if "python" in command and not any(run.status == "stopped" for run in runs.values()):
        runs[PYTHON] = ours.in_python(command["python"].format_map(places), path, repeats, timeout)
    expectations = answers.one_by_one(workspace.get("expect", {}).get(name, {}))
    for run in runs.values():
        answers.judge(run, expectations)
        # Most of the survey has no reference values: there, finishing cleanly is the check.
        run.status = "ok" if run.status == "unchecked" else run.status
        run.answer = None
    return runs


def prepared(template: str, places: dict[str, str], timeout: float) -> Path:
    """Make, untimed, the file that a command reads."""
    path = CACHE / "prepared.json"
    path.unlink(missing_ok=True)
    ours.command_line(template, places | {"prepared": str(path)}, 1, timeout)
    return path


def growth(entries: list[Entry]) -> list[list[str]]:
    """How the limit's cost grows from one workspace to another with ten times the bins."""
    rule = SURVEY["growth"]
    done = {(e.command, e.workspace, e.interface): e for e in entries if e.run.status == "ok"}
    lines = []
    for way in (COMMAND_LINE, PYTHON):
        small, large = (done.get((rule["command"], rule[size], way)) for size in ("from", "to"))
        if small and large and small.seconds and large.seconds:
            ratio, memory = large.seconds / small.seconds, large.run.megabytes or 0
            met = ratio <= rule["max_ratio"] and memory < rule["max_megabytes"]
            target = f"at most {rule['max_ratio']}x, under {rule['max_megabytes']} MB"
            outcome = "met" if met else "**missed**"
            lines.append([way, f"{ratio:.1f}x", f"{memory:.0f} MB", f"{target}: {outcome}"])
    return lines


def report(entries: list[Entry]) -> str:
    sections = []
    labels = list(dict.fromkeys(entry.workspace for entry in entries))
    for way, title in ((COMMAND_LINE, "Whole process"), (PYTHON, "In Python, model loaded")):
        cells: dict[str, dict[str, str]] = {}
        for entry in entries:
            if entry.interface == way:
                text = tables.cell(entry.run, entry.seconds)
                cells.setdefault(entry.command, {})[entry.workspace] = text
        lines = [[name, *(row.get(label, "") for label in labels)] for name, row in cells.items()]
        sections += [f"## {title}", tables.markdown(["Command", *labels], lines)]
    if lines := growth(entries):
        rule = SURVEY["growth"]
        sections += [
            f"## Growth of `{rule['command']}` from {rule['from']} to {rule['to']}",
            tables.markdown(["Through", "Time", "Peak memory", "Target"], lines),
        ]
    if remarks := [
        tables.note(f"{entry.command} on {entry.workspace}; {entry.interface}", entry.run)
        for entry in entries
        if entry.run.detail
    ]:
        sections += ["## Runs that do not count", "\n".join(remarks)]
    return "\n\n".join(sections)
