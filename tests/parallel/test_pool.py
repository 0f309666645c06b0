import itertools
import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from infer.errors import FitError, InferError, InputError
from infer.parallel import open_pool


class CountedPayload:
    """Counts how often each process has unpickled it."""

    loads = 0

    def __setstate__(self, state):
        CountedPayload.loads += 1

    def __getstate__(self):
        return {"any": "state"}


def weighted_sum(weights, seed):
    return float(weights @ np.random.default_rng(seed).random(len(weights)))


def slow_square(seconds, task):
    time.sleep(seconds)
    return os.getpid(), task**2


def count_loads(payload, task):
    time.sleep(0.01)
    return os.getpid(), payload.loads


def fail(payload, task):
    raise FitError(f"no minimum in toy {task}")


def blas_threads(payload, task):
    import scipy.linalg  # noqa: F401  (it brings a second BLAS)

    return {library["num_threads"] for library in threadpool_info()}


def die(payload, task):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(params=["process", "local", "dask"])
def where(request):
    if request.param == "dask":
        return {"scheduler": request.getfixturevalue("dask_cluster").address}
    return {"jobs": 2 if request.param == "local" else 1}


def test_rounds_give_the_same_answers_everywhere(where):
    weights = np.arange(1000.0)
    with open_pool(weights, **where) as pool:
        for seeds in (range(9), [], range(20, 23)):
            expected = {index: weighted_sum(weights, seed) for index, seed in enumerate(seeds)}
            assert dict(pool.map(weighted_sum, seeds)) == expected


def test_tasks_are_drawn_as_needed_and_a_map_can_be_abandoned(where):
    tasks = itertools.count()
    with open_pool(2, **where) as pool:
        for index, answer in itertools.islice(pool.map(pow, tasks), 5):
            assert answer == 2**index
        assert next(tasks) <= 5 + 2 * pool.size
        assert dict(pool.map(pow, [10])) == {0: 1024}


def test_an_error_arrives_intact(where):
    with pytest.raises(FitError, match=r"^no minimum in toy 7$"), open_pool(0, **where) as pool:
        list(pool.map(fail, [7]))


def test_workers_use_one_blas_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with open_pool(None, jobs=2) as pool:
        assert dict(pool.map(blas_threads, [0])) == {0: {1}}


def test_jobs_must_be_positive():
    with pytest.raises(InputError, match="1 or more"), open_pool(None, jobs=0):
        pass


def test_a_killed_local_worker_is_an_error():
    with pytest.raises(InferError, match="was killed"), open_pool(None, jobs=2) as pool:
        list(pool.map(die, range(3)))


BUSY_PARENT = """
import os, time
from infer.parallel import open_pool
def work(payload, task):
    os.write(1, b"started\\n")
    time.sleep(600)
with open_pool(None, jobs=2) as pool:
    list(pool.map(work, range(10)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the script relies on fork")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_parent(stop):
    with subprocess.Popen(
        [sys.executable, "-c", BUSY_PARENT],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        parent.send_signal(stop)
        parent.communicate(timeout=60)  # The pipe ends only when every worker has gone.
    assert parent.returncode == -stop


def test_dask_workers_get_the_payload_once(dask_cluster):
    with open_pool(CountedPayload(), scheduler=dask_cluster.address) as pool:
        answers = [answer for _ in range(2) for _, answer in pool.map(count_loads, range(20))]
    assert set(answers) == {(worker.pid, 1) for worker in dask_cluster.workers}


def test_a_killed_dask_worker_loses_nothing(dask_cluster):
    seen = Counter()
    with open_pool(0.02, scheduler=dask_cluster.address) as pool:
        for index, (_, square) in pool.map(slow_square, range(30)):
            seen[index, square] += 1
            if len(seen) == 6:
                dask_cluster.kill_worker()
    assert seen == {(index, index**2): 1 for index in range(30)}


def test_the_payload_of_a_killed_run_is_cleared_by_the_next(dask_session):
    from distributed import Client

    from infer.parallel.cluster import PLUGIN_PREFIX, PayloadPlugin

    def payloads(dask_scheduler):
        return [name for name in dask_scheduler.worker_plugins if name.startswith("infer")]

    with Client(dask_session.address, set_as_default=False) as client:
        client.register_plugin(PayloadPlugin(None), name=PLUGIN_PREFIX + "gone")
        with open_pool(None, scheduler=dask_session.address):
            assert len(client.run_on_scheduler(payloads)) == 1
        assert client.run_on_scheduler(payloads) == []


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "", "nonsense://127.0.0.1:{port}"])
def test_an_unreachable_scheduler_is_named(address, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("infer.parallel.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Bound but not listening, so it refuses.
        address = address.format(port=reserved.getsockname()[1])
        with pytest.raises(InputError, match="Cannot reach"), open_pool(0, scheduler=address):
            pass


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setattr("infer.parallel.pool.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"dask\[distributed\]"), open_pool(0, scheduler=""):
        pass
