"""A project's settings, kept in `crowdlearn.toml`."""

import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import tomli_w

from crowdlearn.errors import InputError

CONFIG = "crowdlearn.toml"
FORMAT = 1


@dataclass(frozen=True)
class Config:
    package: str
    data: str
    data_sha256: str
    target: str
    task: str
    columns: dict[str, str]
    """The type in which features get each column; see `columns.type_of`."""
    group: str | None = None
    order_by: str | None = None
    horizon: int = 0
    accepter: str = "held_out"
    raw_columns: bool = False
    encoding: str | None = None
    sheet: str | None = None
    missing: list[str] = field(default_factory=list)
    idle: list[str] = field(default_factory=list)
    """Identifiers and constants: features may read them, but nobody is urged to."""
    barred: dict[str, str] = field(default_factory=dict)
    """The columns that no feature may read, and why."""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            settings = tomllib.loads(text)
            found = settings.pop("format", None)
            if found == FORMAT:
                return cls(**settings)
        except (tomllib.TOMLDecodeError, TypeError) as error:
            raise InputError(f"{CONFIG} is not valid: {error}. Correct that setting.") from error
        raise InputError(
            f"{CONFIG} has format {found!r}, and this crowdlearn reads format {FORMAT}. "
            "Install the crowdlearn that the project's pyproject.toml names."
        )

    def __str__(self) -> str:
        settings = {name: value for name, value in asdict(self).items() if value is not None}
        return tomli_w.dumps({"format": FORMAT} | settings)

    @property
    def useful_columns(self) -> list[str]:
        return [name for name in self.columns if name != self.target and name not in self.idle]


def find_project(start: Path) -> Path:
    """The nearest folder, from `start` upward, that holds a project."""
    start = start.resolve()
    for folder in [start, *start.parents] if start.is_dir() else []:
        if (folder / CONFIG).is_file():
            return folder
    raise InputError(
        f"{str(start)!r} is not in a feature project: there is no {CONFIG}. "
        "Name a project's folder, or make one with `crowdlearn project init`."
    )
