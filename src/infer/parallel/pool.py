"""Choosing where tasks run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from infer.errors import InputError
from infer.parallel.base import Pool


@contextmanager
def open_pool[Payload](
    payload: Payload, *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Pool[Payload]]:
    """Open a pool whose workers each get `payload` once, for any number of `map` calls.

    `scheduler`, the address of a running Dask scheduler, takes precedence over `jobs`, the
    number of local processes. Leaving the block stops whatever is still running.

    >>> with open_pool(2) as pool:
    ...     dict(pool.map(pow, [3, 4]))
    {0: 8, 1: 16}
    """
    from threadpoolctl import threadpool_limits

    if jobs < 1:
        raise InputError(f"The number of jobs must be 1 or more, not {jobs}.")
    # Here too, since BLAS rounds differently on several threads than on a worker's one.
    with threadpool_limits(1):
        if scheduler is not None:
            if find_spec("distributed") is None:
                raise InputError(
                    "Running on a cluster needs Dask: pip install 'dask[distributed]'. "
                    "For this machine alone, use --jobs."
                )
            from infer.parallel.cluster import cluster_pool

            with cluster_pool(payload, scheduler) as pool:
                yield pool
        elif jobs > 1:
            from infer.parallel.local import local_pool

            with local_pool(payload, min(jobs, max(os.cpu_count() or 1, 2))) as pool:
                yield pool
        else:
            yield Pool(payload)
