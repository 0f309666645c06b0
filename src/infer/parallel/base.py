"""What a pool is, and the part that local processes and a cluster share."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

# One task running and one waiting keep a worker busy.
TASKS_PER_WORKER = 2
# How often a waiting map looks for workers that have joined a cluster.
POLL_SECONDS = 1.0


class Pool[Payload]:
    """Runs tasks against one payload. This base class does so in the calling process."""

    def __init__(self, payload: Payload) -> None:
        self.payload = payload

    @property
    def size(self) -> int:
        """How many tasks can run at once just now. No result may depend on it."""
        return 1

    def map[Task, Answer](
        self, function: Callable[[Payload, Task], Answer], tasks: Iterable[Task]
    ) -> Iterator[tuple[int, Answer]]:
        """Yield `(index, function(payload, task))` for each task, in the order of finishing.

        `function` must be importable, and tasks and answers picklable. Tasks are drawn from
        the iterable only as workers come free. A task's exception is raised here.
        """
        for index, task in enumerate(tasks):
            yield index, function(self.payload, task)


class RemotePool[Payload](Pool[Payload]):
    """A pool whose tasks run in other processes."""

    def submit[Task, Answer](
        self, function: Callable[[Payload, Task], Answer], task: Task
    ) -> Future[Answer]:
        raise NotImplementedError

    def map[Task, Answer](
        self, function: Callable[[Payload, Task], Answer], tasks: Iterable[Task]
    ) -> Iterator[tuple[int, Answer]]:
        waiting = enumerate(tasks)
        running: dict[Future[Answer], int] = {}
        while True:
            room = max(TASKS_PER_WORKER * self.size - len(running), 0)
            for index, task in islice(waiting, room):
                running[self.submit(function, task)] = index
            if not running:
                return
            finished, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for future in sorted(finished, key=running.__getitem__):
                yield running.pop(future), future.result()


def use_one_thread() -> None:
    """Hold this process's numerical libraries to one thread, those loaded later included."""
    from threadpoolctl import threadpool_limits

    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpool_limits(1)
