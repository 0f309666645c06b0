"""What `infer run` and `infer regress` report."""

from typing import Literal

from infer.stats.result import Record, Result

Quantity = float | bool | str | None


class TaskSummary(Record, frozen=True, kw_only=True):
    status: Literal["done", "unchanged", "failed"]
    headline: dict[str, float | None] = {}
    """The result's main numbers."""
    files: list[str] = []
    """Within the output folder."""
    warnings: list[str] = []
    error: str | None = None


class RunResult(Result, frozen=True, kw_only=True, tag="run"):
    output: str
    tasks: dict[str, TaskSummary]

    @property
    def exit_status(self) -> int:
        return int(any(task.status == "failed" for task in self.tasks.values()))


class Difference(Record, frozen=True, kw_only=True):
    quantity: str
    change: Literal["moved", "missing", "not in the baseline"]
    baseline: Quantity = None
    now: Quantity = None
    tolerance: float | None = None
    """The largest shift that would have passed."""


class TaskComparison(Record, frozen=True, kw_only=True):
    compared: int = 0
    differences: list[Difference] = []
    error: str | None = None

    @property
    def passed(self) -> bool:
        return not self.differences and self.error is None


class RegressResult(Result, frozen=True, kw_only=True, tag="regress"):
    baseline: str
    passed: bool
    updated: bool
    """Whether the baseline was recorded anew. The differences are then from the earlier one."""
    tasks: dict[str, TaskComparison]

    @property
    def exit_status(self) -> int:
        return int(not (self.passed or self.updated))
