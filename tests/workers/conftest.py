"""A real Dask scheduler and real workers on 127.0.0.1, started as users start them."""

import json
import os
import sys
import time
from contextlib import suppress

import psutil
import pytest
from distributed import Client


def wait_for(condition, seconds=60):
    deadline = time.time() + seconds
    while not (result := condition()):
        assert time.time() < deadline
        time.sleep(0.05)
    return result


class Cluster:
    wait_for = staticmethod(wait_for)

    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def have_workers(self, count, **environment):
        before = set(self.client.nthreads())
        options = ["--nthreads", 1, "--local-directory", self.folder, "--memory-limit", 0]
        for _ in range(count - len(before)):
            process = self._start("worker", self.address, *options, **environment)
            self.workers[process.pid] = process
        wait_for(lambda: len(self.client.nthreads()) == count)
        return sorted(set(self.client.nthreads()) - before)

    def kill_worker(self, address):
        """Its nanny too, so that it stays dead."""
        pid = self.client.run(os.getpid, workers=[address])[address]
        self.workers.pop(psutil.Process(pid).ppid()).kill()
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
        wait_for(lambda: address not in self.client.nthreads())

    def busy_with(self, task):
        """The workers that are running such a task."""
        running = self.client.processing().items()
        return [worker for worker, keys in running if any(key.startswith(task) for key in keys)]

    def scratches(self):
        return list(self.folder.rglob("crowdlearn-*"))

    def close(self):
        self.client.close()
        for process in [*self.workers.values(), self.scheduler]:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    member.kill()

    def _start(self, *words, **environment):
        command = [sys.executable, "-m", "dask", *map(str, words), "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / "log.txt").open("a") as log:
            return psutil.Popen(command, stdout=log, stderr=log, env=os.environ | environment)


@pytest.fixture(scope="package")
def running_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(running_cluster):
    """With two workers of one thread each."""
    running_cluster.have_workers(2)
    return running_cluster


@pytest.fixture
def empty_cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()
