"""A benchmark must never count the time of a wrong answer."""

import importlib
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def bench(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    names = ("answers", "catalog", "comparison", "timing")
    return SimpleNamespace(**{name: importlib.import_module(name) for name in names})


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"band": [1.0, 2.001]}, "ok"),
        ({"band": [1.0, 2.1]}, "wrong"),
        ({"band": [1.0, None]}, "wrong"),
        ({"band": [1.0, float("nan")]}, "wrong"),
        ({"band": [1.0]}, "incomplete"),
    ],
)
def test_answers_are_held_to_the_reference(bench, answer, status):
    run = bench.timing.Run(answer=answer)
    bench.answers.judge(run, bench.answers.one_by_one({"band": {"value": [1, 2], "rel": 0.002}}))
    assert run.status == status


@pytest.mark.parametrize(
    ("limits", "statuses"),
    [
        ([1.0], ["unchecked"]),
        ([1.0, 2.0], ["unchecked", "unchecked"]),
        ([2.0, 1.0, 1.01], ["wrong", "ok", "ok"]),
    ],
)
def test_without_a_reference_another_tool_must_agree(bench, limits, statuses):
    runs = {str(n): bench.timing.Run(answer={"observed": limit}) for n, limit in enumerate(limits)}
    bench.answers.judge_between(runs, ["observed"], {})
    assert [run.status for run in runs.values()] == statuses


def test_the_ratio_is_per_toy_and_to_the_fastest_correct_peer(bench):
    peers = {"hasty": {"toys": 10}, "careful": {"toys": 10}}
    job = bench.catalog.Job(name="", title="", workspace="", command="", toys=1000, peers=peers)
    run = bench.timing.Run
    runs = {
        "infer": run("ok", seconds=2),
        "hasty": run("wrong", seconds=0.1),
        "careful": run("ok", seconds=3, loaded_seconds=1),
    }
    row = bench.comparison.Row(job, runs)
    assert row.ratio() == pytest.approx(50)
    runs["infer"].status = "wrong"
    assert row.ratio() is None


@pytest.mark.parametrize(
    ("program", "timeout", "status"),
    [
        ("print(1)", 60, "unchecked"),
        ("print('not JSON')", 60, "failed"),
        ("print(1); exit(3)", 60, "failed"),
        ("import time; time.sleep(60)", 0.05, "stopped"),
    ],
)
def test_a_run_ends_in_a_status(bench, program, timeout, status):
    run = bench.timing.run_once([sys.executable, "-c", program], bench.timing.read_json, timeout)
    assert run.status == status


def test_every_job_has_a_reference_or_a_tool_to_compare_with(bench, shared):
    for job in bench.catalog.load_jobs():
        assert bench.answers.reference(job) or job.compare, job.name
