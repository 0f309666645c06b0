"""What moved against a baseline, for people and for CI systems."""

from infer.output.table import Cell, Number, Table, display, one_line
from infer.stats.batch_results import Difference, Quantity, RegressResult, TaskComparison
from infer.workspace.faults import counted

RESULT = RegressResult
COLUMNS = ("Task", "Quantity", "Change", "Baseline", "Now", "Shift", "Relative", "Allowed")


def _cell(value: Quantity) -> Cell:
    return Number(value, ".7g") if isinstance(value, float) else value


def _row(difference: Difference) -> list[Cell]:
    before, now = difference.baseline, difference.now
    shift = relative = None
    if isinstance(before, float) and isinstance(now, float):
        shift = now - before
        relative = shift / abs(before) if before else None
    return [
        *(difference.quantity, difference.change, _cell(before), _cell(now)),
        *(Number(shift, "+.3g"), Number(relative, "+.2%"), Number(difference.tolerance, ".2g")),
    ]


def _outcome(task: TaskComparison) -> str:
    if task.error is not None:
        return task.error
    return counted(len(task.differences), "difference") if task.differences else "agrees"


def tables(result: RegressResult) -> list[Table]:
    if result.updated:
        verdict = f"Recorded {result.baseline}"
    elif result.passed:
        verdict = f"Everything agrees with {result.baseline}"
    else:
        verdict = f"FAILED against {result.baseline}. If the change is meant, record it: --update"
    outcomes = [(name, task.compared, _outcome(task)) for name, task in result.tasks.items()]
    summary = Table("Regression check", ("Task", "Compared", "Outcome"), outcomes, verdict)
    rows = [[name, *_row(d)] for name, task in result.tasks.items() for d in task.differences]
    return [Table("Differences", COLUMNS, rows, screen_rows=200), summary] if rows else [summary]


def _sentence(difference: Difference) -> str:
    quantity, change, before, now, shift, _, allowed = map(display, _row(difference))
    if difference.tolerance is None:
        return f"{quantity}: {change}; was {before}, is {now}"
    return f"{quantity}: {before} -> {now} ({shift}; allowed {allowed})"


def junit(result: RegressResult) -> bytes:
    """JUnit XML with one test case for each task."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    failed = {name for name, task in result.tasks.items() if result.exit_status and not task.passed}
    report = Element("testsuites")
    counts = {"tests": str(len(result.tasks)), "failures": str(len(failed)), "errors": "0"}
    suite = SubElement(report, "testsuite", counts, name="infer regress")
    for name, task in result.tasks.items():
        case = SubElement(suite, "testcase", classname="infer.regress", name=one_line(name))
        if name in failed:
            failure = SubElement(case, "failure", message=one_line(_outcome(task)))
            failure.text = "\n".join(map(_sentence, task.differences))
    indent(report)
    return bytes(tostring(report, encoding="utf-8", xml_declaration=True)) + b"\n"
