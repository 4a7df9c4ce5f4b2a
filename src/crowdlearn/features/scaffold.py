"""Start a project: a git repository that is also an installable package."""

import json
import re
import shutil
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from crowdlearn.errors import InputError
from crowdlearn.features.accepters import find_accepter
from crowdlearn.features.columns import type_of
from crowdlearn.features.config import CONFIG, Config
from crowdlearn.features.data import Data, checksum, read_rows
from crowdlearn.features.files import FOLDER, slug
from crowdlearn.features.git import MAIN, Git
from crowdlearn.features.ledger import LEDGER
from crowdlearn.table.reading import ReadOptions, open_table
from crowdlearn.table.roles import read_column
from crowdlearn.table.schema import ColumnChoices, describe, resolved
from crowdlearn.table.spelling import table_has_decimal_commas
from crowdlearn.table.target import read_target

BADGE = "badge.svg"
FEWEST_ROWS = 100
WORKFLOWS = ("check", "accept", "prune", "metrics")
# GitHub's own expressions use double braces.
_TEMPLATES = Environment(
    loader=PackageLoader("crowdlearn.features", "template"),
    variable_start_string="<<",
    variable_end_string=">>",
    autoescape=select_autoescape(["svg.jinja"]),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


def configure(
    folder: Path,
    data: Path,
    target_name: str,
    choices: ColumnChoices,
    options: ReadOptions,
    task: str | None = None,
) -> Config:
    """Read the table, and settle once how everyone's features will see it."""
    table = open_table(data, options, [target_name]).frame
    target = read_target(table, [target_name], task)
    (name,) = target.names
    if len(target.values) < FEWEST_ROWS:
        raise InputError(
            f"{str(data)!r} has {len(target.values)} rows with a target, too few to judge "
            f"features on. Give at least {FEWEST_ROWS}."
        )
    X = table[target.rows].drop(columns=name).reset_index(drop=True)
    choices = resolved(choices, list(X), [name])
    schema = describe(X, target, choices)
    barred = {
        column: why
        for column, why in schema.left_out.items()
        if (column in choices.drop or why.startswith("a leak"))
        and column not in (choices.group, choices.order_by)
    }
    columns = {c.name: type_of(c) for c in schema.columns.values() if c.name not in barred}
    return Config(
        package=_package_name(folder),
        data="data/table" + "".join(s for s in data.suffixes[-2:] if re.fullmatch(r"\.\w+", s)),
        data_sha256=checksum(data),
        target=name,
        task=target.task,
        columns=columns | {name: _target_type(table, name, target.task)},
        group=choices.group,
        order_by=choices.order_by,
        encoding=options.encoding,
        sheet=options.sheet,
        missing=list(options.missing),
        idle=[column for column in schema.left_out if column not in barred],
        barred=barred,
    )


def check_is_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{str(folder)!r} is taken. Name a new or empty folder for the project.")


def create(folder: Path, data: Path, config: Config, source: str | None = None) -> None:
    """Write the project, put a copy of the table where git ignores it, and commit.

    `source` is the address from which the project installs crowdlearn.
    """
    check_is_free(folder)
    if config.horizon and not config.order_by:
        raise InputError("--horizon counts steps of time. Name their column with --order-by.")
    _check_can_judge(data, config)
    files = _files(config) | {"pyproject.toml": _pyproject(config, source or own_source())}
    try:
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8", newline="\n")
        (folder / config.data).parent.mkdir()
        shutil.copyfile(data, folder / config.data)
    except OSError as error:
        raise InputError(f"Cannot write {str(folder)!r}: {error}. Name another folder.") from error
    git = Git(folder)
    git.run("init", f"--initial-branch={MAIN}", "--object-format=sha1")
    git.commit(files, "Start the feature project")


def _check_can_judge(data: Path, config: Config) -> None:
    """Refuse now the splits and the accepter that every later `check` would refuse."""
    name = Config.accepter if ":" in config.accepter else config.accepter  # Yet to be written.
    find_accepter(name)(Data(read_rows(data, config), config).development, [])


def badge(label: str, value: str) -> str:
    return _TEMPLATES.get_template("badge.svg.jinja").render(label=label, value=value)


def _files(config: Config) -> dict[str, str]:
    numbers = [name for name in config.useful_columns if config.columns[name].startswith("number")]
    example = repr(numbers[0] if numbers else "COLUMN")
    templates = {f".github/workflows/{name}.yml": f"{name}.yml" for name in WORKFLOWS} | {
        "README.md": "README.md",
        ".gitignore": "gitignore",
        f"{config.package}/__init__.py": "package.py",
    }
    return {
        path: _TEMPLATES.get_template(f"{name}.jinja").render(config=config, example=example)
        for path, name in templates.items()
    } | {
        CONFIG: str(config),
        LEDGER: "",
        BADGE: badge("score", "none"),
        ".gitattributes": "* text=auto eol=lf\n",
        f"{FOLDER}/.gitkeep": "",
    }


def _pyproject(config: Config, source: str) -> str:
    carried = {name: f"{config.package}/{name}" for name in (CONFIG, LEDGER, FOLDER)}
    wheel = {"packages": [config.package], "force-include": carried}
    return tomli_w.dumps(
        {
            "build-system": {"requires": ["hatchling"], "build-backend": "hatchling.build"},
            "project": {
                "name": config.package,
                "version": "0",
                "dependencies": [f"crowdlearn @ {source}"],
            },
            "tool": {
                "hatch": {
                    "metadata": {"allow-direct-references": True},
                    "build": {"targets": {"wheel": wheel}},
                }
            },
        }
    )


def _package_name(folder: Path) -> str:
    """The suffix keeps a project called `pandas` or `test` from hiding that package."""
    stem = slug(folder.resolve().name).removesuffix("_features")
    return f"{stem if stem[:1].isalpha() else f'project_{stem}'.rstrip('_')}_features"


def _target_type(table: pd.DataFrame, name: str, task: str) -> str:
    if task != "regression":
        return "text"
    return type_of(read_column(name, table[name], "number", bool(table_has_decimal_commas(table))))


def own_source() -> str:
    """Where this crowdlearn was installed from. Its bare name would fetch somebody else's."""
    record = json.loads(distribution("crowdlearn").read_text("direct_url.json") or "{}")
    if "url" not in record:
        raise InputError(
            "The project must know where to install crowdlearn from. "
            "Give its git+https:// or wheel address with --crowdlearn-from."
        )
    vcs = record.get("vcs_info")
    return f"{vcs['vcs']}+{record['url']}@{vcs['commit_id']}" if vcs else record["url"]
