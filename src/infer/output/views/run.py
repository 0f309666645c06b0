"""The summary of a batch."""

from collections import Counter

from infer.output.table import Table, display
from infer.stats.batch_results import RunResult, TaskSummary

RESULT = RunResult


def _headline(task: TaskSummary) -> str:
    if task.error is not None:
        return task.error.partition("\n")[0]
    numbers = [f"{name} {display(value)}" for name, value in task.headline.items()]
    return ", ".join(numbers) or f"see {task.files[:2][-1]}"


def tables(result: RunResult) -> list[Table]:
    rows = [(name, task.status, _headline(task)) for name, task in result.tasks.items()]
    counts = Counter(task.status for task in result.tasks.values())
    tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    note = f"{tally}. The files are in {result.output}"
    return [Table("Batch", ("Task", "Status", "Result"), rows, note)]
