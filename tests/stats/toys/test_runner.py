"""Seeds, chunks, saved toys, failures and workers."""

import json
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import infer
from infer import progress
from infer.errors import FitError, InputError
from infer.stats import hypotest
from infer.stats.context import Context
from infer.stats.interval import interval
from infer.stats.limit import limit
from infer.stats.toys import runner as runner_module
from infer.stats.toys.draw import Sampler, distinct
from infer.stats.toys.observed import Observed
from infer.stats.toys.options import ToyOptions
from infer.stats.toys.runner import Ensemble, chunk_size, open_runner
from infer.stats.toys.tails import counted
from tests.small_workspaces import one_bin


@pytest.fixture(scope="module")
def model(workspaces):
    return infer.load(workspaces / "search.json")


def first_bin(fitter, toys, truth):
    return toys[:, 0]


def made(model, toys, measure=first_bin, **options):
    context = Context(model, 0.0)
    with open_runner(context, ToyOptions(**options), "test") as runner:
        (values,) = runner.run([Ensemble("nominal", "", context.nominal(1.0), measure)], toys)
    return values[:, 0], runner


@contextmanager
def after_each_chunk(action):
    @contextmanager
    def listener(description, total):
        yield lambda steps: action()

    with progress.listening(listener):
        yield


@pytest.fixture
def chunks_made(monkeypatch):
    calls, real = [], runner_module._run_chunk
    monkeypatch.setattr(
        runner_module, "_run_chunk", lambda *a: calls.append(a[1].number) or real(*a)
    )
    return calls


def test_a_longer_run_begins_with_the_same_toys(model):
    size = chunk_size(model)
    short, long = made(model, size + 10)[0], made(model, 3 * size)[0]
    assert (short == long[: size + 10]).all()
    assert (long[:size] != long[size : 2 * size]).any()
    assert (made(model, size + 10, seed=2)[0] != short).any()


def test_jobs_change_nothing(model):
    assert hypotest.test(model, toys=1500, jobs=2) == hypotest.test(model, toys=1500)
    small = one_bin(3.0, 4.0, 2, error=2.0)
    assert interval(small, toys=200, jobs=2) == interval(small, toys=200)


def test_a_cluster_that_loses_a_worker_changes_nothing(model, dask_cluster):
    toys = 4 * chunk_size(model)

    def kill_one():
        if len(dask_cluster.workers) == 2:
            dask_cluster.kill_worker()

    with after_each_chunk(kill_one):
        found = hypotest.test(model, toys=toys, scheduler=dask_cluster.address)
    assert len(dask_cluster.workers) == 1
    assert found == hypotest.test(model, toys=toys)


def test_resume_after_an_interrupt_and_extend(model, tmp_path, chunks_made):
    size = chunk_size(model)

    def interrupt():
        if len(chunks_made) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), after_each_chunk(interrupt):
        made(model, 3 * size, folder=tmp_path)
    made(model, 3 * size, folder=tmp_path)
    extended = made(model, 4 * size + 5, folder=tmp_path)[0]
    assert chunks_made == [0, 1, 2, 3, 4]
    assert (extended == made(model, 4 * size + 5)[0]).all()


