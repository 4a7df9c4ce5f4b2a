"""Time `crowdlearn project check` of one feature, on an Ames project that is well under way."""

import argparse
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.ames_features import streams
from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN
from benchmarks.tables import select_tables
from crowdlearn.features import Project, scaffold
from crowdlearn.features.files import slug
from crowdlearn.features.source import source_of
from crowdlearn.table.reading import ReadOptions
from crowdlearn.table.schema import ColumnChoices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("project", type=Path, help="the first run makes it, and the next times it")
    parser.add_argument("--results", type=Path, default=RESULTS / "features_check.jsonl")


def main(args: argparse.Namespace) -> None:
    if not args.project.exists():
        return make_project(args.data, args.project)
    candidate = args.project / "features" / "stream_7" / "candidate.py"
    candidate.parent.mkdir(exist_ok=True)
    candidate.write_text(source_of(streams()["stream_7"][4]))
    seconds = []
    for _ in range(3):
        start = time.monotonic()
        command = [*CROWDLEARN, "project", "check", candidate, "--project", args.project]
        done = subprocess.run(command, capture_output=True, text=True)
        seconds.append(time.monotonic() - start)
        if "the threshold is" not in done.stdout:
            raise SystemExit(f"The feature did not reach the last test: {done.stdout}{done.stderr}")
    listed = Project(args.project).listing()["features"]
    accepted = sum(entry["status"] == "accepted" for entry in listed)
    return Records(args.results).add(accepted=accepted, seconds=round(median(seconds), 2))


def make_project(data: Path, folder: Path) -> None:
    """Propose the features that the first run of the case study kept, in the same order."""
    (table,) = select_tables(data, ["housing-prices"])
    config = scaffold.configure(folder, table.path, "SalePrice", ColumnChoices(), ReadOptions())
    scaffold.create(folder, table.path, config)
    features = {feature.label: feature for stream in streams().values() for feature in stream}
    (folder / "features" / "streams").mkdir()
    for place, label in enumerate(Records(RESULTS / "features_ames.jsonl").rows[0]["features"]):
        file = folder / "features" / "streams" / f"{place:02}_{slug(label)}.py"
        file.write_text(source_of(features[label]))
    print(*Project(folder).accept(), sep="\n")
