"""Batches run the command line's own commands, with the same options and the same checks."""

import glob
import io
import os
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

import click

from infer import progress
from infer.batch.config import Entry, as_list
from infer.batch.plan import Plan, Request, Task, make_plan
from infer.batch.regress import regress_plan
from infer.batch.run import run_plan
from infer.cli.command import Destination, ResultCommand, input_files
from infer.cli.discovery import root
from infer.cli.types import OUTPUT, InputPath, number_range
from infer.errors import InputError, OtherToysError, suggestion
from infer.output.save import check_output
from infer.output.style import PLOT_SUFFIXES
from infer.stats.batch_results import RegressResult, RunResult
from infer.stats.result import Result

SET_ELSEWHERE = {
    **dict.fromkeys(("output", "plot", "json"), "List the files' suffixes under `formats`."),
    **dict.fromkeys(("jobs", "scheduler"), "Give it to `infer run` itself."),
}
ALWAYS_LONG = ("grid", "coverage")
ADDED_TO = ("blind", "patch", "fix", "bounds")
"""The config's options that a task cannot drop by giving its own."""
PRESENTERS = {"plot": PLOT_SUFFIXES, "hepdata": (".zip",)}
"""The commands that take saved results, with the files that they write: by default the first."""


def _find(name: str) -> click.Command:
    command: click.Command | None = root()
    try:
        for word in name.split():
            if not isinstance(command, click.Group):
                raise InputError(f"{word!r} belongs under `arguments` or `options`.")
            command = command.get_command(click.Context(command), word)
    except click.UsageError as error:
        raise InputError(error.message) from None
    if isinstance(command, click.Group):
        choices = ", ".join(command.list_commands(click.Context(command)))
        raise InputError(f"the command {name!r} needs one of {choices} after it.")
    usable = isinstance(command, ResultCommand) or name in PRESENTERS
    if command is None or not usable or name in ("run", "regress"):
        raise InputError(f"`infer {name}` cannot be part of a batch.")
    return command


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        flag[2:]: option
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
        if flag.startswith("--") and flag[2:] not in SET_ELSEWHERE
    }


def _is_pair(value: Any) -> bool:
    return type(value) is list and len(value) == 2 and all(type(v) in (int, float) for v in value)


