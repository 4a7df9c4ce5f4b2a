"""Trace programs on the workers of a cluster, each in that worker's own sandbox."""

import hashlib
import shutil
import sys
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from crowdlearn.crowd.corpus import Script
from crowdlearn.crowd.sandbox import Sandbox
from crowdlearn.crowd.tracing import Running, Tracer, Traces
from crowdlearn.errors import InputError
from crowdlearn.workers.opening import open_pool
from crowdlearn.workers.pool import Job

SETTING_UP = 90.0
"""Seconds that a worker may take for the sandbox, besides the program's own."""


def traces_from_cluster(
    scripts: Sequence[Script], traces: Traces, running: Running
) -> Generator[dict[str, Any], None, None]:
    """In the order of `scripts`. A table goes only to the workers whose programs read it."""
    with open_pool(__name__, running.jobs, scheduler=running.scheduler) as pool:
        stored = [traces.stored(script) for script in scripts]
        jobs = [
            None if trace else pool.submit(_job(script, running, pool.scratch))
            for script, trace in zip(scripts, stored, strict=True)
        ]
        for script, trace, job in zip(scripts, stored, jobs, strict=True):
            while job and not job.status:
                pool.poll()
            yield traces.keep(script, _trace_of(job)) if job else trace or {}


def _job(script: Script, running: Running, scratch: Path) -> Job:
    files = {}
    for key, path in script.files.items():
        # Files that lay side by side still do, as a program's own modules import one another.
        files[key] = Path(hashlib.sha256(bytes(path.parent)).hexdigest()[:16], path.name)
        if not (copy := scratch / files[key]).exists():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
    needs = tuple(path.as_posix() for path in files.values())
    return Job(_trace, (replace(script, files=files), running), running.seconds + SETTING_UP, needs)


def _trace_of(job: Job) -> dict[str, Any]:
    if isinstance(job.result, str):
        raise InputError(f"On a worker of the cluster: {job.result}")
    lost = {"events": [], "seconds": job.seconds, "timed_out": False, "last_words": job.message}
    return job.result or lost


def _trace(scratch: Path, script: Script, running: Running) -> dict[str, Any] | str:
    """In a worker: the trace, or why no program can be run there."""
    try:
        tracer = _tracer(scratch, running)
    except InputError as refusal:
        return str(refusal)
    files = {key: scratch / path for key, path in script.files.items()}
    return tracer.trace(replace(script, files=files))


@lru_cache(maxsize=1)
def _tracer(scratch: Path, running: Running) -> Tracer:
    sandbox = Sandbox(running.python or Path(sys.executable), running.trust)
    return Tracer(sandbox, Path(mkdtemp(dir=scratch)), running.seconds)
