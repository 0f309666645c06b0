"""The command lines of ../shared/cases, against their reference values."""

import json
import shlex
from functools import reduce
from pathlib import Path

import pytest

FILES = sorted((Path(__file__).resolve().parents[2] / "shared" / "cases").glob("*.json"))
CASES = [
    pytest.param(case, id=f"{file.stem}: {case['run']}")
    for file in FILES
    for case in json.loads(file.read_text())
]


def child(node, key):
    return node[int(key)] if isinstance(node, list) else node[key]


# Without the folder, the one empty case lets the `shared` fixture say why it skips.
@pytest.mark.parametrize("case", CASES or [None])
def test_reference_case(case, shared, cli, monkeypatch):
    monkeypatch.chdir(shared)
    outcome = cli(*shlex.split(case["run"]), "--json")
    if "refuse" in case:
        assert outcome.status == 2
        assert [word for word in case["refuse"] if word not in outcome.stderr] == []
        return
    result = outcome.json
    for path, wanted in case.get("expect", {}).items():
        if isinstance(wanted, dict):
            rel, absolute = wanted.get("rel", 0), wanted.get("abs", 0)
            wanted = pytest.approx(wanted["value"], rel=rel, abs=absolute)
        assert reduce(child, path.split("/"), result) == wanted, path
    if "warns" in case:
        warnings = " ".join(result["warnings"]).lower()
        assert any(word.lower() in warnings for word in case["warns"])
