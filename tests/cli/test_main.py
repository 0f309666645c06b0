"""The command line as a whole: start-up, shared options and endings."""

import os
import signal
import subprocess
import sys

import click
import pytest

from infer.cli.discovery import root as root_command
from infer.cli.main import THREAD_SETTINGS

REPORT_AT_EXIT = """
import atexit, os, sys
atexit.register(lambda: print({expression}, file=sys.stderr))
from infer.cli.main import main
main()
"""
INTERRUPTED_FIT = """
import signal, infer.stats.load
infer.stats.load.load = lambda **_: signal.raise_signal(signal.SIGINT)
from infer.cli.main import main
main()
"""


def at_exit(expression, *arguments, env=None):
    command = [sys.executable, "-c", REPORT_AT_EXIT.format(expression=expression), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stderr


def command_names(group, above=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        yield (*above, name)
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from command_names(command, (*above, name))


def test_help_imports_nothing_heavy():
    loaded = at_exit("*sys.modules", "--help").split()
    assert "click" in loaded
    assert {"numpy", "scipy", "matplotlib", "pyhf", "rich"}.isdisjoint(loaded)


def test_a_limit_as_json_imports_no_other_command_and_nothing_to_draw(workspaces):
    loaded = at_exit("*sys.modules", "limit", workspaces / "search.json", "--json").split()
    assert [name for name in loaded if "infer.cli.commands." in name] == [
        "infer.cli.commands.limit"
    ]
    assert {"matplotlib", "pyhf", "rich", "yaml"}.isdisjoint(loaded)


@pytest.mark.parametrize(("given", "threads"), [({}, "1"), ({"OMP_NUM_THREADS": "2"}, "None")])
def test_blas_gets_one_thread_unless_the_user_chose(given, threads):
    env = {name: value for name, value in os.environ.items() if name not in THREAD_SETTINGS}
    expression = "os.environ.get('OPENBLAS_NUM_THREADS')"
    assert at_exit(expression, "--version", env=env | given).strip() == threads


def test_every_command_has_its_help(cli):
    names = list(command_names(root_command()))
    assert ("fit",) in names
    for words in names:
        outcome = cli(*words, "--help")
        assert (outcome.status, outcome.stderr) == (0, "")
        assert outcome.stdout.startswith(f"Usage: infer {' '.join(words)} ")


def test_a_misspelt_command_gets_a_suggestion(cli):
    outcome = cli("limt")
    assert (outcome.status, "'limit'" in outcome.stderr) == (2, True)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--cl 95", "write 0.95"),
        ("--cl nan", "not a finite number"),
        ("--cl 1e-300", "at least 0.001"),
        ("--inject 1e300", "below 1e+50"),
        ("--cl 1", "between 0 and 1"),
        ("--inject inf", "not a finite number"),
        ("--bounds mu=5:0", "lower end"),
        ("--bounds mu", "NAME=LO:HI"),
        ("--fix mu=x", "'x' is not a number"),
        ("--fix jes=1 --fix jes=2", "twice"),
        ("-o limit.txt", ".csv"),
        ("--plot limit.json", ".pdf"),
        ("-o absent.yaml/../broken.json/limit.json", "not a folder"),
        ("-o ./broken.json", "is an input"),
        ("--style comic", "atlas"),
    ],
)
def test_a_bad_option_is_refused_before_any_reading(cli, tmp_path, monkeypatch, option, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.json").write_text("{")
    outcome = cli("limit", "broken.json", *option.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert words in outcome.stderr


def test_bad_input_leaves_no_output(cli, tmp_path):
    outcome = cli("limit", "-", "-o", tmp_path / "new" / "limit.json", stdin="{")
    assert (outcome.status, outcome.stdout) == (2, "")
    assert "standard input, line 1" in outcome.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_folders_workspace_is_the_default_and_is_protected(
    cli, workspaces, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert "infer init" in cli("limit").stderr
    (tmp_path / "workspace.yaml").write_text((workspaces / "counting.yaml").read_text())
    assert cli("limit", "--cls", "--cl", "90%", "--json").json["cl"] == 0.9
    assert "is an input" in cli("limit", "-o", "workspace.yaml").stderr


def test_ctrl_c_ends_without_a_traceback(workspaces):
    command = [sys.executable, "-c", INTERRUPTED_FIT, "fit", workspaces / "search.json"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_is_quiet_and_the_files_are_saved(workspaces, tmp_path, options):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["fit", workspaces / "search.json", "-o", tmp_path / "fit.json", *options]
    done = subprocess.run(
        [sys.executable, "-m", "infer", *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert (tmp_path / "fit.json").exists()
