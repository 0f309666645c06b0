"""Bringing a batch's files up to date."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

import infer
from infer.batch.plan import Plan, Task, execute
from infer.batch.quantities import headline
from infer.errors import InferError
from infer.files import remove_drafts, write_files
from infer.output.serial import to_json
from infer.stats.batch_results import RunResult, TaskSummary
from infer.workspace.faults import some

RECEIPT_FOLDER = ".infer"


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    """Proof that a task finished. It is written last, so a killed task leaves no new one."""

    version: str
    task: Task
    digests: dict[str, str | None]
    """Of every file read or written."""
    summary: TaskSummary


def _digest(path: str) -> str | None:
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _digests(paths: Iterable[str | Path]) -> dict[str, str | None]:
    return {str(path): _digest(str(path)) for path in paths}


def _receipt_path(plan: Plan, task: Task) -> Path:
    return Path(plan.config.output, RECEIPT_FOLDER, f"{task.name}.json")


def _last_receipt(plan: Plan, task: Task) -> Receipt | None:
    try:
        return msgspec.json.decode(_receipt_path(plan, task).read_bytes(), type=Receipt)
    except OSError, msgspec.DecodeError:
        return None


def _remove_left_overs(plan: Plan, task: Task, summary: TaskSummary) -> None:
    """Those files in the output folder that only the last run wrote, unless they were edited."""
    if receipt := _last_receipt(plan, task):
        for name in set(receipt.summary.files) - set(summary.files):
            path = Path(plan.config.output, name)
            if name == path.name and _digest(str(path)) == receipt.digests.get(str(path)):
                path.unlink(missing_ok=True)


def _finished(plan: Plan, task: Task, digest: Callable[[str], str | None]) -> TaskSummary | None:
    """The summary of an earlier run of this very task on these very files."""
    receipt = _last_receipt(plan, task)
    if receipt is None or (receipt.version, receipt.task) != (infer.__version__, task):
        return None
    if any(digest(path) != recorded for path, recorded in receipt.digests.items()):
        return None
    return replace(receipt.summary, status="unchanged")


def _perform(plan: Plan, task: Task, spread: Mapping[str, Any]) -> TaskSummary:
    receipt_path = _receipt_path(plan, task)
    for folder in (Path(plan.config.output), receipt_path.parent):
        for separator in ".-":
            remove_drafts(folder, task.name + separator)
    for folder in (inner for own in task.folders for inner in Path(own).glob("*/")):
        remove_drafts(folder, "")
    # Taken first, so that an input edited during the task makes the next run repeat it.
    before = _digests(task.inputs)
    try:
        if task.presents:
            result, files = None, plan.commands.present(task)
        else:
            result, files = plan.commands.compute(task, spread, write=True)
    except InferError as error:
        return TaskSummary(status="failed", error=str(error))
    summary = TaskSummary(
        status="done",
        headline=headline(result) if result else {},
        files=[os.path.relpath(path, plan.config.output) for path in files],
        warnings=result.warnings if result else [],
    )
    if getattr(result, "exit_status", 0):
        return replace(summary, status="failed", error=f"It reports a failure: see {files[0].name}")
    # An input can name further files, as XML and datacards name their histograms.
    further = [path for path in result.provenance.inputs if path not in before] if result else []
    seen = before | _digests([*further, *files])
    receipt = Receipt(version=infer.__version__, task=task, digests=seen, summary=summary)
    _remove_left_overs(plan, task, summary)
    write_files({receipt_path: to_json(receipt)})
    return summary


def _brought_up_to_date(
    plan: Plan, tasks: Sequence[Task], *, force: bool, jobs: int, scheduler: str | None
) -> dict[str, TaskSummary]:
    digest = cache(_digest)
    with plan.inside():
        earlier = {t.name: None if force else _finished(plan, t, digest) for t in tasks}
    pending = [task for task in tasks if earlier[task.name] is None]
    plan.check_inputs(pending)
    fresh = execute(plan, pending, _perform, jobs=jobs, scheduler=scheduler)
    return {name: summary or fresh[name] for name, summary in earlier.items()}


def run_plan(
    plan: Plan, *, force: bool = False, jobs: int = 1, scheduler: str | None = None
) -> RunResult:
    """Run the tasks whose inputs, options, files or version changed. A failure stops no other."""
    update = partial(_brought_up_to_date, plan, force=force, jobs=jobs, scheduler=scheduler)
    found = update([task for task in plan.tasks if not task.presents])
    # What a failed task has left on disk may be that of an earlier run.
    failed = {str(plan.result_file(name)): name for name, s in found.items() if s.error}
    for task in plan.tasks:
        if needed := [failed[path] for path in task.inputs if task.presents and path in failed]:
            found[task.name] = TaskSummary(status="failed", error=f"It needs {some(needed)}.")
    found |= update([task for task in plan.tasks if task.name not in found])
    tasks = {task.name: found[task.name] for task in plan.tasks}
    return RunResult(
        output=plan.shown(plan.config.output),
        tasks=tasks,
        warnings=_warnings(plan, tasks),
        provenance=plan.provenance(force=force),
    )


def _warnings(plan: Plan, tasks: Mapping[str, TaskSummary]) -> list[str]:
    """Each sentence once, with the tasks that gave it, and then the failures."""
    givers = defaultdict(list)
    for name, task in tasks.items():
        for sentence in task.warnings:
            givers[sentence].append(name)
    return [f"{some(names, 3)}: {sentence}" for sentence, names in givers.items()] + [
        f"{name} failed, and files of an earlier run are out of date: {task.error}"
        if not task.files and (plan.folder / plan.result_file(name)).exists()
        else f"{name} failed: {task.error}"
        for name, task in tasks.items()
        if task.error is not None
    ]
