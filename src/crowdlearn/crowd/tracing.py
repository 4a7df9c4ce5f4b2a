"""Run the tracer on a program, in the sandbox, and keep its trace."""

import hashlib
import json
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowdlearn.crowd.corpus import Script
from crowdlearn.crowd.knowledge import FORMAT, MALFORMED
from crowdlearn.crowd.sandbox import Sandbox
from crowdlearn.crowd.troubles import CRASHED, MISSING_MODULE, OUT_OF_TIME, trouble

TRACER = "crowdlearn.crowd.tracer"


@dataclass(frozen=True)
class Running:
    """How programs are run."""

    python: Path | None = None
    """By default the interpreter that runs crowdlearn, here or on the worker."""
    trust: bool = False
    seconds: float = 60.0
    jobs: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Traces:
    """The traces that `python` has made. They stay in `folder`, so that no program runs twice."""

    folder: Path
    python: str
    seconds: float

    def stored(self, script: Script) -> dict[str, Any] | None:
        with suppress(OSError, *MALFORMED):
            trace = json.loads(self.path(script).read_text())
            if self._is_final(trace):
                return trace
        return None

    def keep(self, script: Script, trace: dict[str, Any]) -> dict[str, Any]:
        self.path(script).write_text(json.dumps(trace))
        return trace

    def path(self, script: Script) -> Path:
        """Named by all that a trace depends on, so that an edited program is run again."""
        files = [(str(f), f.stat().st_size, f.stat().st_mtime) for f in script.files.values()]
        facts = json.dumps([FORMAT, script.source, sorted(files), self.python])
        return self.folder / f"{hashlib.sha256(facts.encode()).hexdigest()[:20]}.json"

    def _is_final(self, trace: dict[str, Any]) -> bool:
        """Ctrl-C looks like a crash, a module may since be installed, and time may be longer."""
        reason, _ = trouble(trace)
        if reason == OUT_OF_TIME:
            return trace["seconds"] >= self.seconds
        return reason not in (CRASHED, MISSING_MODULE)


class Tracer:
    def __init__(self, sandbox: Sandbox, scratch: Path, seconds: float) -> None:
        self.sandbox, self.seconds, self.library = sandbox, seconds, _copy_tracer(scratch)

    def trace(self, script: Script) -> dict[str, Any]:
        """The events of a run, its seconds, and whether and how it was cut off."""
        files = {name: str(path) for name, path in script.files.items()}
        job, started = json.dumps({"source": script.source, "files": files}), time.monotonic()
        run = self.sandbox.run(
            ["-m", TRACER], self.seconds, job, script.files.values(), self.library
        )
        events = []
        for line in run.output.splitlines():
            with suppress(ValueError, RecursionError):  # A killed program leaves half a line.
                events.append(json.loads(line))
        return {
            "events": events,
            "seconds": round(time.monotonic() - started, 2),
            "timed_out": run.timed_out,
            "last_words": run.errors.strip().rpartition("\n")[2][:200],
        }


def _copy_tracer(folder: Path) -> Path:
    """A copy of the tracer alone, since the rest of the package needs a newer Python."""
    source, package = Path(__file__).parent, folder / "crowdlearn" / "crowd"
    shutil.copytree(source / "tracer", package / "tracer")
    shutil.copy(source / "summary.py", package)
    for parent in [package, package.parent]:
        (parent / "__init__.py").touch()
    return folder
