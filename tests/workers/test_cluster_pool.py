"""What a pool promises, held to on a real cluster."""

import os
import socket
import time
from pathlib import Path

import psutil
import pytest
from distributed import Event

from crowdlearn.errors import InputError
from crowdlearn.workers import cluster as cluster_module
from crowdlearn.workers.opening import open_pool
from crowdlearn.workers.pool import Job
from crowdlearn.workers.sharing import load

PRELOAD = "crowdlearn.search.preload"


def finished(pool, *jobs):
    for job in jobs:
        pool.submit(job)
    while not all(job.status for job in jobs):
        pool.poll()
    return jobs


def sleeper(mark):
    """A job that leaves its process id in a new file, and never ends."""

    def sleep(scratch):
        Path(f"{mark}{os.getpid()}").touch()
        time.sleep(600)

    return Job(sleep, ())


def sleepers(mark):
    return [int(path.name.removeprefix(mark.name)) for path in mark.parent.glob(f"{mark.name}*")]


def test_data_goes_to_each_worker_once_and_leaves_with_the_run(cluster):
    def read(scratch):
        time.sleep(0.1)
        return load(scratch / "table"), scratch, (scratch / "table").stat().st_mtime_ns

    with open_pool(PRELOAD, scheduler=cluster.address) as pool:
        pool.share("table", [1, 2])
        while pool._idle() < 2:
            pool.poll()
        jobs = finished(pool, *(Job(read, (), needs=("table",)) for _ in range(12)))
        assert len(cluster.scratches()) == 2
    assert all(job.result[0] == [1, 2] for job in jobs)
    assert len({job.result[1:] for job in jobs}) == 2
    cluster.wait_for(lambda: not cluster.scratches())


def test_limits_hold_and_the_workers_survive(cluster):
    workers = cluster.client.nthreads()
    with open_pool(PRELOAD, memory=6e8, scheduler=cluster.address) as pool:
        jobs = finished(
            pool,
            Job(lambda _: time.sleep(600), (), limit=0.3),
            Job(lambda _: [b"x" * 10**9, time.sleep(600)], ()),
            Job(lambda _: os.abort(), ()),
            Job(lambda _: 1 / 0, ()),
            Job(lambda _, number: number, (0,)),
        )
    assert [job.status for job in jobs] == ["timeout", "memory", "crashed", "failed", "ok"]
    assert jobs[-1].result == 0
    assert cluster.client.nthreads() == workers


def test_a_cancelled_job_is_really_stopped(cluster, tmp_path):
    with open_pool(PRELOAD, jobs=1, scheduler=cluster.address) as pool:
        job = pool.submit(sleeper(mark := tmp_path / "pid"))
        (pid,) = cluster.wait_for(lambda: pool.poll() or sleepers(mark))
        pool.cancel(job)
        assert finished(pool, Job(lambda _: "next", ()))[0].result == "next"
        assert (job.status, pool.size, psutil.pid_exists(pid)) == ("timeout", 1, False)


def test_a_cluster_that_others_keep_busy_is_named(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "DESERTED", 0.5)
    client, done = cluster.client, Event(client=cluster.client)
    others = [client.submit(Event.wait, done, pure=False, workers=[w]) for w in client.nthreads()]
    cluster.wait_for(lambda: len(cluster.busy_with("wait")) == 2)
    refusal = pytest.raises(InputError, match="only workers that are busy")
    with refusal, open_pool(PRELOAD, scheduler=cluster.address) as pool:
        finished(pool, Job(lambda _: None, ()))
    done.set()
    client.gather(others)


def test_a_lost_job_is_run_once_more_and_then_given_up(cluster, tmp_path, monkeypatch):
    with open_pool(PRELOAD, scheduler=cluster.address) as pool:
        job = pool.submit(sleeper(mark := tmp_path / "pid"))
        for runs in (1, 2):
            cluster.wait_for(lambda runs=runs: pool.poll() or len(sleepers(mark)) == runs)
            cluster.kill_worker(*cluster.busy_with("run_job"))
        cluster.wait_for(lambda: pool.poll() or job.status)
        assert (job.status, job.message) == ("crashed", "its worker was lost twice")

        cluster.have_workers(1)  # One that joins late is put to work.
        assert finished(pool, Job(lambda _: "late", ()))[0].result == "late"
        monkeypatch.setattr(cluster_module, "DESERTED", 0.1)
        time.sleep(cluster_module.ROLL_CALL)
        pool.poll()
        cluster.kill_worker(*cluster.client.nthreads())
        with pytest.raises(InputError, match=r"has no workers.*--resume"):
            finished(pool, Job(lambda _: None, ()))
    cluster.wait_for(lambda: not cluster.scratches())


def test_other_versions_and_a_lost_scheduler_are_named(empty_cluster, tmp_path):
    cluster = empty_cluster
    (facts := tmp_path / "site" / "lightgbm-1.0.dist-info").mkdir(parents=True)
    (facts / "METADATA").write_text("Name: lightgbm\nVersion: 1.0\n")
    cluster.have_workers(1)
    with open_pool("json", scheduler=cluster.address) as pool:
        (odd,) = cluster.have_workers(2, PYTHONPATH=str(facts.parent))
        refusal = pytest.raises(InputError, match=rf"{odd} has lightgbm 1\.0, not \d")
        with refusal, open_pool("json", scheduler=cluster.address):
            pass
        assert finished(pool, Job(lambda _: 1, ()))[0].result == pool.size == 1

        cluster.scheduler.kill()
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            finished(pool, Job(lambda _: time.sleep(600), ()))


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_unreachable_scheduler_is_named(form, monkeypatch):
    monkeypatch.setattr("crowdlearn.workers.connecting.PATIENCE", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = form.format(ours.getsockname()[1])
        refusal = pytest.raises(InputError, match=f"No Dask scheduler answers at '{address}'")
        with refusal, open_pool("json", scheduler=address):
            pass
