"""From a config to checked tasks, and running them here or in a pool."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec

import infer
from infer import progress
from infer.batch.config import Config, Entry, as_list, named_workspaces, read_config
from infer.errors import InputError, suggestion
from infer.files import safe_name
from infer.parallel import open_pool
from infer.stats.result import Provenance, Result
from infer.workspace.faults import refusal

Answer = TypeVar("Answer")

# The working folder and matplotlib's settings belong to the process, which Dask's threads share.
_one_task_at_a_time = threading.RLock()


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """One command line. Its paths start from the config's folder."""

    name: str
    command: str
    arguments: list[str]
    inputs: list[str]
    spreads_itself: bool
    """Whether the command has enough work of its own for all the workers."""


class Commands(Protocol):
    """The command line, which defines what a config can ask for."""

    def option_names(self, command: str) -> list[str]: ...

    def takes_workspace(self, command: str) -> bool: ...

    def task(
        self,
        name: str,
        command: str,
        arguments: Sequence[Any],
        options: Mapping[str, Any],
        files: Sequence[Path],
    ) -> Task:
        """Check the options and the files' places, without reading any input."""

    def check_inputs(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, str]]:
        """Load each task's workspace, and yield the faults."""

    def compute(
        self, task: Task, spread: Mapping[str, Any], *, write: bool
    ) -> tuple[Result, list[Path]]:
        """The result and the files written. `spread` holds `jobs` and `scheduler`, or nothing."""


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    path: Path
    folder: Path
    config: Config
    digests: dict[str, str]
    tasks: list[Task]
    commands: Commands

    @contextmanager
    def inside(self) -> Iterator[None]:
        """Work in the config's folder, so that results do not depend on where a run started."""
        if not self.folder.is_dir():
            raise InputError(f"A worker cannot see {self.folder}. A batch needs a shared disk.")
        with _one_task_at_a_time, chdir(self.folder):
            yield

    def shown(self, path: str) -> str:
        """A path of the config, as seen from the current folder."""
        return path if Path(path).is_absolute() else os.path.relpath(self.folder / path)

    def provenance(self, **options: Any) -> Provenance:
        versions = {"infer": infer.__version__}
        return Provenance(inputs=self.digests, options=options, seed=None, versions=versions)

    def check_inputs(self, tasks: Sequence[Task]) -> None:
        with self.inside():
            faults = [f"{task.name}: {fault}" for task, fault in self.commands.check_inputs(tasks)]
        if faults:
            raise refusal(str(self.path), faults)


def _with_name(value: Any, workspace: str) -> Any:
    return value.replace("{workspace}", workspace) if isinstance(value, str) else value


def _entry_tasks(entry: Entry, config: Config, commands: Commands) -> Iterator[Task]:
    known = commands.option_names(entry.command)
    options = {key: value for key, value in config.options.items() if key in known} | entry.options
    label = safe_name(entry.name or "-".join(entry.command.split()))
    patterns = entry.workspaces
    if patterns is None:
        patterns = config.workspaces if commands.takes_workspace(entry.command) else []
    workspaces = {
        path: stem
        for pattern in as_list(patterns)
        for path, stem in named_workspaces(pattern).items()
    }
    suffixes = dict.fromkeys(["json", *(s.lstrip(".").lower() for s in as_list(entry.formats))])
    for path, stem in (workspaces or {"": ""}).items():
        name = f"{stem}.{label}" if path else label
        yield commands.task(
            name,
            entry.command,
            [path, *entry.arguments] if path else entry.arguments,
            {key: _with_name(value, stem) for key, value in options.items()},
            [Path(config.output, f"{name}.{safe_name(suffix)}") for suffix in suffixes],
        )


def _clashes(config: Config, tasks: Sequence[Task], commands: Commands) -> Iterator[str]:
    known = {name for task in tasks for name in commands.option_names(task.command)}
    for key in config.options:
        if key not in known:
            yield f"options: no task's command has the option {key!r}.{suggestion(key, known)}"
    # Some disks do not tell upper case from lower.
    for name, count in Counter(task.name.casefold() for task in tasks).items():
        if count > 1:
            yield f"{count} tasks would write {name}.json. Give each its own `name`."


def make_plan(path: str | os.PathLike[str], commands: Commands) -> Plan:
    """Read a config and check all of it, reporting every fault at once."""
    config, digests = read_config(path)
    folder = Path(path).parent.resolve()
    tasks: list[Task] = []
    faults = []
    with _one_task_at_a_time, chdir(folder):
        for number, entry in enumerate(config.tasks, start=1):
            try:
                tasks += _entry_tasks(entry, config, commands)
            except InputError as error:
                faults.append(f"task {number} ({entry.name or entry.command}): {error}")
    if faults := faults or list(_clashes(config, tasks, commands)):
        raise refusal(str(path), faults)
    return Plan(
        path=Path(path),
        folder=folder,
        config=config,
        digests=digests,
        tasks=tasks,
        commands=commands,
    )


Work = Callable[[Plan, Task, Mapping[str, Any]], Answer]


def _work_alone(payload: tuple[Plan, Work[Answer]], task: Task) -> Answer:
    plan, work = payload
    with plan.inside():
        return work(plan, task, {})


def execute(
    plan: Plan, tasks: Sequence[Task], work: Work[Answer], *, jobs: int, scheduler: str | None
) -> dict[str, Answer]:
    """`work` for each task, by name: first the short ones side by side, then the others in turn."""
    short = [task for task in tasks if not task.spreads_itself]
    answers = {}
    with progress.task("Tasks", len(tasks)) as advance:
        if short:
            with open_pool((plan, work), jobs=min(jobs, len(short)), scheduler=scheduler) as pool:
                for index, answer in pool.map(_work_alone, short):
                    answers[short[index].name] = answer
                    advance(1)
        for task in tasks:
            if task.spreads_itself:
                with plan.inside():
                    answers[task.name] = work(plan, task, {"jobs": jobs, "scheduler": scheduler})
                advance(1)
    return answers
