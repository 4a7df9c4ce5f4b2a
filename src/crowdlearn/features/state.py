"""A project at one moment: its settings, its ledger and the source of its accepted features."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crowdlearn.errors import InputError, listed
from crowdlearn.features.config import CONFIG, Config
from crowdlearn.features.feature import Feature, relied_on
from crowdlearn.features.files import as_source, digest, files_in, load, path_of
from crowdlearn.features.git import Git
from crowdlearn.features.ledger import LEDGER, Ledger


@dataclass(frozen=True)
class State:
    config: Config
    ledger: Ledger
    sources: dict[str, str]

    @classmethod
    def committed(cls, git: Git, commit: str) -> Self:
        """As of a commit, whatever the working tree holds."""
        config, lines = map(as_source, git.read([f"{commit}:{name}" for name in (CONFIG, LEDGER)]))
        ledger = Ledger.parse(lines)
        contents = git.read([verdict.digest for verdict in ledger.accepted.values()])
        sources = dict(zip(ledger.accepted, map(as_source, contents), strict=True))
        return cls(Config.parse(config), ledger, sources)

    @classmethod
    def on_disk(cls, folder: Path) -> Self:
        """From the files of a checkout or an installed package, which must match the ledger."""
        try:
            config, lines = (as_source((folder / name).read_bytes()) for name in (CONFIG, LEDGER))
        except OSError as error:
            raise InputError(f"Cannot read {error.filename!r}. Restore it from git.") from error
        ledger, files = Ledger.parse(lines), files_in(folder)
        sources = {label: files.get(path_of(label), "") for label in ledger.accepted}
        for label, verdict in ledger.accepted.items():
            if digest(sources[label]) != verdict.digest:
                raise InputError(
                    f"{path_of(label)} is missing, or is not the version that was accepted. "
                    "Restore it from git, or have the change judged by `crowdlearn project accept`."
                )
        return cls(Config.parse(config), ledger, sources)

    def features(self) -> list[Feature]:
        features = []
        for label, source in self.sources.items():
            with relied_on(label):
                features.append(load(label, source))
        return features

    @property
    def version(self) -> str:
        """Changes whenever the features' values might."""
        config = self.config
        facts = [self.sources, config.columns, config.missing, config.target, config.task]
        return digest(repr(facts))[:12]

    def warn_of_unused_files(self, folder: Path) -> None:
        used = set(map(path_of, self.sources))
        if others := [path for path in files_in(folder) if path not in used]:
            warnings.warn(
                f"Not accepted, and so left out: {listed(others, most=20)}. "
                "`crowdlearn project check FILE` gives the verdict on each.",
                stacklevel=3,
            )
