"""From folders of programs to a folder of knowledge."""

import json
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from joblib import cpu_count

from crowdlearn.crowd.corpus import Outcome, Script, gather
from crowdlearn.crowd.dispersing import traces_from_cluster
from crowdlearn.crowd.examples import Example
from crowdlearn.crowd.knowledge import FORMAT, MALFORMED
from crowdlearn.crowd.sandbox import Sandbox
from crowdlearn.crowd.slicing import slice_trace
from crowdlearn.crowd.storing import EXAMPLES_FILE, read_examples, write_knowledge
from crowdlearn.crowd.tracing import Running, Tracer, Traces
from crowdlearn.crowd.troubles import NETWORK, trouble
from crowdlearn.errors import InputError

TRACES = "traces"
OUTCOMES_FILE = "outcomes.json"


@dataclass(frozen=True)
class Learned:
    outcomes: list[Outcome]
    examples: list[Example]
    """Those of merged knowledge too. If there are none, no knowledge was written."""


def learn(
    folders: Sequence[Path],
    out: Path,
    data: Sequence[Path],
    running: Running,
    watch: Callable[[int, int, Outcome], None] = lambda done, total, outcome: None,
) -> Learned:
    """Learn from the programs in `folders`, and merge those folders that hold knowledge."""
    _check(folders, out, data)
    examples = [e for f in folders if (f / EXAMPLES_FILE).exists() for e in read_examples(f)]
    found = list(gather(folders, data or folders))
    scripts = [script for script in found if isinstance(script, Script)]
    outcomes = [outcome for outcome in found if isinstance(outcome, Outcome)]
    is_here = bool(scripts) and running.scheduler is None
    sandbox = Sandbox(running.python or Path(sys.executable), running.trust) if is_here else None
    _make(out)
    python = sandbox.python if sandbox else str(running.python or "the workers' own")
    traces = Traces(out / TRACES, python, running.seconds)
    source = partial(_traces_from_here, sandbox) if sandbox else traces_from_cluster
    with closing(source(scripts, traces, running)) as traced:
        for done, (script, trace) in enumerate(zip(scripts, traced, strict=False), start=1):
            outcome, example = judge(script, trace)
            outcomes.append(outcome)
            examples += [example] if example else []
            watch(done, len(scripts), outcome)
    examples = list({example.digest: example for example in examples}.values())
    _write_outcomes(outcomes, out)
    if examples:
        write_knowledge(examples, out)
    return Learned(outcomes, examples)


def _traces_from_here(
    sandbox: Sandbox, scripts: Sequence[Script], traces: Traces, running: Running
) -> Generator[dict[str, Any], None, None]:
    with TemporaryDirectory() as scratch:
        tracer = Tracer(sandbox, Path(scratch), running.seconds)
        pool = ThreadPoolExecutor(running.jobs or cpu_count())
        try:
            yield from pool.map(
                lambda s: traces.stored(s) or traces.keep(s, tracer.trace(s)), scripts
            )
        finally:
            pool.shutdown(cancel_futures=True)


def judge(script: Script, trace: dict[str, Any]) -> tuple[Outcome, Example | None]:
    """What was fitted counts, even if the program failed later."""
    try:
        reason, detail = trouble(trace)
        example = None if reason == NETWORK else slice_trace(script, trace["events"])
    except MALFORMED as error:  # A program can write to its own trace.
        reason, detail, example = "left a damaged trace", repr(error), None
    reason = reason or ("" if example else "fits no learner on a table")
    return Outcome(script.path, reason, detail, used=example is not None), example


def _check(folders: Sequence[Path], out: Path, data: Sequence[Path]) -> None:
    for folder in [*folders, *data]:
        if not folder.is_dir():
            raise InputError(f"{str(folder)!r} is not a folder. Name one of programs or tables.")
    is_ours = (out / TRACES / ".gitignore").exists() or (out / EXAMPLES_FILE).exists()
    if out.exists() and not is_ours and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out {str(out)!r} holds other files. Name a new or empty folder.")


def _make(out: Path) -> None:
    try:
        (out / TRACES).mkdir(parents=True, exist_ok=True)
        # Error messages can quote code and cells, so they stay out of a shared repository.
        (out / TRACES / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(
            f"--out {str(out)!r} cannot be written ({error.strerror}). Name another folder."
        ) from error


def _write_outcomes(outcomes: list[Outcome], out: Path) -> None:
    rows = [vars(outcome) | {"path": str(outcome.path)} for outcome in outcomes]
    document = {"format": FORMAT, "programs": sorted(rows, key=lambda row: row["path"])}
    (out / TRACES / OUTCOMES_FILE).write_text(json.dumps(document, indent=1))
