"""What users have stored must open whole in every later release.

The files in v1/ are frozen. Never edit or regenerate one: give a new field a default, and add a
sample for a new kind of result.
"""

import json
import pkgutil
import re
import shutil
from pathlib import Path

import pytest

import infer
from infer.output import views
from infer.output.drawing import sketches
from infer.output.kinds import module_for
from infer.output.save import tables
from infer.output.serial import to_plain
from infer.output.style import PlotStyle
from infer.stats.result import Result
from infer.stats.toys.store import Store

STORED = Path(__file__).parent / "v1"
WITHOUT_A_FIGURE = re.compile("count-(convert|global|onoff|poisson|sensitivity|ttest)")
RESULTS = sorted((STORED / "saved").glob("*.json"))


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "v1"))


def holds(new, old):
    """Whether all of `old` is in `new`, which may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def kinds(parent):
    for child in parent.__subclasses__():
        if child.__module__.startswith("infer.") and child.__struct_config__.tag != child.__name__:
            yield child.__struct_config__.tag
        yield from kinds(child)


def test_every_kind_of_result_has_a_sample():
    for module in pkgutil.iter_modules(views.__path__):
        module_for("views", module.name)
    assert {path.stem for path in RESULTS} == set(kinds(Result))


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_result_opens_whole_and_can_be_shown(path):
    result = infer.read_result(path)
    assert result.kind == path.stem and holds(to_plain(result), json.loads(path.read_bytes()))
    assert tables(result)
    plots = module_for("plots", result.kind)
    if plots and not WITHOUT_A_FIGURE.match(result.kind):
        assert next(iter(sketches(result, PlotStyle()).values()))().axes


def test_the_config_runs_every_command(copy, cli):
    tasks = cli("run", "batch.yaml", "--json").json["tasks"]
    assert len(tasks) == 31 and {task["status"] for task in tasks.values()} == {"done"}


def test_the_baseline_is_compared_in_full(copy, cli):
    recorded = json.loads(Path("baseline.json").read_bytes())["tasks"]
    tasks = cli("regress", "regress.yaml", "--json").json["tasks"]
    assert {n: task["compared"] for n, task in tasks.items()} == {
        name: len(quantities) for name, quantities in recorded.items()
    }


def test_the_toys_are_taken_up_by_a_later_release(copy, cli, monkeypatch):
    monkeypatch.setattr("infer.__version__", "99")
    monkeypatch.setattr(Store, "write", lambda *_: pytest.fail("made toys again"))
    options = ("--toys", 100, "--seed", 7, "--toy-folder", "toys", "--json")
    saved = json.loads(Path("saved/test.json").read_bytes())
    assert cli("test", "workspace.json", *options).json["cls"] == saved["cls"]
