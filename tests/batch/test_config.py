import json

import pytest

from infer.batch.plan import make_plan
from infer.cli.batches import CommandLine
from infer.minimize.fitter import Fitter


@pytest.mark.parametrize(
    ("task", "keys", "words"),
    [
        ({"command": "fit"}, {"ouptut": "x"}, ["ouptut", "'output'"]),
        ({"command": "fit"}, {"version": 2}, ["version 2", "Upgrade"]),
        ({"command": "fit"}, {"options": {"asimow": True}}, ["asimow", "'asimov'"]),
        ({"command": "fit"}, {"tolerances": {"z": {"rel": -1}}}, ["rel"]),
        ({"command": "fit", "option": {}}, {}, ["'option'", "'options'"]),
        ({"command": "limt"}, {}, ["task 2", "'limit'"]),
        ({"command": "limit --cls"}, {}, ["'--cls' belongs under"]),
        ({"command": "count"}, {}, ["poisson"]),
        ({"command": "run"}, {}, ["cannot be part of a batch"]),
        ({"command": "convert"}, {}, ["cannot be part of a batch"]),
        ({"command": "plot", "arguments": "results/*.fit.json"}, {}, ["no result of an earlier"]),
        ({"command": "hepdata", "arguments": "results/*", "formats": "pdf"}, {}, [".zip"]),
        ({"command": "report", "options": {"folder": "paper"}}, {}, ["paper", "{task}"]),
        ({"command": "scan", "options": {"param": "muu"}}, {}, ["muu", "'mu'"]),
        ({"command": "yields", "options": {"display": "search.json"}}, {}, ["search.json"]),
        ({"command": "compare", "arguments": "batch.yaml"}, {}, ["counting.compare"]),
        ({"command": "grid", "arguments": ["counting.yaml"]}, {}, ["'grid'", "--patches"]),
        ({"command": "limit"}, {}, ["counting.limit.json", "`name`"]),
        ({"command": "fit", "options": {"mions": "mu"}}, {}, ["mions", "'minos'"]),
        ({"command": "fit", "options": {"asimov": "no"}}, {}, ["true or false"]),
        ({"command": "fit", "options": {"poi": ["a", "b"]}}, {}, ["one value"]),
        ({"command": "fit", "options": {"poi": None}}, {}, ["a number or a text"]),
        ({"command": "fit", "options": {"output": "x.json"}}, {}, ["formats"]),
        ({"command": "fit", "options": {"patch": "gone.json"}}, {}, ["gone.json"]),
        ({"command": "fit", "options": {"fix": "lumi"}}, {}, ["counting.fit", "lumi"]),
        ({"command": "limit", "name": "x", "options": {"cl": 95}}, {}, ["--cl", "0.95"]),
        ({"command": "fit", "formats": ["xls"]}, {}, ["xls", ".csv"]),
        ({"command": "fit", "workspaces": "*.xml"}, {}, ["no file matches"]),
    ],
)
def test_a_fault_anywhere_stops_the_run_before_any_work(project, cli, task, keys, words):
    config = project({"command": "limit"}, task, **keys)
    outcome = cli("run", config)
    assert outcome.status == 2
    assert [word for word in ["batch.yaml", *words] if word not in outcome.stderr] == []
    assert not (config.parent / "results").exists()


def test_checking_makes_no_fit(project, monkeypatch):
    plan = make_plan(project({"command": "report"}, {"command": "posterior"}), CommandLine())
    monkeypatch.setattr(Fitter, "_descend", lambda *_: pytest.fail("fitted"))
    plan.check_inputs(plan.tasks)
    with pytest.raises(pytest.fail.Exception, match="fitted"), plan.inside():
        plan.commands.compute(plan.tasks[0], {}, write=False)


def test_all_faults_are_reported_together(project, cli):
    outcome = cli("run", project({"command": "fitt"}, {"command": "limit", "options": {"cl": 0}}))
    assert "task 1" in outcome.stderr
    assert "task 2" in outcome.stderr


def test_options_mean_what_they_do_on_the_command_line(project, cli, monkeypatch):
    options = {"fix": {"lumi": None, "jes": -0.5}, "bounds": {"mu": [-1, 5]}, "minos": ["mu_top"]}
    task = {"command": "fit", "workspaces": "search.json", "options": options}
    config = project(task, options={"asimov": True})
    assert cli("run", config).status == 0
    monkeypatch.chdir(config.parent)
    typed = "--fix lumi --fix jes=-0.5 --bounds mu=-1:5 --minos mu_top --asimov --json"
    direct = cli("fit", "search.json", *typed.split())
    assert (config.parent / "results" / "search.fit.json").read_text() == direct.stdout


def test_a_command_without_a_workspace_takes_arguments(project, cli):
    options = {"method": "upper", "cl": 0.9}
    config = project({"command": "count poisson", "arguments": [0], "options": options})
    assert list(cli("run", config, "--json").json["tasks"]) == ["count-poisson"]
    saved = json.loads((config.parent / "results" / "count-poisson.json").read_text())
    assert saved["upper"] == pytest.approx(2.302585)


def test_workspaces_of_one_name_in_several_folders_stay_apart(project, cli):
    config = project({"command": "fit"}, workspaces="runs/*/model.yaml")
    for year in ("2017", "2018"):
        folder = config.parent / "runs" / year
        folder.mkdir(parents=True)
        (folder / "model.yaml").write_text((config.parent / "counting.yaml").read_text())
    assert list(cli("run", config, "--json").json["tasks"]) == ["2017_model.fit", "2018_model.fit"]
