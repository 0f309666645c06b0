import json
import shutil
import signal
import subprocess
import sys

import pytest

from infer.cli.batches import CommandLine
from infer.cli.command import ResultCommand
from infer.errors import FitError
from infer.model.likelihood import Likelihood

# Dies as a kill would: with the third file to be saved half written.
KILLED_WHILE_WRITING = """
import os, pathlib, signal, sys
from infer.cli.main import main
write = pathlib.Path.write_bytes
def die(path, content):
    if "counting.limit.csv" in path.name:
        write(path, content[:10])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)
pathlib.Path.write_bytes = die
main()
"""


def statuses(outcome):
    return {name: task["status"] for name, task in outcome.json["tasks"].items()}


def repeated(cli, config):
    return {name for name, s in statuses(cli("run", config, "--json")).items() if s == "done"}


def files(config):
    folder = config.parent / "results"
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_second_run_does_no_fits(project, cli, monkeypatch):
    config = project()
    first = cli("run", config, "--json")
    assert list(statuses(first).values()) == ["done"] * 4
    monkeypatch.setattr(Likelihood, "__init__", lambda *_, **__: pytest.fail("built a model"))
    second = cli("run", config, "--json")
    assert list(statuses(second).values()) == ["unchanged"] * 4
    before, after = (run.json["tasks"]["search.limit"]["headline"] for run in (first, second))
    assert before == after
    assert set(after) == {"observed", "expected"}


def test_only_what_changed_is_repeated(project, cli, edit, monkeypatch):
    config = project()
    assert len(repeated(cli, config)) == 4
    edit(config.parent / "counting.yaml", "[14]", "[15]")
    assert repeated(cli, config) == {"counting.fit", "counting.limit"}
    (config.parent / "results" / "search.limit.csv").write_text("edited")
    (config.parent / "results" / "counting.fit.json").unlink()
    assert repeated(cli, config) == {"search.limit", "counting.fit"}
    edit(config, '"command": "limit"', '"command": "limit", "options": {"cl": 0.9}')
    assert repeated(cli, config) == {"counting.limit", "search.limit"}
    monkeypatch.setattr("infer.__version__", "99")
    assert len(repeated(cli, config)) == 4
    assert set(statuses(cli("run", config, "--force", "--json")).values()) == {"done"}


def test_a_changed_patch_repeats_its_task(project, cli, edit):
    config = project({"command": "fit", "workspaces": "counting.yaml", "options": {"patch": "p"}})
    patch = config.parent / "p"
    patch.write_text('[{"op": "replace", "path": "/observations/0/data", "value": [20]}]')
    assert repeated(cli, config) == {"counting.fit"}
    assert repeated(cli, config) == set()
    edit(patch, "20", "21")
    assert repeated(cli, config) == {"counting.fit"}


def test_a_killed_run_resumes_to_the_same_files(project, cli):
    config = project()
    cli("run", config)
    whole = files(config)
    shutil.rmtree(config.parent / "results")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, "run", config])
    assert killed.returncode == -signal.SIGKILL
    visible = {name: data for name, data in files(config).items() if not name.endswith(".part")}
    assert visible.items() < whole.items()
    assert repeated(cli, config) == {"counting.limit", "search.limit"}
    assert files(config) == whole


def test_processes_and_a_cluster_write_the_same_files(project, cli, dask_cluster):
    config = project()
    cli("run", config)
    alone = files(config)
    for option in (["--jobs", 2], ["--scheduler", dask_cluster.address]):
        shutil.rmtree(config.parent / "results")
        assert cli("run", config, *option).status == 0
        assert files(config) == alone


def test_a_failed_task_stops_no_other_and_is_tried_again(project, cli, monkeypatch):
    config = project()
    compute = ResultCommand.compute

    def failing(command, context, values):
        if (command.name, values.get("source")) == ("fit", "counting.yaml"):
            raise FitError("No minimum.")
        return compute(command, context, values)

    with monkeypatch.context() as patched:
        patched.setattr(ResultCommand, "compute", failing)
        outcome = cli("run", config)
    assert outcome.status == 1
    assert "3 done, 1 failed" in outcome.stdout
    assert "counting.fit failed: No minimum." in outcome.stderr
    assert repeated(cli, config) == {"counting.fit"}


def test_a_new_file_in_a_glob_repeats_the_grid(project, cli):
    options = {"patches": "signal_*.json", "pattern": "signal_{mass}"}
    config = project({"command": "grid", "workspaces": "counting.yaml", "options": options})
    assert "signal_*.json" in cli("run", config).stderr
    for mass, events in ((100, 20), (200, 10), (300, 5)):
        change = {"op": "replace", "path": "/channels/0/samples/0/data", "value": [events]}
        (config.parent / f"signal_{mass}.json").write_text(json.dumps([change]))
        assert repeated(cli, config) == {"counting.grid"}
    assert repeated(cli, config) == set()


