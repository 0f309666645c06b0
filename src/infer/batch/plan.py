"""From a config to checked tasks, and running them here or in a pool."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, Protocol

import msgspec

import infer
from infer import progress
from infer.batch.config import Config, Entry, as_list, named_workspaces, read_config
from infer.errors import InferError, InputError, suggestion
from infer.files import check_not_among, safe_name
from infer.parallel import open_pool
from infer.stats.result import Provenance, Result
from infer.workspace.faults import refusal, some

# The working folder and matplotlib's settings belong to the process, which Dask's threads share.
_one_task_at_a_time = threading.RLock()


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What a config asks of one command on one workspace. Paths start from the config's folder."""

    name: str
    command: str
    arguments: list[Any]
    options: dict[str, Any]
    shared_options: dict[str, Any]
    """The config's own, which the task's add to or replace."""
    files: list[Path]
    earlier: Sequence[Path]
    """The results that the tasks above it save."""


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """One checked command line."""

    name: str
    command: str
    arguments: list[str]
    inputs: list[str]
    outputs: list[str]
    folders: list[str] = []
    """Those that it fills, and so cannot share with another task."""
    spreads_itself: bool = False
    """Whether the command has enough work of its own for all the workers."""
    presents: bool = False
    """Whether it draws or exports saved results, and has none of its own."""


class Commands(Protocol):
    """The command line, which defines what a config can ask for."""

    def option_names(self, command: str) -> list[str]: ...

    def runs_on_workspaces(self, entry: Entry) -> bool:
        """Whether an entry that names no workspaces takes those of the config."""

    def suffixes(self, entry: Entry) -> list[str]: ...

    def task(self, request: Request) -> Task:
        """Check the options and the files' places, without reading any input."""

    def rehearse(self, task: Task) -> None:
        """Run a task up to its first fit, and write nothing."""

    def compute(
        self, task: Task, spread: Mapping[str, Any], *, write: bool
    ) -> tuple[Result, list[Path]]:
        """The result and the files written. `spread` holds `jobs` and `scheduler`, or nothing."""

    def present(self, task: Task) -> list[Path]: ...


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
        """Raise one error for all the faults that show before any fit."""
        faults: dict[str, list[str]] = defaultdict(list)
        with self.inside(), progress.task("Checking", len(tasks)) as advance:
            for task in tasks:
                try:
                    self.commands.rehearse(task)
                except InputError as error:
                    faults[str(error)].append(task.name)
                except InferError:
                    pass  # Not the input's fault. The task itself will report it.
                advance(1)
        if faults:
            listed = [f"{some(names, 3)}: {fault}" for fault, names in faults.items()]
            raise refusal(str(self.path), listed)

    @property
    def baseline(self) -> Path:
        return Path(self.shown(self.config.baseline or f"{self.path.stem}.baseline.json"))

    def check_outputs(self, further: Iterable[Path] = ()) -> None:
        """Refuse to write the tasks' files, or `further` ones, over what the batch reads."""
        inputs = [path for task in self.tasks if not task.presents for path in task.inputs]
        outputs = [Path(self.shown(path)) for task in self.tasks for path in task.outputs]
        check_not_among([*outputs, *further], [self.path, self.baseline, *map(self.shown, inputs)])

    def result_file(self, task: str) -> Path:
        return _file(self.config, task, "json")


def _file(config: Config, task: str, suffix: str) -> Path:
    return Path(config.output, f"{task}.{safe_name(suffix)}")


def _with_names(value: Any, workspace: str, task: str) -> Any:
    if isinstance(value, list):
        return [_with_names(item, workspace, task) for item in value]
    if isinstance(value, str):
        return value.replace("{workspace}", workspace).replace("{task}", task)
    return value


def _entry_tasks(
    entry: Entry, config: Config, commands: Commands, earlier: Sequence[Path]
) -> Iterator[Task]:
    known = commands.option_names(entry.command)
    shared = {key: value for key, value in config.options.items() if key in known}
    label = safe_name(entry.name or "-".join(entry.command.split()))
    patterns = entry.workspaces
    if patterns is None:
        patterns = config.workspaces if commands.runs_on_workspaces(entry) else []
    workspaces = {
        path: stem
        for pattern in as_list(patterns)
        for path, stem in named_workspaces(pattern, config.output).items()
    }
    for path, stem in (workspaces or {"": ""}).items():
        name = f"{stem}.{label}" if path else label
        request = Request(
            name=name,
            command=entry.command,
            arguments=[path] * bool(path) + _with_names(as_list(entry.arguments), stem, name),
            options={key: _with_names(value, stem, name) for key, value in entry.options.items()},
            shared_options={key: _with_names(value, stem, name) for key, value in shared.items()},
            files=[_file(config, name, suffix) for suffix in commands.suffixes(entry)],
            earlier=earlier,
        )
        yield commands.task(request)


def _clashes(config: Config, tasks: Sequence[Task], commands: Commands) -> Iterator[str]:
    known = {name for task in tasks for name in commands.option_names(task.command)}
    for key in config.options:
        if key not in known:
            yield f"options: no task's command has the option {key!r}.{suggestion(key, known)}"
    # Some disks do not tell upper case from lower.
    for name, count in Counter(task.name.casefold() for task in tasks).items():
        if count > 1:
            yield f"{count} tasks would write {name}.json. Give each its own `name`."
    for folder, count in Counter(Path(f) for task in tasks for f in task.folders).items():
        if count > 1:
            yield f"{count} tasks would fill the folder {folder}. Put {{task}} in its name."


def make_plan(
    path: str | os.PathLike[str], commands: Commands, summaries: Iterable[Path] = ()
) -> Plan:
    """Read a config and check all of it, reporting every fault at once.

    `summaries` are the files that the batch's own result will be written to.
    """
    config, digests = read_config(path)
    folder = Path(path).parent.resolve()
    tasks: list[Task] = []
    faults = []
    with _one_task_at_a_time, chdir(folder):
        for number, entry in enumerate(config.tasks, start=1):
            earlier = [_file(config, task.name, "json") for task in tasks if not task.presents]
            try:
                tasks += _entry_tasks(entry, config, commands, earlier)
            except InputError as error:
                faults.append(f"task {number} ({entry.name or entry.command}): {error}")
    if faults := faults or list(_clashes(config, tasks, commands)):
        raise refusal(str(path), faults)
    plan = Plan(
        path=Path(path),
        folder=folder,
        config=config,
        digests=digests,
        tasks=tasks,
        commands=commands,
    )
    plan.check_outputs(summaries)
    return plan


type Work[Answer] = Callable[[Plan, Task, Mapping[str, Any]], Answer]


def _work_alone[Answer](payload: tuple[Plan, Work[Answer]], task: Task) -> Answer:
    plan, work = payload
    with plan.inside():
        return work(plan, task, {})


def execute[Answer](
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
