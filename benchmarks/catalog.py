"""The jobs of the comparison, read from every file in jobs/."""

import tomllib
from dataclasses import dataclass, field
from typing import Any

from places import HERE


@dataclass(frozen=True, kw_only=True)
class Job:
    """One row of the comparison. README.md explains the fields."""

    name: str
    title: str
    workspace: str
    command: str
    python: str | None = None
    toys: int | None = None

    task: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    peers: dict[str, dict[str, Any]] = field(default_factory=dict)

    case: str | None = None
    case_stride: int = 1
    table: str | None = None
    expect: dict[str, Any] = field(default_factory=dict)
    compare: list[str] = field(default_factory=list)

    target: float | None = None
    baseline: str | None = None
    max_megabytes: float | None = None


def load_jobs() -> list[Job]:
    return [
        Job(name=name, **fields)
        for path in sorted(HERE.glob("jobs/*.toml"))
        for name, fields in tomllib.loads(path.read_text()).items()
    ]
