"""Decide whether an answer is right: by reference values, or else by another tool's answer."""

import csv
import json
import math
from collections.abc import Iterator
from typing import Any

from catalog import Job
from places import SHARED
from timing import Run

# A path into a result, such as "expected/2", to {"value", "rel", "abs"} or to an exact value.
Expectations = dict[str, Any]

# Peers interpolate between scan points, and ROOT holds small MC-statistics parameters constant.
PEER_TOLERANCE = 0.05
GRID_TOLERANCE = 0.005
TOY_SIGMAS = 5


def reference(job: Job) -> Expectations:
    """Every known value of the job's answer."""
    expectations = dict(job.expect)
    if job.case:
        cases = [
            case for path in SHARED.glob("cases/*.json") for case in json.loads(path.read_text())
        ]
        expectations |= {case["run"]: case for case in cases}[job.case]["expect"]
    if job.table:
        with (SHARED / job.table).open(newline="") as rows:
            for row in csv.DictReader(rows):
                for key, column in (("observed", "observed"), ("expected/2", "expected_median")):
                    value = float(row[f"limit_{column}"])
                    path = f"points/{row['point']}/{key}"
                    expectations[path] = {"value": value, "rel": GRID_TOLERANCE}
    return one_by_one(expectations, job.case_stride)


def one_by_one(expectations: Expectations, stride: int = 1) -> Expectations:
    """Give each number of a list its own path."""
    single = {}
    for path, wanted in expectations.items():
        if isinstance(wanted, dict) and isinstance(wanted["value"], list):
            for index, value in enumerate(wanted["value"]):
                single[f"{path}/{index * stride}"] = wanted | {"value": value}
        else:
            single[path] = wanted
    return single


def look_up(answer: Any, path: str) -> Any:
    """Follow keys and indices. The step `min` takes a list's smallest entry."""
    for key in path.split("/"):
        if isinstance(answer, list):
            answer = min(answer) if key == "min" else answer[int(key)]
        else:
            answer = answer[key]
    return answer


def faults(
    answer: Any, expectations: Expectations, slack: float = 0, toys: int | None = None
) -> Iterator[tuple[str, str]]:
    """Each shortfall as a status and a sentence. With `toys`, values are sampled probabilities."""
    for path, wanted in expectations.items():
        try:
            found = look_up(answer, path)
        except LookupError, TypeError:
            yield "incomplete", f"gives no {path}"
            continue
        if not isinstance(wanted, dict):
            if found != wanted:
                yield "wrong", f"{path} is {found}, not {wanted}"
            continue
        value = wanted["value"]
        tolerance = max(wanted.get("abs", 0), abs(value) * max(wanted.get("rel", 0), slack))
        if toys:
            variance = max(value * (1 - value), 1 / toys) / toys
            tolerance = max(tolerance, TOY_SIGMAS * math.sqrt(variance))
        if not isinstance(found, int | float):
            yield "wrong", f"{path} is {found}, not {value:.6g}"
        elif not abs(found - value) <= tolerance:
            yield "wrong", f"{path} is {found:.6g}, not {value:.6g}"


def judge(run: Run, expectations: Expectations, slack: float = 0, toys: int | None = None) -> None:
    """Set the status of a run that gave an answer."""
    if run.status != "unchecked" or not expectations:
        return
    found = sorted(faults(run.answer, expectations, slack, toys), key=lambda f: f[0] != "wrong")
    run.status, run.detail = found[0] if found else ("ok", "")
    if len(found) > 1:
        run.detail += f" (and {len(found) - 1} more)"


def restricted(expectations: Expectations, prefixes: list[str]) -> Expectations:
    starts = tuple(f"{prefix}/" for prefix in prefixes)
    return {path: wanted for path, wanted in expectations.items() if f"{path}/".startswith(starts)}


def as_reference(run: Run, paths: list[str]) -> Expectations:
    """A run's own values at `paths`, or nothing if it lacks one."""
    try:
        values = one_by_one({path: {"value": look_up(run.answer, path)} for path in paths})
    except LookupError, TypeError:
        return {}
    return values if all(isinstance(v["value"], int | float) for v in values.values()) else {}


def judge_between(runs: dict[str, Run], paths: list[str], toys: dict[str, int]) -> None:
    """Without a reference, an answer is right if a different tool gives it too."""
    answers = {
        name: values
        for name, run in runs.items()
        if run.status == "unchecked" and (values := as_reference(run, paths))
    }

    def agree(first: str, second: str) -> bool:
        fewest = min(toys[first], toys[second]) if toys else None
        return not any(faults(runs[first].answer, answers[second], PEER_TOLERANCE, fewest))

    confirmed = [a for a in answers if any(a != b and agree(a, b) for b in answers)]
    for name in confirmed:
        runs[name].status = "ok"
    for name, run in runs.items():
        if confirmed:
            judge(run, answers[confirmed[0]], PEER_TOLERANCE, toys.get(name))
        elif name in answers and len(answers) > 1:
            run.detail = "no other tool confirms " + str(
                [float(f"{wanted['value']:.4g}") for wanted in answers[name].values()]
            )
