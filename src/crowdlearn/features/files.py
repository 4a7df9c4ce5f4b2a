"""Feature files: `features/<author>/<name>.py`, each defining exactly one `Feature`."""

import ast
import hashlib
import re
import sys
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from crowdlearn.features.chain import Fault
from crowdlearn.features.feature import Feature, faults

FOLDER = "features"
NAME = "[A-Za-z0-9][A-Za-z0-9_-]*"
UNREPEATABLE = {"hash", "now", "today", "utcnow"}


def label_of(path: str) -> str | None:
    """`<author>/<name>`, if that is the path of a feature file."""
    match = re.fullmatch(rf"{FOLDER}/({NAME}/{NAME})\.py", path)
    return match[1] if match else None


def path_of(label: str) -> str:
    return f"{FOLDER}/{label}.py"


def slug(text: str) -> str:
    """A name that suits a file, a branch and a Python package."""
    return "_".join(re.findall("[a-z0-9]+", text.lower()))[:60].rstrip("_")


def as_source(content: bytes) -> str:
    """The same text on every system. Bytes that are not UTF-8 survive, to fail when loaded."""
    return content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def digest(source: str) -> str:
    """The name under which git stores this text, so that git can always give it back."""
    content = source.encode("utf-8", "surrogateescape")
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def files_in(folder: Path) -> dict[str, str]:
    """The source of each Python file under `features/`, by its path in the project."""
    paths = sorted(path for path in (folder / FOLDER).rglob("*.py") if path.is_file())
    paths = [path for path in paths if not path.parent.name.startswith(".")]
    return {path.relative_to(folder).as_posix(): as_source(path.read_bytes()) for path in paths}


def print_aside(*values: object, **options: Any) -> None:
    """A feature's stray `print` must not land among predictions on standard output."""
    options.setdefault("file", sys.stderr)
    print(*values, **options)


@lru_cache(maxsize=1024)
def load(label: str, source: str) -> Feature:
    """Run a file's text. No importable module results, so its functions are pickled by value."""
    module = ModuleType(f"crowdlearn_feature_{digest(source)}")
    vars(module)["print"] = print_aside
    sys.modules[module.__name__] = module  # Dataclasses look their module up as they are made.
    try:
        with faults(" as it is imported"):
            exec(compile(source, path_of(label), "exec", dont_inherit=True), vars(module))
    finally:
        del sys.modules[module.__name__]
    found = {value for value in vars(module).values() if isinstance(value, Feature)}
    if len(found) != 1:
        raise Fault(
            f"The file defines {len(found)} features, and must define exactly one. "
            "Write `feature = Feature(input, transformer)`, and give any other its own file."
        )
    feature = found.pop()
    feature.author, feature.name = label.split("/")
    feature.description = str(feature.description or module.__doc__ or "").strip()
    feature.source = feature.source or path_of(label)
    return feature


def check_stands_alone(source: str, folder: Path) -> None:
    """Refuse what would let a feature's values change while its file stays the same."""
    own = {FOLDER, *(path.stem for path in folder.glob("*.py"))}
    own |= {path.parent.name for path in folder.glob("*/__init__.py")}
    with faults(" as it is imported"):
        nodes = list(ast.walk(ast.parse(source)))
    for node in nodes:
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        modules += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
        if local := own.intersection(module.partition(".")[0] for module in modules):
            raise Fault(f"It imports the project's own {min(local)!r}. Copy what it needs into it.")
        called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
        if called in UNREPEATABLE:
            raise Fault(
                f"It is not deterministic: {called}() differs from one run to the next. "
                "Use a fixed date, or zlib.crc32 for a hash."
            )
