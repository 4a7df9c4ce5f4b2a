"""The model folder on disk. It holds the old model or the new one, whatever happens meanwhile."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from crowdlearn.errors import InputError

RUN = "run.json"
JOURNAL = ".crowdlearn-journal"
NAMES = (RUN, "pipeline.py", "model.pkl", "requirements.txt", "out_of_fold.csv", "report.html")
"""Besides `.gitignore` and `candidates/`."""
_STAGING, _READY = ".crowdlearn-staging", ".crowdlearn-ready"


def digest(content: bytes) -> str:
    """Line ends do not count, since git changes them."""
    unified = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    return hashlib.sha256(unified).hexdigest()


def read_run(folder: Path) -> dict[str, Any] | None:
    """The contents of `run.json`, or None if crowdlearn wrote none there."""
    _move_into_place(folder)
    return _read_run(folder)


def check_writable(
    folder: Path, force: bool, inputs: Iterable[Path] = (), adopted: Iterable[Path] = ()
) -> None:
    """Refuse now what would be refused after the search. Nothing is changed.

    `adopted` files may be replaced although they differ from what was written.
    """
    name = repr(str(folder))
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if lexists(path))
        TemporaryFile(dir=existing).close()
        contents = {path.name for path in folder.iterdir()} if folder.exists() else set()
    except OSError as error:
        raise InputError(
            f"{name} cannot be written ({error.strerror}). Choose another --out."
        ) from None
    if contents - {JOURNAL, _STAGING} and not force:
        raise InputError(f"{name} is not empty. Choose another --out, or pass --force.")
    written = _untouched(folder, read_run(folder)) | set(adopted)
    paths = [*(folder / name for name in NAMES), *folder.glob("candidates/[0-9][0-9]_*.py")]
    paths += [folder / "candidates"] * (not (folder / "candidates").is_dir())
    sources = {path.resolve() for path in inputs}
    for path in paths:
        if path.resolve() in sources or (lexists(path) and path not in written):
            raise InputError(
                f"{str(path)!r} is an input, or is not as crowdlearn wrote it, and --force would "
                "replace it. Move it away, or choose another --out."
            )


def write(folder: Path, run: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write everything beside the old model, and only then move it into place."""
    staging, ignore = folder / _STAGING, folder / ".gitignore"
    files = dict(files)
    if ignore.exists():  # The user's own rules stay.
        rules = ignore.read_bytes().splitlines()
        rules += [rule for rule in files[ignore.name].splitlines() if rule not in rules]
        files[ignore.name] = b"\n".join(rules) + b"\n"
    run = {**run, "files": {name: digest(content) for name, content in files.items()}}
    files[RUN] = _as_json(run).encode()
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
        staging.rename(folder / _READY)
    except OSError as error:
        shutil.rmtree(staging, ignore_errors=True)
        raise InputError(
            f"The model cannot be written to {str(folder)!r} ({error.strerror}), and nothing "
            "there was changed. Make room and try again; `fit` can go on with --resume."
        ) from None
    _move_into_place(folder)
    shutil.rmtree(folder / JOURNAL, ignore_errors=True)


def _move_into_place(folder: Path) -> None:
    """Whoever opens the folder next completes this, if a kill interrupts it."""
    ready = folder / _READY
    if new := _read_run(ready):
        for path in _untouched(folder, _read_run(folder)):
            if path.relative_to(folder).as_posix() not in (*new["files"], RUN):
                path.unlink()
        for name in [*filter(is_ours, new["files"]), RUN]:
            (folder / name).parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def _read_run(folder: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        run = json.loads((folder / RUN).read_bytes())
        if isinstance(run, dict) and {"format", "files"} <= set(run):
            return run
    return None


def is_ours(name: str) -> bool:
    """A `run.json` from someone else must not be able to name files outside its folder."""
    return name in (*NAMES, ".gitignore") or Path(name).parent == Path("candidates")


def _untouched(folder: Path, run: dict[str, Any] | None) -> set[Path]:
    """The files that are still as the run wrote them."""
    if run is None:
        return set()
    digests = {folder / name: known for name, known in run["files"].items() if is_ours(name)}
    same = {p for p, known in digests.items() if p.is_file() and digest(p.read_bytes()) == known}
    return same | {folder / RUN}


def _as_json(run: Mapping[str, Any]) -> str:
    """A line for each key and for each trial, which keeps diffs readable."""
    lines = []
    for key, value in run.items():
        text = json.dumps(value, default=str)
        if key == "trials":
            text = "[" + ",".join(f"\n    {json.dumps(trial)}" for trial in value) + "\n  ]"
        lines.append(f"  {json.dumps(key)}: {text}")
    return "{\n" + ",\n".join(lines) + "\n}\n"
