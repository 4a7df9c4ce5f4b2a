"""Judge proposed changes: their structure, then each feature's behaviour, then its worth."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from crowdlearn.errors import InputError, listed
from crowdlearn.features.accepters import find_accepter
from crowdlearn.features.behaviour import examine
from crowdlearn.features.chain import Fault
from crowdlearn.features.feature import Feature
from crowdlearn.features.files import (
    FOLDER,
    as_source,
    check_stands_alone,
    digest,
    files_in,
    label_of,
    load,
    path_of,
    slug,
)
from crowdlearn.features.gate import Gate
from crowdlearn.features.git import MAIN, Git
from crowdlearn.features.ledger import Verdict
from crowdlearn.features.raw import raw_features
from crowdlearn.features.sample import Sample
from crowdlearn.features.state import State


@dataclass(frozen=True)
class Proposal:
    """Feature files that are added or revised, and any other paths that were touched."""

    sources: dict[str, str]
    strays: list[str] = field(default_factory=list)
    commit: str | None = None


def find_proposal(git: Git, main: str, state: State, what: str | Path | None) -> Proposal:
    """What a file or a branch proposes. By default, what the working tree does."""
    if what is None:
        proposal = _unjudged(git, state) if git.branch == MAIN else _changes(git, main)
    elif files := [path for path in (Path(what), git.folder / what) if path.is_file()]:
        proposal = _one_file(git, files[0])
    elif commit := git.commit_of(str(what)) or git.commit_of(f"origin/{what}"):
        proposal = _changes(git, main, commit)
    else:
        raise InputError(f"{str(what)!r} is neither a file nor a branch. Check the name, or fetch.")
    sources = proposal.sources.items()
    new = {label: source for label, source in sources if source != state.sources.get(label)}
    return replace(proposal, sources=new)


def _one_file(git: Git, file: Path) -> Proposal:
    file = file.resolve()
    path = path_of(f"draft/{slug(file.stem) or 'feature'}")
    if file.is_relative_to(git.folder / FOLDER):
        path = file.relative_to(git.folder).as_posix()
    return _sorted_out({path: as_source(file.read_bytes())})


def _unjudged(git: Git, state: State) -> Proposal:
    rejected = {(v.feature, v.digest) for v in state.ledger.verdicts if not v}
    files = files_in(git.folder).items()
    return _sorted_out(
        {path: text for path, text in files if (label_of(path), digest(text)) not in rejected}
    )


def _changes(git: Git, main: str, commit: str | None = None) -> Proposal:
    """What a commit, or else the working tree, has changed since it left main."""
    span = [git.text("merge-base", main, commit or "HEAD"), *([commit] if commit else [])]
    diff = ["diff", "--name-only", "--no-renames", *span]
    paths, deleted = git.paths(*diff, "--diff-filter=d"), git.paths(*diff, "--diff-filter=D")
    if not commit:
        paths += git.paths("ls-files", "--others", "--exclude-standard", FOLDER)
    own = [path for path in paths if label_of(path)]
    if commit:
        contents = git.read([f"{commit}:{path}" for path in own])
    else:
        contents = [(git.folder / path).read_bytes() for path in own]
    proposal = _sorted_out(dict(zip(own, map(as_source, contents), strict=True)))
    return Proposal(proposal.sources, sorted({*paths, *deleted}.difference(own)), commit)


def _sorted_out(files: dict[str, str]) -> Proposal:
    sources = {label: files[path] for path in sorted(files) if (label := label_of(path))}
    return Proposal(sources, [path for path in files if not label_of(path)])


class Review:
    """A gate that starts from one state of a project. It writes nothing."""

    def __init__(self, folder: Path, state: State, sample: Sample) -> None:
        self.folder, self.state, self.sample = folder, state, sample
        config = state.config
        if ":" in config.accepter and str(folder) not in sys.path:
            sys.path.append(str(folder))
        fixed = raw_features(sample.rows[config.useful_columns]) if config.raw_columns else []
        accepted = [_loaded_or_failing(label, source) for label, source in state.sources.items()]
        self.gate = Gate(sample, find_accepter(config.accepter), state.ledger, accepted, fixed)

    def judge(self, feature: Feature) -> Verdict:
        try:
            examine(feature, self.sample, self.state.config)
            return self.gate.weigh(feature)
        except Fault as fault:
            return _rejection(feature.label, fault)

    def judge_all(self, proposal: Proposal) -> Iterator[Verdict]:
        """Judge each feature in turn, as if those before it had been recorded."""
        if proposal.strays:
            reason = (
                f"A proposal may only add or revise files named {FOLDER}/<author>/<name>.py, "
                f"but this one touches {listed(proposal.strays)}. Undo or move that."
            )
            for name in proposal.sources or proposal.strays[:1]:
                self.gate.record(verdict := Verdict(name, "rejected", reason))
                yield verdict
            return
        for label, source in proposal.sources.items():
            verdict = replace(self._judge_file(label, source), digest=digest(source))
            self.gate.record(verdict, load(label, source) if verdict else None)
            yield verdict

    def _judge_file(self, label: str, source: str) -> Verdict:
        try:
            check_stands_alone(source, self.folder)
            return self.judge(load(label, source))
        except Fault as fault:
            return _rejection(label, fault)


def _rejection(label: str, fault: Fault) -> Verdict:
    return Verdict(label, "rejected", fault.reason, quote=fault.quote)


def _loaded_or_failing(label: str, source: str) -> Feature:
    """An accepted file that no longer loads must fail when used, yet be open to revision."""
    try:
        return load(label, source)
    except Fault:
        author, name = label.split("/")
        return Feature([], lambda _: load(label, source), name, author=author)
