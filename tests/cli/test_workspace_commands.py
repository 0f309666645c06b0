import json
import os
import subprocess
import sys

import pyhf
import pytest

from tests.workspace.examples import example, write


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_edits_pipe_and_stay_valid_for_pyhf(cli, tmp_path):
    path = write(tmp_path / "w.json", example())
    text = cli("convert", path, "--to", "yaml").stdout
    text = cli("workspace", "prune", "-", "-c", "CR", "-t", "shapesys", stdin=text).stdout
    text = cli("workspace", "rename", "-", "-c", "S*", "2018_*", stdin=text).stdout
    outcome = cli("workspace", "combine", path, "-", stdin=text)
    assert "'jet_scale', 'lumi', 'mu'" in outcome.stderr
    assert pyhf.Workspace(outcome.json).model().config.channels == ["2018_R", "CR", "SR"]
    outcome = cli("workspace", "diff", path, "-", "--strict", stdin=outcome.stdout)
    assert outcome.status == 1
    assert "channel '2018_R'" in outcome.stdout


def test_a_refusal_writes_nothing_and_no_input_is_replaced(cli, tmp_path):
    path = write(tmp_path / "w.json", example())
    assert cli("workspace", "prune", path, "-c", "typo", "-o", "out.json").status == 2
    assert "is an input" in cli("workspace", "prune", path, "-c", "CR", "-o", path).stderr
    assert "end the name in" in cli("convert", path, "-o", "out.txt").stderr
    assert list(tmp_path.iterdir()) == [path]
    assert json.loads(path.read_text()) == example()


def test_the_starter_is_sound_and_its_config_runs(cli, tmp_path):
    assert cli("init").status == 0
    assert cli("check", "--strict").status == 0
    assert cli("run", "run.yaml").status == 0
    limit = json.loads((tmp_path / "results/workspace.limit.json").read_text())
    assert 0 < limit["observed"] < 10


def test_init_replaces_nothing_unasked(cli, tmp_path):
    mine = write(tmp_path / "run.yaml", "mine")
    assert "--force" in cli("init").stderr
    assert list(tmp_path.iterdir()) == [mine]
    assert cli("init", "--force").status == 0


def test_from_a_table_to_a_reinterpretation(cli, tmp_path):
    table = write(tmp_path / "t.csv", "observed,background,uncertainty,signal\n51,50,3,12\n")
    assert cli("init", "--table", table).status == 0
    assert cli("workspace", "prune", "-s", "signal", "-o", "background.json").status == 0
    assert cli("workspace", "reinterpret", "background.json", "-o", "s.csv").status == 0
    signal = write(
        tmp_path / "s.csv", (tmp_path / "s.csv").read_text().replace("0,0,0,0", "0,12,0,0")
    )
    assert cli("workspace", "reinterpret", "background.json", "-o", signal).status == 2
    assert cli("workspace", "reinterpret", "background.json", signal, "-o", "p.json").status == 0
    patched = cli("convert", "background.json", "-p", "p.json").stdout
    assert (
        cli("workspace", "diff", "workspace.yaml", "-", "--json", stdin=patched).json["differences"]
        == []
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_arguments_that_are_not_utf_8(cli, tmp_path):
    name = write(tmp_path / os.fsdecode(b"caf\xe9.json"), example()).name
    assert list(cli("inspect", name, "--json").json["provenance"]["inputs"]) == [r"caf\xe9.json"]
    outcome = cli("workspace", "rename", name, "-c", "SR", name)
    assert outcome.status == 2 and "not UTF-8" in outcome.stderr


@pytest.mark.parametrize("command", [["convert"], ["workspace", "prune", "-c", "CR"]])
def test_histograms_that_the_input_names_are_not_overwritten(cli, tmp_path, command):
    assert cli("convert", write(tmp_path / "w.json", example()), "-o", "a.xml").status == 0
    (tmp_path / "a.xml").rename("original.xml")
    outcome = cli(*command, "original.xml", "-o", "a.xml")
    assert (outcome.status, "is an input" in outcome.stderr) == (2, True)


@pytest.mark.parametrize("command", ["fit", "convert"])
def test_a_file_on_standard_input_is_not_overwritten(tmp_path, command):
    path = write(tmp_path / "w.json", example())
    before = path.read_bytes()
    with path.open() as stream:
        arguments = [sys.executable, "-m", "infer", command, "-", "-o", path]
        done = subprocess.run(arguments, stdin=stream, capture_output=True, check=False)
    assert (done.returncode, path.read_bytes()) == (2, before)