def test_the_files_of_a_reports_folder_are_watched(project, cli, monkeypatch):
    monkeypatch.setattr("infer.output.report_folder.sketches", lambda *_: {})
    options = {"folder": "paper/{task}", "asymptotic": True}
    config = project({"command": "report", "workspaces": "counting.yaml", "options": options})
    assert cli("regress", config, "--update").status == 0
    assert not (config.parent / "paper").exists()
    assert (repeated(cli, config), repeated(cli, config)) == ({"counting.report"}, set())
    table = config.parent / "paper" / "counting.report" / "tables" / "pulls.tex"
    table.unlink()
    assert repeated(cli, config) == {"counting.report"} and table.exists()


def test_plots_and_exports_follow_the_results_that_they_take(project, cli, edit, monkeypatch):
    config = project(
        {"command": "limit"},
        {"command": "plot", "arguments": "results/*.limit.json", "formats": "svg"},
        {"command": "hepdata", "arguments": "results/search.limit.json"},
    )
    assert repeated(cli, config) == {"counting.limit", "search.limit", "plot", "hepdata"}
    drawn = files(config)["plot.svg"]
    assert b"counting.limit" in drawn and b"search.limit" in drawn
    assert repeated(cli, config) == set()
    edit(config.parent / "counting.yaml", "[14]", "[15]")
    assert repeated(cli, config) == {"counting.limit", "plot"}

    def failing(*_, **__):
        raise FitError("No minimum.")

    monkeypatch.setattr(CommandLine, "compute", failing)
    edit(config.parent / "counting.yaml", "[15]", "[16]")
    outcome = cli("run", config)
    assert outcome.status == 1 and "plot failed: It needs 'counting.limit'" in outcome.stderr


def test_a_glob_of_workspaces_does_not_take_up_the_results(project, cli):
    config = project({"command": "fit"}, workspaces="**/*.json")
    assert (repeated(cli, config), repeated(cli, config)) == ({"search.fit"}, set())


def test_a_task_adds_to_what_the_config_blinds(project, cli):
    task = {"command": "yields", "workspaces": "search.json", "options": {"blind": "CR_fakes"}}
    config = project(task, options={"blind": "SR"})
    assert cli("run", config).status == 0
    saved = json.loads(files(config)["search.yields.json"])
    assert saved["provenance"]["options"]["blind"] == ["SR", "CR_fakes"]


def test_names_with_an_equals_sign_stay_apart(project, cli, edit):
    task = {"command": "yields", "workspaces": "search.json", "options": {"blind": "jets=3"}}
    config = project(task, options={"blind": "jets=2"})
    edit(config.parent / "search.json", '"SR"', '"jets=2"')
    edit(config.parent / "search.json", '"CR_fakes"', '"jets=3"')
    assert cli("run", config).status == 0
    saved = json.loads(files(config)["search.yields.json"])
    assert saved["provenance"]["options"]["blind"] == ["jets=2", "jets=3"]


@pytest.mark.parametrize("command", ["run", "regress"])
@pytest.mark.parametrize("name", ["counting.yaml", "search.json", "batch.baseline.json"])
def test_a_summary_does_not_replace_what_the_batch_reads(project, cli, command, name):
    config = project({"command": "fit"})
    assert cli("regress", config, "--update").status == 0
    before = (config.parent / name).read_bytes()
    outcome = cli(command, config, "-o", config.parent / name)
    assert (outcome.status, (config.parent / name).read_bytes()) == (2, before)


def test_a_task_does_not_replace_the_input_of_another(project, cli):
    count = {"command": "count poisson", "name": "search", "arguments": 3}
    config = project({"command": "fit"}, count, output=".")
    outcome = cli("run", config)
    assert outcome.status == 2
    assert "search.json: it is an input" in outcome.stderr


def test_files_that_a_task_stops_writing_are_removed_unless_edited(project, cli):
    task = {"command": "fit", "workspaces": "counting.yaml"}
    config = project(task | {"formats": ["csv", "md"]})
    assert cli("run", config).status == 0
    (config.parent / "results" / "counting.fit.md").write_text("my notes")
    assert cli("run", project(task)).status == 0
    assert {name for name in files(config) if name[0] != "."} == {
        "counting.fit.json",
        "counting.fit.md",
    }


def test_a_changed_input_gets_new_toys_and_more_toys_extend_the_old(project, cli, edit):
    options = {"toys": 50, "toy-folder": "toys/{task}"}
    config = project({"command": "test", "workspaces": "counting.yaml", "options": options})
    folder = config.parent / "toys" / "counting.test"

    def stores_after_a_run():
        assert cli("run", config).status == 0
        return len(list(folder.rglob("infer-toys.json")))

    assert stores_after_a_run() == 1
    edit(config, ": 50", ": 60")
    assert stores_after_a_run() == 1
    edit(config.parent / "counting.yaml", "[14]", "[15]")
    assert stores_after_a_run() == 2


def test_a_task_wins_for_one_name_and_replaces_a_range(project, cli):
    own = {"fix": {"jes": 1}, "range": [0, 2], "points": 3}
    task = {"command": "scan", "workspaces": "search.json", "options": own}
    config = project(task, options={"fix": {"jes": 0.5, "lumi": 1}, "range": [0, 4]})
    assert cli("run", config).status == 0
    saved = json.loads(files(config)["search.scan.json"])
    assert saved["provenance"]["options"]["fix"] == {"jes": 1, "lumi": 1}
    assert saved["values"] == [0, 1, 2]
