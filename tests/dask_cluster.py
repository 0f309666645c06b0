"""A real Dask scheduler and two workers on loopback, each a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


class DaskCluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = []

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._run(
            "dask_scheduler", "--port=0", "--dashboard-address=127.0.0.1:0",
            f"--scheduler-file={file}",
        )  # fmt: skip
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def replenish(self):
        """Start workers until two are running."""
        from distributed import Client

        while len(self.workers) < 2:
            options = ("--no-nanny", "--nthreads=1", "--dashboard-address=127.0.0.1:0")
            self.workers.append(self._run("dask_worker", self.address, *options))
        pids = {worker.pid for worker in self.workers}
        deadline = time.monotonic() + 120
        with Client(self.address, set_as_default=False) as client:
            while set(client.run(os.getpid, on_error="ignore").values()) != pids:
                assert time.monotonic() < deadline
                time.sleep(0.1)

    def kill_worker(self):
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _run(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *options]
        environment = {
            "PYTHONPATH": str(ROOT),  # So that workers find the tests' own task functions.
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*command, "--host=127.0.0.1", "--no-dashboard"],
                env=os.environ | environment,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process


@pytest.fixture(scope="session")
def dask_session(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def dask_cluster(dask_session):
    """A cluster with `.address` and `.kill_worker()`, which has two workers as a test starts."""
    dask_session.replenish()
    return dask_session
