"""Choose between this machine and a cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib

from crowdlearn.errors import InputError
from crowdlearn.workers.local import LocalPool, memory_share
from crowdlearn.workers.pool import Pool

MOST_DEFAULT_JOBS = 8


@contextmanager
def open_pool(
    preload: str,
    jobs: int | None = None,
    memory: float | None = None,
    scheduler: str | None = None,
    fork: bool = False,
) -> Iterator[Pool]:
    """Workers that have imported `preload`, each of which may take `memory` bytes."""
    with TemporaryDirectory(prefix="crowdlearn-", ignore_cleanup_errors=True) as folder:
        pool: Pool
        if scheduler is None:
            jobs = jobs or min(joblib.cpu_count(), MOST_DEFAULT_JOBS)
            memory = memory or memory_share(jobs)
            pool = LocalPool(jobs, Path(folder), memory, preload, "fork" if fork else "loky")
        elif find_spec("distributed"):
            from crowdlearn.workers.cluster import ClusterPool

            pool = ClusterPool(scheduler, jobs, Path(folder), memory, preload)
        else:
            raise InputError(
                "--scheduler needs Dask. Install crowdlearn with its `cluster` extra, as in "
                "`pip install '.[cluster]'`."
            )
        with closing(pool):
            yield pool
