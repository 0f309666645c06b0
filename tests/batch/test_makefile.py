"""The Makefile's rules, run on a copy of the repository with the environment of these tests."""

import json
import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


@pytest.fixture
def make(root, tmp_path):
    shutil.copy(root / "Makefile", tmp_path)
    for folder in ("workspaces", "configs"):
        shutil.copytree(root / folder, tmp_path / folder)
    # --old-file keeps make from installing anything.
    command = ["make", f"VENV={sys.prefix}", f"--old-file={sys.prefix}/installed"]
    # An outer make exports its flags and the variables of its command line.
    outer = ("MAKE", "ARGS", "CONFIG", "JOBS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(outer)}
    return lambda *targets: subprocess.run(
        [*command, *targets], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def test_pattern_rules_work_side_by_side(make, tmp_path):
    targets = ["results/counting.limit.pdf", "results/search.limit.json", "results/search.fit.json"]
    done = make("-j3", *targets)
    assert done.returncode == 0, done.stderr
    for name, kind in (("counting", "limit"), ("search", "limit"), ("search", "fit")):
        assert json.loads((tmp_path / f"results/{name}.{kind}.json").read_text())["kind"] == kind
    assert (tmp_path / targets[0]).read_bytes().startswith(b"%PDF")
    assert make("--question", *targets).returncode == 0


def test_make_regress_names_what_one_more_event_moves(make, tmp_path, edit):
    edit(tmp_path / "workspaces" / "counting.yaml", "data: [14]", "data: [15]")
    done = make("regress", "CONFIG=configs/examples.yaml")
    assert done.returncode != 0
    moved = [line.split()[:2] for line in done.stdout.splitlines() if " moved " in line]
    assert ["counting.limit", "observed"] in moved
    assert ["counting.fit", "parameters/mu/value"] in moved
    assert all(task.startswith("counting.") for task, _ in moved)
