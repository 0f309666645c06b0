"""Comparing a batch with its recorded baseline."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

import msgspec

from infer.batch.config import Config, Tolerance, as_list
from infer.batch.plan import Plan, Task, execute
from infer.batch.quantities import Measurement, quantities
from infer.errors import InferError, InputError
from infer.files import check_writable, write_files
from infer.output.saved import check_version
from infer.output.serial import to_json
from infer.stats.batch_results import Difference, Quantity, RegressResult, TaskComparison
from infer.workspace.document import read_document
from infer.workspace.schema import convert_document

BASELINE_VERSION = 1

Measurements = dict[str, Measurement]


class Baseline(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    baseline_version: Literal[1]
    tasks: dict[str, dict[str, Quantity]]


def _read_baseline(path: Path) -> Baseline:
    document = read_document(path)
    check_version(document, "baseline_version", BASELINE_VERSION, str(path))
    return convert_document(document, Baseline, str(path))


def _measure(plan: Plan, task: Task, spread: Mapping[str, Any]) -> Measurements | str:
    """A task's quantities, or why it has none."""
    try:
        result, _ = plan.commands.compute(task, spread, write=False)
    except InferError as error:
        return f"failed: {error}"
    if getattr(result, "exit_status", 0):
        return " ".join(["failed.", *result.warnings])
    return quantities(result)


def _selects(pattern: str, task: str, quantity: str) -> bool:
    """A pattern is a glob, or an exact name, for QUANTITY or for TASK/QUANTITY."""
    names = (quantity, f"{task}/{quantity}")
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _kept(config: Config, task: str, values: Mapping[str, Any]) -> dict[str, Any]:
    ignored = as_list(config.ignore)
    return {
        quantity: value
        for quantity, value in values.items()
        if not any(_selects(pattern, task, quantity) for pattern in ignored)
    }


def _tolerance(config: Config, task: str, quantity: str, default: Tolerance) -> Tolerance:
    chosen = (size for p, size in config.tolerances.items() if _selects(p, task, quantity))
    return next(chosen, default)


def _differences(
    config: Config, task: str, recorded: Mapping[str, Quantity], measured: Measurements
) -> Iterator[Difference]:
    for quantity, before in recorded.items():
        if quantity not in measured:
            yield Difference(quantity=quantity, change="missing", baseline=before)
            continue
        now, default = measured[quantity]
        allowed = None
        if isinstance(before, float) and isinstance(now, float):
            tolerance = _tolerance(config, task, quantity, default)
            allowed = max(tolerance.abs, tolerance.rel * abs(before))
            same = abs(now - before) <= allowed
        else:
            same = type(now) is type(before) and now == before
        if not same:
            yield Difference(
                quantity=quantity, change="moved", baseline=before, now=now, tolerance=allowed
            )
    for quantity, (now, _) in measured.items():
        if quantity not in recorded:
            yield Difference(quantity=quantity, change="not in the baseline", now=now)


def _compare(
    config: Config,
    task: str,
    recorded: Mapping[str, Quantity] | None,
    measured: Measurements | str | None,
) -> TaskComparison:
    if measured is None:
        return TaskComparison(error="in the baseline, but not in the config")
    if isinstance(measured, str):
        return TaskComparison(error=measured)
    if recorded is None:
        return TaskComparison(error="new, not in the baseline")
    recorded = _kept(config, task, recorded)
    differences = _differences(config, task, recorded, _kept(config, task, measured))
    return TaskComparison(compared=len(recorded), differences=list(differences))


def _check_patterns(plan: Plan, measured: Mapping[str, Measurements]) -> None:
    """A misspelt tolerance would otherwise leave its quantity at the default, unnoticed."""
    for pattern in (*plan.config.tolerances, *as_list(plan.config.ignore)):
        if not any(_selects(pattern, task, q) for task, found in measured.items() for q in found):
            raise InputError(
                f"{plan.path}: {pattern!r}, under `tolerances` or `ignore`, matches no quantity. "
                "The baseline lists their names."
            )


def regress_plan(
    plan: Plan, *, update: bool = False, jobs: int = 1, scheduler: str | None = None
) -> RegressResult:
    """Run every task afresh, writing none of its files, and compare with the baseline.

    With `update`, record a new baseline, unless a task failed.
    """
    config, path = plan.config, plan.baseline
    recorded = _read_baseline(path).tasks if path.exists() else {}
    warnings = []
    if update:
        check_writable(path)
    elif not path.exists():
        warnings.append(f"There is no baseline {path}. Record one with --update.")
    computing = [task for task in plan.tasks if not task.presents]
    plan.check_inputs(computing)
    answers = execute(plan, computing, _measure, jobs=jobs, scheduler=scheduler)
    measured = {name: found for name, found in answers.items() if not isinstance(found, str)}
    complete = len(measured) == len(answers)
    if complete:
        _check_patterns(plan, measured)
    if update and complete:
        values = {
            name: {quantity: value for quantity, (value, _) in _kept(config, name, found).items()}
            for name, found in sorted(measured.items())
        }
        write_files({path: to_json(Baseline(1, values))})
    elif update:
        warnings.append("The baseline was left as it is, because a task failed.")
    names = dict.fromkeys([*(task.name for task in computing), *recorded])
    tasks = {name: _compare(config, name, recorded.get(name), answers.get(name)) for name in names}
    return RegressResult(
        baseline=str(path),
        passed=all(task.passed for task in tasks.values()),
        updated=update and complete,
        tasks=tasks,
        warnings=warnings,
        provenance=plan.provenance(update=update),
    )
