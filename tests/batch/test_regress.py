import json
from xml.etree import ElementTree

import pytest

from infer.cli.command import ResultCommand
from infer.errors import FitError


@pytest.fixture
def config(project, cli):
    path = project(workspaces="counting.yaml")
    assert cli("regress", path, "--update").status == 0
    return path


@pytest.fixture
def baseline(config):
    return config.with_suffix(".baseline.json")


def change(baseline, how):
    content = json.loads(baseline.read_text())
    how(content["tasks"])
    baseline.write_text(json.dumps(content))


def test_an_unchanged_batch_passes_and_writes_nothing(config, baseline, cli):
    assert cli("regress", config, "--json").json["passed"] is True
    assert not (config.parent / "results").exists()
    assert "counting.yaml" not in baseline.read_text()
    assert len(baseline.read_text().splitlines()) < 60


def test_one_more_event_fails_and_names_the_quantity(config, cli, edit, tmp_path):
    edit(config.parent / "counting.yaml", "[14]", "[15]")
    outcome = cli("regress", config, "--junit", "report.xml", "--json")
    assert outcome.status == 1
    moved = {
        d["quantity"]: d for d in json.loads(outcome.stdout)["tasks"]["counting.fit"]["differences"]
    }
    # With one bin, the best fit is (observed - background) / signal.
    assert moved["parameters/mu/value"]["baseline"] == pytest.approx(2.5 / 8, abs=1e-4)
    assert moved["parameters/mu/value"]["now"] == pytest.approx(3.5 / 8, abs=1e-4)
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert "observed: " in suite.find("testcase[@name='counting.limit']/failure").text
    assert cli("regress", config, "--update").status == 0
    assert cli("regress", config).status == 0


@pytest.mark.parametrize(
    ("how", "words"),
    [
        (lambda tasks: tasks.pop("counting.fit"), "not in the baseline"),
        (lambda tasks: tasks.update(gone={}), "not in the config"),
        (lambda tasks: tasks["counting.limit"].pop("observed"), "not in the baseline"),
        (lambda tasks: tasks["counting.limit"].update(gone=1.0), "missing"),
        (lambda tasks: tasks["counting.limit"].update(observed=None), "moved"),
        (lambda tasks: tasks["counting.fit"].update(converged=1), "moved"),
    ],
)
def test_whatever_is_on_one_side_only_fails(config, baseline, cli, how, words):
    change(baseline, how)
    outcome = cli("regress", config)
    assert outcome.status == 1
    assert words in outcome.stdout


def test_a_missing_baseline_fails_and_a_newer_one_is_refused(config, baseline, cli, edit):
    edit(baseline, '"baseline_version": 1', '"baseline_version": 2')
    outcome = cli("regress", config, "--update")
    assert (outcome.status, "Upgrade" in outcome.stderr) == (2, True)
    baseline.unlink()
    outcome = cli("regress", config)
    assert (outcome.status, "--update" in outcome.stderr) == (1, True)


@pytest.mark.parametrize(
    ("factor", "keys", "status"),
    [
        (1.0005, {}, 0),
        (1.002, {}, 1),
        (1.002, {"tolerances": {"observed": {"rel": 0.01}}}, 0),
        (1.002, {"tolerances": {"*.limit/obs*": {"abs": 0.01}, "*": {"rel": 0}}}, 0),
        (1.0005, {"tolerances": {"observed": {"rel": 1e-4}}}, 1),
        (2, {"ignore": "observed"}, 0),
        (1, {"tolerances": {"obsreved": {"rel": 1e-4}}}, 2),
    ],
)
def test_tolerances(project, baseline, cli, factor, keys, status):
    def scale(tasks):
        tasks["counting.limit"]["observed"] *= factor

    change(baseline, scale)
    assert cli("regress", project(workspaces="counting.yaml", **keys)).status == status


def test_a_failed_task_is_never_recorded(config, baseline, cli, monkeypatch):
    recorded = baseline.read_text()
    compute = ResultCommand.compute

    def failing(command, context, values):
        if command.name == "limit":
            raise FitError("No minimum.")
        return compute(command, context, values)

    monkeypatch.setattr(ResultCommand, "compute", failing)
    outcome = cli("regress", config, "--update")
    assert (outcome.status, "No minimum." in outcome.stdout) == (1, True)
    assert baseline.read_text() == recorded


def test_coverage_is_recorded_at_every_true_value(project, cli):
    task = {"command": "coverage", "workspaces": "counting.yaml", "options": {"toys": 20}}
    config = project(task)
    assert cli("regress", config, "--update").status == 0
    baseline = json.loads((config.parent / "batch.baseline.json").read_text())
    recorded = baseline["tasks"]["counting.coverage"]
    assert recorded["methods/0/method"] == "profile"
    assert all(0 < recorded[f"methods/0/coverage/{index}"] <= 1 for index in range(9))
