"""Gather the programs of some folders: screened, matched with their data, without repeats."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from crowdlearn.crowd.datafiles import TABLE_SUFFIXES, DataFiles, files_under
from crowdlearn.crowd.screen import Unusable, screen
from crowdlearn.crowd.tracer.tables import file_key
from crowdlearn.errors import InputError

PROVENANCE = "provenance.csv"
PSEUDO_DUPLICATE = 0.75


@dataclass(frozen=True)
class Script:
    """A program that is ready to run."""

    path: Path
    source: str
    files: dict[str, Path]
    """Its tables, and the modules beside it that it imports, by name."""
    credit: str
    """Where it comes from."""


@dataclass(frozen=True)
class Outcome:
    """What became of a program. One that was used may still have met trouble on the way."""

    path: Path
    reason: str
    detail: str = ""
    used: bool = False


def gather(folders: Sequence[Path], data: Sequence[Path]) -> Iterator[Script | Outcome]:
    """Each script and notebook, ready to run or with the reason why it is not."""
    tables, originals = DataFiles(data), Originals()
    for folder in folders:
        provenance = _provenance(folder)
        for path in files_under(folder):
            if path.suffix not in {".py", ".ipynb"}:
                continue
            place = path.relative_to(folder)
            recorded = provenance.get(place.as_posix(), {})
            author = recorded.get("author") or str(folder / "".join(place.parts[:-1][:1]))
            try:
                script = prepare(path, tables, recorded.get("source") or folder.resolve().name)
                originals.admit(script, author)
                yield script
            except Unusable as unusable:
                yield Outcome(path, unusable.reason, unusable.detail)


def prepare(path: Path, tables: DataFiles, credit: str) -> Script:
    screened = screen(path)
    files = tables.match(path, screened.strings)
    if not files and not screened.uses_bundled_table:
        wanted = sorted(
            text for text in screened.strings if file_key(text).endswith(TABLE_SUFFIXES)
        )
        raise Unusable("has no table at hand", ", ".join(wanted[:3]))
    beside = (path.absolute().with_name(f"{module}.py") for module in screened.modules)
    helpers = {file.name: file for file in beside if file.is_file() and not file.is_symlink()}
    return Script(path, screened.source, files | helpers, credit)


class Originals:
    """The programs so far, to tell copies and one author's small revisions."""

    def __init__(self) -> None:
        self._by_lines: dict[tuple[str, ...], Path] = {}
        self._by_author: dict[str, list[tuple[Path, tuple[str, ...]]]] = defaultdict(list)

    def admit(self, script: Script, author: str) -> None:
        # The screen leaves `pass` where a docstring or a shell line was.
        lines = tuple(row for row in script.source.splitlines() if row.strip() not in {"", "pass"})
        if lines in self._by_lines:
            raise Unusable("is a duplicate", f"of {self._by_lines[lines]}")
        self._by_lines[lines] = script.path
        matcher = SequenceMatcher(b=lines, autojunk=False)
        for path, earlier in self._by_author[author]:
            matcher.set_seq1(earlier)
            if matcher.quick_ratio() >= PSEUDO_DUPLICATE and matcher.ratio() >= PSEUDO_DUPLICATE:
                raise Unusable("is a pseudo-duplicate", f"of {path}")
        self._by_author[author].append((script.path, lines))


def _provenance(folder: Path) -> dict[str, dict[str, str]]:
    path = folder / PROVENANCE
    if not path.exists():
        return {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return {row["file"]: row for row in csv.DictReader(file)}
    except (OSError, KeyError, ValueError, csv.Error) as error:
        raise InputError(
            f"{str(path)!r} cannot be read. Make it a UTF-8 table of file, author and source."
        ) from error
