"""A pool on a running Dask cluster, which reruns the tasks of any worker that is lost."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, Scheduler, Worker, WorkerPlugin, get_worker
from distributed.comm.core import CommClosedError

import infer
from infer.errors import InferError, InputError
from infer.parallel.base import (
    POLL_SECONDS,
    Pool,
    RemotePool,
    use_one_thread,
)

CONNECT_SECONDS = 10
PLUGIN_PREFIX = "infer-payload-"


class PayloadPlugin(WorkerPlugin):
    """Holds the payload on every worker. Unlike scattered data, it reaches late joiners."""

    def __init__(self, payload: object) -> None:
        self.pickled = pickle.dumps(payload, pickle.HIGHEST_PROTOCOL)
        self.version = infer.__version__

    def setup(self, worker: Worker) -> None:
        use_one_thread()
        self.copies = threading.local()

    def payload(self) -> Any:
        """This thread's own copy, so that a payload need not be thread-safe."""
        if self.version != infer.__version__:
            raise InputError(
                f"A Dask worker has infer {infer.__version__}, and this is {self.version}. "
                "Install the same version everywhere."
            )
        if not hasattr(self.copies, "payload"):
            self.copies.payload = pickle.loads(self.pickled)
        return self.copies.payload


class ClusterPool[Payload](RemotePool[Payload]):
    def __init__(self, payload: Payload, client: Any, plugin: str) -> None:
        super().__init__(payload)
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._plugin = plugin
        self._threads: int | None = None
        self._counted_at = 0.0

    @property
    def size(self) -> int:
        if self._threads is None or time.monotonic() > self._counted_at + POLL_SECONDS:
            threads = sum(self._client.nthreads().values())
            if threads == 0 and self._threads != 0:
                logging.getLogger("infer").warning("Waiting for a worker to join the cluster.")
            self._threads, self._counted_at = threads, time.monotonic()
        return max(self._threads or 0, 1)

    def submit[Task, Answer](
        self, function: Callable[[Payload, Task], Answer], task: Task
    ) -> Future[Answer]:
        # As bytes, since Dask would look for tasks of its own inside tuples and lists.
        call = pickle.dumps((function, task), pickle.HIGHEST_PROTOCOL)
        future: Future[Answer] = self._executor.submit(run_infer_task, self._plugin, call)
        return future


@contextmanager
def cluster_pool[Payload](payload: Payload, address: str) -> Iterator[Pool[Payload]]:
    with _connect(address) as client:
        plugin = PLUGIN_PREFIX + client.id
        try:
            _send_payload(client, payload, plugin)
            yield ClusterPool(payload, client, plugin)
        except KilledWorker:
            raise InferError(
                "One task killed several Dask workers in turn, which usually means that they "
                "ran out of memory. See their logs."
            ) from None
        except CancelledError, CommClosedError:
            raise InferError(f"Lost the Dask scheduler at {address}.") from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(plugin)


def _connect(address: str) -> Any:
    try:
        if not address.strip():
            raise ValueError("the address is empty")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None


def _send_payload(client: Any, payload: object, plugin: str) -> None:
    try:
        for orphan in client.run_on_scheduler(_orphaned_plugins):
            with suppress(ValueError):  # Another client removed it first.
                client.unregister_worker_plugin(orphan)
        client.register_plugin(PayloadPlugin(payload), name=plugin)
    except ImportError as error:
        raise InputError(
            f"The Dask cluster cannot import infer ({error}). "
            "Install it for the scheduler and for every worker."
        ) from None


def _orphaned_plugins(dask_scheduler: Scheduler) -> list[str]:
    """The payloads left behind by runs that were killed."""
    return [
        name
        for name in dask_scheduler.worker_plugins
        if name.startswith(PLUGIN_PREFIX)
        and name.removeprefix(PLUGIN_PREFIX) not in dask_scheduler.clients
    ]


def run_infer_task(plugin: str, call: bytes) -> Any:
    holder = get_worker().plugins[plugin]
    assert isinstance(holder, PayloadPlugin)
    payload = holder.payload()
    function, task = pickle.loads(call)
    return function(payload, task)
