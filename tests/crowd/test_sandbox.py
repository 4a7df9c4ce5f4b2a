"""The sandbox alone, with no screen and no tracer before it."""

import socket
import sys
from pathlib import Path

import psutil
import pytest

from crowdlearn.crowd.sandbox import Sandbox
from crowdlearn.errors import InputError


def run(sandbox, code, seconds=30, **options):
    return sandbox.run(["-c", code], seconds, **options)


def test_a_program_reads_its_inputs_and_writes_in_its_own_folder(sandbox, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("a,b")
    code = f"open('copy', 'w').write(open({str(table)!r}).read()); print(open('copy').read())"
    assert run(sandbox, code, inputs=[table]).output == "a,b\n"


def test_inputs_are_read_only_and_their_neighbours_unseen(sandbox, tmp_path):
    table, secret, new = (tmp_path / name for name in ["table.csv", "secret.txt", "new.txt"])
    table.write_text("a,b")
    secret.write_text("secret")
    for path in [table, new]:
        done = run(sandbox, f"open({str(path)!r}, 'w').write('x')", inputs=[table])
        assert "Read-only file system" in done.errors
    assert "FileNotFoundError" in run(sandbox, f"open({str(secret)!r})", inputs=[table]).errors
    assert table.read_text() == "a,b"
    assert not new.exists()


def test_the_home_folder_and_the_environment_are_hidden(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TEAM_SETTING", "private")
    code = f"import os; print(os.path.exists({str(tmp_path)!r}), os.environ.get('TEAM_SETTING'))"
    assert run(sandbox, code).output == "False None\n"


def test_a_local_server_is_out_of_reach(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = run(sandbox, f"import socket; socket.create_connection({server.getsockname()})")
        assert "ConnectionRefusedError" in done.errors
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_an_endless_program_is_ended(sandbox):
    before = set(psutil.Process().children(recursive=True))
    assert run(sandbox, "import os\nos.fork()\nwhile True: pass", seconds=0.5).timed_out
    assert set(psutil.Process().children(recursive=True)) <= before


def test_memory_and_disk_are_capped(sandbox):
    assert "MemoryError" in run(sandbox, "bytes(5 * 2**30)").errors
    assert "File too large" in run(sandbox, "open('big', 'w').truncate(2**30)").errors


def test_without_bubblewrap_only_trusted_code_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="--trust"):
        Sandbox(Path(sys.executable))
    assert run(Sandbox(Path(sys.executable), trust=True), "print(6 * 7)").output == "42\n"


def test_an_interpreter_that_does_not_run_is_named(tmp_path):
    with pytest.raises(InputError, match=r"--python .*nowhere"):
        Sandbox(tmp_path / "nowhere")