def test_resume_after_a_kill(model, workspaces, tmp_path):
    toys = 5 * chunk_size(model)
    command = [sys.executable, "-m", "infer", "test", workspaces / "search.json"]
    with subprocess.Popen([*command, "--toys", "9999999", "--toy-folder", tmp_path]) as process:
        while not any(tmp_path.glob("*.npy")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert any(tmp_path.glob("*.npy"))
    assert hypotest.test(model, toys=toys, toy_folder=tmp_path) == hypotest.test(model, toys=toys)


def test_an_extended_limit_uses_its_saved_toys(tmp_path, chunks_made):
    model = infer.load(one_bin(2.0, 1.0, 2))
    size = chunk_size(model)
    limit(model, toys=size, toy_folder=tmp_path)
    chunks_made.clear()
    extended = limit(model, toys=size + 500, toy_folder=tmp_path)
    assert chunks_made.count(0) < chunks_made.count(1) / 3
    assert extended == limit(model, toys=size + 500)


def test_a_damaged_chunk_is_made_again(model, tmp_path):
    values = made(model, 50, folder=tmp_path)[0]
    (path,) = tmp_path.glob("*.npy")
    path.write_bytes(path.read_bytes()[:-30])
    assert (made(model, 50, folder=tmp_path)[0] == values).all()


@pytest.mark.parametrize(
    ("workspace", "loading", "options", "cause"),
    [
        (one_bin(2.0, 1.1, 2), {}, {}, "model"),
        (one_bin(2.0, 1.0, 3), {}, {}, "model"),
        (one_bin(2.0, 1.0, 2), {"asimov": True}, {}, "model"),
        (one_bin(2.0, 1.0, 2), {"bounds": {"mu": (0, 5)}}, {}, "model"),
        (one_bin(2.0, 1.0, 2), {}, {"seed": 5}, "seed"),
        (one_bin(2.0, 1.0, 2), {}, {"hybrid": True}, "kind of toys"),
        (one_bin(2.0, 1.0, 2), {}, {"mu": 2.0}, "question"),
        (one_bin(2.0, 1.0, 2), {}, {"statistic": "t"}, "question"),
    ],
)
def test_other_saved_toys_are_refused_and_kept(tmp_path, workspace, loading, options, cause):
    hypotest.test(one_bin(2.0, 1.0, 2), toys=20, toy_folder=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=f"another {cause}"):
        hypotest.test(infer.load(workspace, **loading), toys=20, toy_folder=tmp_path, **options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_bad_manifest_is_refused(model, tmp_path):
    made(model, 5, folder=tmp_path)
    manifest = tmp_path / "infer-toys.json"
    for text, cause in ((json.dumps({"format_version": 99}), "version 99"), ("{", "Cannot read")):
        manifest.write_text(text)
        with pytest.raises(InputError, match=cause):
            made(model, 5, folder=tmp_path)
    manifest.unlink()
    with pytest.raises(InputError, match="holds toys"):
        made(model, 5, folder=tmp_path)


def test_failed_toys_are_reported(model):
    def failing(every):
        return lambda fitter, toys, truth: np.where(np.arange(len(toys)) % every, 1.0, np.nan)

    values, runner = made(model, 500, failing(100))
    assert runner.finish().failed == 5
    assert "5 of 500 toys failed" in runner.context.warnings[-1]
    assert counted(values, 0.5).error > 0.01
    with pytest.raises(FitError, match="no fair sample"):
        made(model, 500, failing(10))


def test_memory_grows_only_by_the_statistics(model):
    def peak(toys):
        tracemalloc.start()
        made(model, toys)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(102_400) - peak(2048) < 3 * 8 * 100_000


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 30), st.integers(1, 4)),
        elements=st.sampled_from([0, 1, 2, 2.5, -7, 1e15]),
    )
)
def test_distinct_rows_restore_the_data(data):
    first, places = distinct(data)
    assert (data[first][places] == data).all()


def test_log_ratio_is_that_of_the_likelihood(model):
    context, rng = Context(model, 0.0), np.random.default_rng(0)
    sampler = Sampler(model.likelihood, model.poi, hybrid=False)
    truth, rival = context.truth(0.0), context.truth(2.0)
    draw = sampler.draw(rng, truth, 20)
    own, other = (model.likelihood.deviance(x, draw.data) for x in (truth, rival))
    assert sampler.log_ratio(draw, rival) == pytest.approx((own - other) / 2, abs=1e-8)


def test_a_toy_equal_to_the_data_ties_exactly(model):
    context = Context(model, 0.0)
    observed = Observed(context, context.positive_box)
    tested = observed.hypothesis(1.0)
    statistic = observed.statistic(tested, one_sided=True)
    toys = np.tile(context.data, (100, 1))
    assert (statistic(context.fitter, toys, tested.truth) == statistic.observed).all()
    fitted = replace(statistic, data=None)(context.fitter, toys, tested.truth)
    assert counted(fitted, statistic.observed).value == 1


@pytest.mark.parametrize(("name", "mu", "toys"), [("trilepton", 0.8, 2000), ("fourtop", 3.0, 256)])
def test_published_toys_converge_and_agree_with_minuit(shared, name, mu, toys):
    path = shared / "workspaces" / f"{name}.json"
    context = Context(path, 0.0)
    observed = Observed(context, context.positive_box)
    tested = observed.hypothesis(mu)
    statistic = observed.statistic(tested, one_sided=False)
    data = context.model.likelihood.sample(np.random.default_rng(1), tested.truth, toys)
    heights = statistic(context.fitter, data, tested.truth)
    assert np.isfinite(heights).all()
    minuit = Context(infer.load(path, minimizer="minuit"), 0.0).fitter
    assert statistic(minuit, data[:3], tested.truth) == pytest.approx(heights[:3], abs=1e-3)
