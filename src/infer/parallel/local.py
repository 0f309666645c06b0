"""A pool of processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from infer.errors import InferError
from infer.parallel.base import Pool, RemotePool, use_one_thread

# The state of a worker process.
_payload: Any = None
_between_tasks = threading.Lock()


class LocalPool[Payload](RemotePool[Payload]):
    def __init__(self, payload: Payload, executor: ProcessPoolExecutor, jobs: int) -> None:
        super().__init__(payload)
        self._executor = executor
        self._jobs = jobs

    @property
    def size(self) -> int:
        return self._jobs

    def submit[Task, Answer](
        self, function: Callable[[Payload, Task], Answer], task: Task
    ) -> Future[Answer]:
        return self._executor.submit(_run, function, task)


@contextmanager
def local_pool[Payload](payload: Payload, jobs: int) -> Iterator[Pool[Payload]]:
    stop_receiver, stop_sender = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context(_start_method())
    executor = ProcessPoolExecutor(jobs, context, _start_worker, (payload, stop_receiver))
    with stop_receiver, stop_sender:
        try:
            yield LocalPool(payload, executor, jobs)
        except BrokenProcessPool:
            raise InferError(
                "A worker process was killed, which usually means that memory ran out. "
                "Use fewer jobs."
            ) from None
        finally:
            stop_sender.send(None)
            executor.shutdown(cancel_futures=True)


def _start_method() -> str:
    """A fork starts in a millisecond with every import done. It is safe only on Linux, and only
    while no other thread, such as a notebook's, can hold a lock."""
    return "fork" if sys.platform == "linux" and len(sys._current_frames()) == 1 else "spawn"


def _start_worker(payload: object, stop: Connection) -> None:
    global _payload, _between_tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # Not a progress bar's proxies.
    use_one_thread()
    _payload, _between_tasks = payload, threading.Lock()
    _between_tasks.acquire()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    threading.Thread(target=_exit_when_stopped, args=(stop,), daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _exit_when_stopped(stop: Connection) -> None:
    wait([stop])
    # Exit only from within a task: half an answer in the pipe would hang the parent.
    with _between_tasks:
        os._exit(1)


def _run[Task, Answer](function: Callable[[Any, Task], Answer], task: Task) -> Answer:
    _between_tasks.release()
    try:
        return function(_payload, task)
    finally:
        _between_tasks.acquire()