def _text(value: Any, key: str) -> str:
    """A YAML value as it would be typed. A pair of numbers is a range."""
    if _is_pair(value):
        return f"{value[0]}:{value[1]}"
    if isinstance(value, bool | list | dict | None):
        raise InputError(f"{key!r} needs a number or a text.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _words(key: str, option: click.Option, value: Any) -> list[str]:
    if option.is_flag:
        if not isinstance(value, bool):
            raise InputError(f"{key!r} is either true or false.")
        return [f"--{key}"] if value else option.secondary_opts[:1]
    if isinstance(value, dict):
        texts = [name if v is None else f"{name}={_text(v, key)}" for name, v in value.items()]
    elif isinstance(value, list) and not (
        option.type.name == number_range.__name__ and _is_pair(value)
    ):
        texts = [_text(item, key) for item in value]
    else:
        texts = [_text(value, key)]
    if len(texts) > 1 and not option.multiple:
        raise InputError(f"{key!r} takes one value, not {len(texts)}.")
    return [f"--{key}={text}" for text in texts]


def _parse(name: str, arguments: Sequence[str]) -> tuple[click.Command, click.Context]:
    command = _find(name)
    try:
        return command, command.make_context(f"infer {name}", list(arguments))
    except click.ClickException as error:
        raise InputError(error.format_message()) from None


def _saved_results(request: Request) -> list[str]:
    """The files that paths and globs name: those of earlier tasks if any, or else on disk."""
    found = []
    for pattern in (_text(argument, "arguments") for argument in request.arguments):
        whole = Path(pattern).absolute()
        planned = [
            str(path)
            for path in request.earlier
            if path.absolute() == whole or path.absolute().match(str(whole))
        ]
        if not (matches := planned or sorted(glob.glob(pattern))):  # noqa: PTH207
            raise InputError(f"no file and no result of an earlier task matches {pattern!r}.")
        found += matches
    return list(dict.fromkeys(found))


def _subject(key: str, word: str) -> str:
    """What an option is about, without the value that it sets. Names and paths may hold a =."""
    text = word.removeprefix(f"--{key}=")
    return text.rsplit("=", 1)[0] if key in ("fix", "bounds") else text


def _option_words(request: Request) -> list[str]:
    known, words = _options(_find(request.command)), []
    for key, value in (request.shared_options | request.options).items():
        if key in SET_ELSEWHERE:
            raise InputError(f"{key!r} is not an option of a task. {SET_ELSEWHERE[key]}")
        if key not in known:
            raise InputError(f"there is no option {key!r}.{suggestion(key, known)}")
        own = _words(key, known[key], value)
        if key in ADDED_TO and key in request.shared_options:
            shared = _words(key, known[key], request.shared_options[key])
            named = {_subject(key, word) for word in own}
            words += [word for word in shared if _subject(key, word) not in named]
        words += own
    for path in request.files:
        if request.command in PRESENTERS:
            check_output(path, PRESENTERS[request.command])
        elif path.suffix in PLOT_SUFFIXES and "figure" not in known:
            raise InputError(f"`infer {request.command}` has no plot to save as {path.suffix}.")
        words.append(f"--{'plot' if path.suffix in PLOT_SUFFIXES else 'output'}={path}")
    return words


def _computed(task: Task, spread: Mapping[str, Any], *, write: bool) -> tuple[Result, Destination]:
    command, context = _parse(task.command, task.arguments)
    assert isinstance(command, ResultCommand)
    values, destination = command.prepare(context)
    if not write:
        # Without its folder, a task cannot take up toys that an earlier run saved.
        folders = [p.name for p in command.params if p.type is OUTPUT and p.name in values]
        values |= dict.fromkeys(filter(None, folders))
    try:
        try:
            return command.compute(context, {**values, **spread}), destination
        except OtherToysError as error:
            values["toy_folder"] /= error.key
            return command.compute(context, {**values, **spread}), destination
    except click.ClickException as error:
        raise InputError(error.format_message()) from None


class CommandLine:
    """The commands, as `infer.batch.plan.Commands` describes them."""

    def option_names(self, command: str) -> list[str]:
        return list(_options(_find(command)))

    def runs_on_workspaces(self, entry: Entry) -> bool:
        arguments = [p for p in _find(entry.command).params if isinstance(p, click.Argument)]
        files = [argument for argument in arguments if isinstance(argument.type, InputPath)]
        # Arguments follow the workspace only where the command has a further one for them.
        return len(files) > bool(entry.arguments) and entry.command not in PRESENTERS

    def suffixes(self, entry: Entry) -> list[str]:
        given = [suffix.lstrip(".").lower() for suffix in as_list(entry.formats)]
        if entry.command in PRESENTERS:
            return given or [PRESENTERS[entry.command][0].lstrip(".")]
        return list(dict.fromkeys(["json", *given]))

    def task(self, request: Request) -> Task:
        name, command, presents = request.name, request.command, request.command in PRESENTERS
        inputs = _saved_results(request) if presents else []
        arguments = inputs or [_text(argument, "arguments") for argument in request.arguments]
        words = [*_option_words(request), "--", *arguments]
        found, context = _parse(command, words)
        outputs = list(map(str, request.files))
        task = partial(Task, name=name, command=command, arguments=words, outputs=outputs)
        if not isinstance(found, ResultCommand):
            return task(inputs=inputs, presents=True)
        values, destination = found.prepare(context)
        inputs = list(input_files(found, values))
        if missing := [path for path in inputs if not Path(path).is_file()]:
            raise InputError(f"{missing[0]}: no such file. Paths start from the config's folder.")
        folders = (destination.parts_folder, values.get("toy_folder"))
        spreads = "jobs" in values and (bool(values.get("toys")) or command in ALWAYS_LONG)
        return task(inputs=inputs, folders=[str(f) for f in folders if f], spreads_itself=spreads)

    def rehearse(self, task: Task) -> None:
        if not task.presents:
            with progress.rehearsal():
                _computed(task, {}, write=False)

    def compute(
        self, task: Task, spread: Mapping[str, Any], *, write: bool
    ) -> tuple[Result, list[Path]]:
        result, destination = _computed(task, spread, write=write)
        return result, destination.write(result) if write else []

    def present(self, task: Task) -> list[Path]:
        command, context = _parse(task.command, task.arguments)
        # The batch has given the results' warnings already.
        with redirect_stderr(io.StringIO()):
            files: list[Path] = command.invoke(context)
        return files


def plan_of_command(config: str, *further: Path) -> Plan:
    """For the command that is running, whose `--output` must not replace a file of the batch."""
    outputs = click.get_current_context().params["outputs"]
    return make_plan(config, CommandLine(), [*outputs, *further])


def run(
    config: str | os.PathLike[str],
    *,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
) -> RunResult:
    """Bring the files of a batch up to date; with `force`, repeat the unchanged tasks too."""
    return run_plan(make_plan(config, CommandLine()), force=force, jobs=jobs, scheduler=scheduler)


def regress(
    config: str | os.PathLike[str],
    *,
    update: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
) -> RegressResult:
    """Run a batch afresh and compare it with its baseline; with `update`, record the baseline."""
    plan = make_plan(config, CommandLine())
    return regress_plan(plan, update=update, jobs=jobs, scheduler=scheduler)
