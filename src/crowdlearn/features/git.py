"""The few things that a project asks of git."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdlearn.errors import InputError

MAIN = "main"


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *words: str, stdin: bytes = b"", **environment: str) -> bytes:
        try:
            done = subprocess.run(
                ["git", "--literal-pathspecs", *words],
                cwd=self.folder,
                input=stdin,
                env=os.environ | environment,
                capture_output=True,
            )
        except FileNotFoundError:
            raise InputError("A feature project needs git. Install it, and try again.") from None
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise InputError(f"`git {words[0]}` failed in {str(self.folder)!r}: {said}")
        return done.stdout

    def text(self, *words: str, stdin: bytes = b"", **environment: str) -> str:
        return os.fsdecode(self.run(*words, stdin=stdin, **environment)).strip()

    def paths(self, command: str, *words: str) -> list[str]:
        return [os.fsdecode(path) for path in self.run(command, "-z", *words).split(b"\0") if path]

    def succeeds(self, *words: str) -> bool:
        try:
            self.run(*words)
        except InputError:
            return False
        return True

    def commit_of(self, name: str) -> str | None:
        words = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.text(*words) if self.succeeds(*words) else None

    @property
    def branch(self) -> str:
        return self.text("branch", "--show-current")

    def newest_main(self) -> str:
        """The commit of `main`, or of `origin/main` if that has been fetched and is ahead."""
        local, remote = self.commit_of(f"refs/heads/{MAIN}"), self.commit_of(f"origin/{MAIN}")
        if remote and (not local or self.succeeds("merge-base", "--is-ancestor", local, remote)):
            return remote
        if not local:
            raise InputError(
                f"{str(self.folder)!r} has no git branch {MAIN!r}. "
                f"Work in a clone of the project, and run `git fetch origin {MAIN}`."
            )
        return local

    def read(self, names: Sequence[str]) -> list[bytes]:
        """The contents of objects, each named by its hash or as `commit:path`."""
        requests = "".join(f"{name}\n" for name in names).encode()
        answers, contents = BytesIO(self.run("cat-file", "--batch", stdin=requests)), []
        for name in names:
            size = answers.readline().split()[-1]
            if not size.isdigit():
                raise InputError(f"git does not have {name}. Fetch the project's whole history.")
            contents.append(answers.read(int(size) + 1)[:-1])
        return contents

    def commit(self, paths: Iterable[str], message: str, author: str = "") -> None:
        """Commit these paths as they are on disk, and nothing else that is staged."""
        paths = list(paths)
        self.run("add", "--all", "--", *paths)
        if self.paths("diff", "--cached", "--name-only", "--", *paths):
            text = message.encode(errors="replace")
            credit = [f"--author={author}"] if author else []
            self.run("commit", *credit, "--file=-", "--", *paths, stdin=text, **self._identity())

    def mark_merged(self, commit: str) -> None:
        """Give the latest commit a second parent, so that its branch counts as merged."""
        message = self.run("log", "-1", "--format=%B")
        parents = ["-p", "HEAD^", "-p", commit]
        merge = self.text("commit-tree", "HEAD^{tree}", *parents, stdin=message, **self._identity())
        self.run("update-ref", "HEAD", merge)

    def branch_with(self, branch: str, base: str, path: str, text: str, message: str) -> None:
        """Make a branch that adds one file to `base`, leaving the working tree alone."""
        blob = self.text("hash-object", "-w", "--stdin", stdin=text.encode())
        with TemporaryDirectory() as folder:
            index = str(Path(folder, "index"))
            self.run("read-tree", base, GIT_INDEX_FILE=index)
            entry = f"100644,{blob},{path}"
            self.run("update-index", "--add", "--cacheinfo", entry, GIT_INDEX_FILE=index)
            tree = self.text("write-tree", GIT_INDEX_FILE=index)
        commit = self.text(
            "commit-tree", tree, "-p", base, stdin=message.encode(), **self._identity()
        )
        self.run("branch", branch, commit)

    def _identity(self) -> dict[str, str]:
        """A name to commit under where git has none, as on a CI runner."""
        return {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            if not self.succeeds("var", f"GIT_{role}_IDENT")
            for part, value in [("NAME", "crowdlearn"), ("EMAIL", "crowdlearn@localhost")]
        }
