"""Match the files that a program names with those at hand."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from crowdlearn.crowd.tracer.tables import file_key

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".dat", ".json", ".xls", ".xlsx", ".parquet")


def files_under(folder: Path) -> Iterator[Path]:
    """All files that are not hidden or installed packages, in a fixed order.

    Links that lead out of the folder are passed over, or one could bring any file into reach.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "site-packages")
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            # Unlike `Path.is_file`, this bears a folder that may not be entered.
            is_file = os.path.isfile(path)  # noqa: PTH113
            if is_file and path.resolve().is_relative_to(folder.resolve()):
                yield path


class DataFiles:
    """The tables under some folders, by file name."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for folder in folders:
            for path in files_under(folder.absolute()):
                if file_key(path).endswith(TABLE_SUFFIXES):
                    self._by_name[file_key(path)].append(path)

    def match(self, program: Path, strings: frozenset[str]) -> dict[str, Path]:
        """A file for each name among a program's strings, the likeliest table first.

        Of several called `train.csv`, it takes the one with most columns that the program
        names, then the one whose folders it names, then the nearest.
        """
        named = {part for text in strings for part in re.split(r"[/\\]", text)}

        def fit(path: Path, near: Path) -> tuple[int, int, int]:
            shared = {*path.parents} & {*near.absolute().parents}
            return len(header(path) & strings), len(named & {*path.parts[1:-1]}), len(shared)

        names = sorted({file_key(text) for text in strings} & self._by_name.keys())
        candidates = [path for name in names for path in self._by_name[name]]
        if not candidates:
            return {}
        main = max(candidates, key=lambda path: fit(path, program))
        files = {file_key(main): main}
        for name in names:
            beside = [path for path in self._by_name[name] if path.parent == main.parent]
            files.setdefault(name, max(beside or self._by_name[name], key=lambda p: fit(p, main)))
        return files


@cache
def header(path: Path) -> frozenset[str]:
    """The words of a file's first line."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return frozenset(name.strip(' "\r\n') for name in re.split("[,;\t]", file.readline(20_000)))
    return frozenset()
