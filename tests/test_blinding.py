"""Blind means blind: the hidden observations change nothing but the input's digest."""

import contextlib
import hashlib
import json
import shutil
from pathlib import Path

import click
import numpy as np
import pytest

import infer
from infer.cli.discovery import root as command_tree
from infer.stats.context import Context
from tests.small_workspaces import modifier

TOYS = ["--toys", "40"]
ROUGH = ["--precision", "0.1"]
# What each command that can be blinded is run with.
RUNS = {
    "check": [[]],
    "compare": [ROUGH],
    "coverage": [["--method", "profile", "--mu", "1", *TOYS]],
    "fit": [["--minos", "*"]],
    "gof": [[], TOYS],
    "grid": [["--patches", "../signal_*.json"]],
    "impacts": [[]],
    "inspect": [[]],
    "interval": [["--method", "profile"], ["--method", "wald"], TOYS],
    "limit": [[], ["--clsb"], ["--bayes", *ROUGH], TOYS],
    "posterior": [[*ROUGH, "--no-sensitivity"]],
    "project": [["--to", "2"]],
    "pulls": [[]],
    "report": [[]],
    "scan": [["--expected", "--stat-only"], ["--param", "mu", "--param", "norm", "--points", "4"]],
    "significance": [[], TOYS],
    "test": [[], ["--method", "wald"], ["--at", "norm=1", "--mu", "1"], TOYS],
    "yields": [[], ["--background-only"], ["--fit-channels", "CR"]],
}
MODES = {"asimov": ["--asimov"], "inject": ["--inject", "0.7"], "channel": ["--blind", "S*"]}


def workspace(signal_region, control_region=(180,)):
    norm, rate = modifier("norm", "normfactor"), modifier("rate", "normsys", {"hi": 1.1, "lo": 0.9})
    samples = {
        "SR": [
            {"name": "signal", "data": [8.0, 12.0], "modifiers": [modifier("mu", "normfactor")]},
            {"name": "top", "data": [40.0, 20.0], "modifiers": [norm, rate]},
        ],
        "CR": [{"name": "top", "data": [150.0], "modifiers": [norm]}],
    }
    seen = {"SR": signal_region, "CR": control_region}
    return {
        "channels": [{"name": name, "samples": own} for name, own in samples.items()],
        "observations": [{"name": name, "data": list(n)} for name, n in seen.items() if n],
        "measurements": [{"name": "search", "config": {"poi": "mu", "parameters": []}}],
        "version": "1.0.0",
    }


def write_patches(folder):
    for mass in (100, 400):
        change = {"op": "replace", "path": "/channels/0/samples/0/data", "value": [mass / 20, 9.0]}
        (folder / f"signal_{mass}.json").write_text(json.dumps([change]))


def everything_written(cli, folder, document, arguments):
    """What a command prints and saves, with the workspace's digest taken out."""
    folder.mkdir()
    text = json.dumps(document).encode()
    (folder / "workspace.json").write_bytes(text)
    write_patches(folder.parent)
    with contextlib.chdir(folder):
        outcome = cli(arguments[0], "workspace.json", *arguments[1:])
        Path("workspace.json").unlink()
        written = {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    shutil.rmtree(folder)
    written |= {"stdout": outcome.stdout.encode(), "stderr": outcome.stderr.encode()}
    digest = hashlib.sha256(text).hexdigest().encode()
    return outcome.status, {name: data.replace(digest, b"") for name, data in written.items()}


def test_every_command_that_can_be_blinded_is_tested():
    def blindable(group):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            if isinstance(command, click.Group):
                yield from (f"{name} {inner}" for inner in blindable(command))
            elif any(parameter.name in ("asimov", "blind") for parameter in command.params):
                yield name

    assert sorted(blindable(command_tree())) == sorted(RUNS)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "run", [[name, *options] for name, runs in RUNS.items() for options in runs], ids=" ".join
)
def test_hidden_observations_change_no_byte(cli, tmp_path, run, mode):
    """The second workspace has other counts, some of them invalid. The third has none yet."""
    shown = (180,) if mode == "channel" else None
    documents = [
        workspace((55, 31)),
        workspace((0, -4321.5, 7), shown or (3,)),
        workspace(None, shown),
    ]
    arguments = [*run, *MODES[mode], "-o", "result.json"]
    first, *others = (everything_written(cli, tmp_path / "run", d, arguments) for d in documents)
    assert first[0] == 0, first[1]["stderr"]
    assert json.loads(first[1]["result.json"])["kind"]
    assert others == [first, first]


def test_nor_of_a_page_with_all_the_plots(cli, tmp_path):
    arguments = ["report", "-o", "page.html"]
    first, second = (
        everything_written(cli, tmp_path / "run", workspace(counts), [*arguments, "--blind", "SR"])
        for counts in ((55, 31), (90, 2))
    )
    assert arguments[-1] in first[1]
    assert first == second


def test_the_comparison_sees_what_is_not_hidden(cli, tmp_path):
    first, second = (
        everything_written(cli, tmp_path / "run", workspace((55, 31), n), ["fit", "--blind", "SR"])
        for n in ((180,), (181,))
    )
    assert first != second


@pytest.mark.parametrize(("inject", "signal"), [(None, 1.0), (0.0, 0.0), (2.5, 2.5)])
def test_blinded_channels_are_predicted_from_the_others(inject, signal):
    context = Context(infer.load(workspace((1, 1)), blind=["SR"], inject=inject), 1.0)
    predicted = signal * np.array([8, 12]) + 180 / 150 * np.array([40, 20])
    assert context.data == pytest.approx([*predicted, 180, 0])


def test_a_patch_cannot_bring_observations_back():
    patch = [{"op": "add", "path": "/observations/-", "value": {"name": "SR", "data": [9, 9]}}]
    model = infer.load(workspace(None), patches=[patch], blind=["SR"])
    assert model.blinded.tolist() == [True, True, False]
    assert [seen.name for seen in model.analysis.workspace.observations] == ["CR"]


def test_a_glob_that_hides_nothing_is_refused(cli, workspaces):
    outcome = cli("significance", workspaces / "search.json", "--blind", "sr")
    assert (outcome.status, outcome.stdout) == (2, "")


def test_missing_observations_point_to_the_options(cli):
    outcome = cli("limit", "-", stdin=json.dumps(workspace(None, None)))
    assert outcome.status == 2
    assert "--asimov" in outcome.stderr


@pytest.mark.parametrize("path", ["/observations/0/data/0", "/observations/0", ""])
def test_a_patch_that_fails_its_test_shows_no_count(path):
    patch = [{"op": "test", "path": path, "value": 1}]
    with pytest.raises(infer.InputError, match=r"another value there\.") as raised:
        infer.load(workspace([777, 30]), patches=[patch], asimov=True)
    assert "777" not in str(raised.value)


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "add", "path": "/observations/0/data/0/-", "value": 1},
        {"op": "copy", "from": "/observations/0/data/0", "path": "/observations/1"},
    ],
)
def test_malformed_observations_show_no_count(operation):
    with pytest.raises(infer.InputError) as raised:
        infer.load(
            workspace([777, 30]),
            patches=[[operation, {"op": "remove", "path": "/observations/2"}]],
            blind=["SR"],
        )
    assert "777" not in str(raised.value)
