"""Commit verdicts to main, together with the files that they add, restore or remove."""

from dataclasses import replace
from pathlib import Path

from crowdlearn.errors import InputError, listed
from crowdlearn.features.config import CONFIG
from crowdlearn.features.files import as_source, path_of
from crowdlearn.features.git import MAIN, Git
from crowdlearn.features.ledger import LEDGER, Ledger, Verdict
from crowdlearn.features.review import Proposal, Review


def check_on_main(git: Git) -> None:
    if git.branch != MAIN:
        raise InputError(f"Verdicts are recorded on {MAIN}. Run `git switch {MAIN}` first.")
    if git.newest_main() != git.commit_of("HEAD"):
        raise InputError(f"{MAIN} is behind origin/{MAIN}. Run `git pull` first.")
    _check_committed(git, [LEDGER, CONFIG])


def check_no_work_is_lost(git: Git, proposal: Proposal) -> None:
    for label, source in proposal.sources.items():
        file = git.folder / path_of(label)
        if file.exists() and as_source(file.read_bytes()) != source:
            _check_committed(git, [path_of(label)])


def commit_verdicts(git: Git, review: Review, proposal: Proposal, verdicts: list[Verdict]) -> None:
    """Afterwards main holds the accepted version of each feature, and no rejected one."""
    paths = []
    for verdict in [] if proposal.strays else verdicts:
        path, source = path_of(verdict.feature), proposal.sources[verdict.feature]
        if verdict:
            _write(git.folder / path, source)
        elif not _is_committed_as(git, path, source):
            continue  # Work that exists nowhere else stays where it is.
        elif verdict.feature in review.state.sources:
            _write(git.folder / path, review.state.sources[verdict.feature])
        else:
            (git.folder / path).unlink()
        paths.append(path)
    author = git.text("log", "-1", "--format=%an <%ae>", proposal.commit) if proposal.commit else ""
    _commit(git, review.gate.ledger, verdicts, paths, author if any(verdicts) else "")
    if proposal.commit and all(verdicts):
        git.mark_merged(proposal.commit)


def commit_removals(git: Git, ledger: Ledger, verdicts: list[Verdict]) -> None:
    paths = [path_of(verdict.feature) for verdict in verdicts]
    paths = git.paths("ls-files", "--", *paths)
    if paths:
        _check_committed(git, paths)
    for path in paths:
        (git.folder / path).unlink()
    _commit(git, ledger, verdicts, paths)


def _commit(
    git: Git, ledger: Ledger, verdicts: list[Verdict], paths: list[str], author: str = ""
) -> None:
    _write(git.folder / LEDGER, str(ledger))
    first, more = verdicts[0], len(verdicts) - 1
    subject = f"Record {first.feature} as {first.outcome}" + (f", and {more} more" if more else "")
    body = "\n".join(str(replace(verdict, quote="")) for verdict in verdicts)
    git.commit([LEDGER, *paths], f"{subject}\n\n{body}", author)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", newline="\n")


def _uncommitted(git: Git, paths: list[str]) -> list[str]:
    entries = git.paths("status", "--porcelain", "--no-renames", "-uall", "--ignored", "--", *paths)
    return [entry[3:] for entry in entries]


def _check_committed(git: Git, paths: list[str]) -> None:
    if changed := _uncommitted(git, paths):
        raise InputError(f"{listed(changed)} has uncommitted changes. Commit or undo them first.")


def _is_committed_as(git: Git, path: str, source: str) -> bool:
    file = git.folder / path
    return (
        file.exists() and as_source(file.read_bytes()) == source and not _uncommitted(git, [path])
    )
