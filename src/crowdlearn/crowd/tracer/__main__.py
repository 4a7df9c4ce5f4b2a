"""Trace the job that standard input describes, and write events to standard output."""

from __future__ import annotations

import builtins
import json
import os
import sys
import warnings
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from crowdlearn.crowd.tracer.hooks import Hooks
from crowdlearn.crowd.tracer.imports import import_for_program
from crowdlearn.crowd.tracer.recorder import Recorder
from crowdlearn.crowd.tracer.rewrite import HOOKS, instrumented_statements
from crowdlearn.crowd.tracer.stub import STUB


def main() -> None:
    job = json.load(sys.stdin)
    recorder = Recorder(os.fdopen(os.dup(1), "w"))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    sys.path += [str(Path(path).parent) for path in job["files"].values() if path.endswith(".py")]
    replaced = {"__import__": import_for_program, "print": STUB, "display": STUB}
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program).update(
        __file__="program.py",
        __builtins__={**vars(builtins), **replaced, HOOKS: Hooks(recorder, job["files"])},
    )
    if sys.version_info >= (3, 8):
        sys.addaudithook(partial(_watch, recorder, Path.cwd()))
    # As in a notebook, a statement that fails does not stop the ones after it.
    for statement in instrumented_statements(job["source"]):
        try:
            exec(compile(statement, "program.py", "exec"), vars(program))
        except SystemExit:
            break
        except Exception as error:
            recorder.emit("error", name=type(error).__name__, message=str(error)[:200])
    recorder.emit("end")
    os._exit(0)  # Threads that the program left running are not waited for.


def _watch(recorder: Recorder, home: Path, event: str, args: tuple[Any, ...]) -> None:
    """Report attempts to get out, even if the program hides them. The sandbox is the barrier."""
    if event in {"socket.connect", "socket.getaddrinfo", "socket.sendto"}:
        address = args[:2] if event == "socket.getaddrinfo" else args[1]
        recorder.emit("escape", name="network", message=str(address))
        raise PermissionError("There is no network.")
    if event == "open" and isinstance(args[0], str) and args[2] & (os.O_WRONLY | os.O_RDWR):
        path = Path(args[0]).resolve()
        if home not in [path, *path.parents] and args[0] != os.devnull:
            recorder.emit("escape", name="write", message=args[0])
            raise PermissionError(f"{args[0]} is outside the program's folder.")


if __name__ == "__main__":
    main()
