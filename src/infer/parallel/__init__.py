"""One map over tasks that share a payload: in process, on local processes, or on Dask."""

from infer.parallel.base import Pool
from infer.parallel.pool import open_pool

__all__ = ["Pool", "open_pool"]
