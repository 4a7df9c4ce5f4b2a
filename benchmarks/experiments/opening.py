"""Learn the opening list from a folder of tables, and say how it does on tables left out."""

import argparse
import json
from pathlib import Path
from random import Random

import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean

from benchmarks.opening.candidates import PROBE, candidates
from benchmarks.opening.few_rows import gains_from_spreading
from benchmarks.opening.ordering import Replay, order_for
from benchmarks.opening.trials import try_all
from benchmarks.tables import Table, select_tables
from crowdlearn.search.opening import KINDS, LISTS
from crowdlearn.search.recipes import Recipe

PARTS = 4
SECONDS = (2, 4, 8, 16)
SHARED_SHARE = 0.1
"""Of a table's rows, that may look like another's by chance."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--memo", type=Path, required=True, help="a folder for the trials")
    parser.add_argument("--apart-from", type=Path, help="tables whose rows these must not share")
    parser.add_argument("--out", type=Path, default=LISTS)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--check", action="store_true", help="also score it on tables left out")


def main(args: argparse.Namespace) -> None:
    tables, recipes = select_tables(args.data, ["all"]), candidates()
    if args.apart_from:
        refuse_shared(
            tables, select_tables(args.apart_from, ["headline", "held-out", "crowdlearn"])
        )
    args.memo.mkdir(parents=True, exist_ok=True)
    tried = Parallel(args.jobs)(delayed(try_all)(table, recipes, args.memo) for table in tables)
    replays = list(map(Replay, tried))
    lists = {kind.name: list(map(as_json, order_for(kind, replays))) for kind in KINDS}
    sources = {table.name: table.source for table in tables}
    args.out.write_text(laid_out({"recipes_tried": len(recipes), "tables": sources}, lists))
    suited = sorted(len(replay.results) for replay in replays)
    print(f"{len(recipes)} recipes, of which {suited[0]} to {suited[-1]} suited a table.")
    if args.check:
        print(left_out(replays).round(3).to_string())
        print(gains_from_spreading(tried).round(3).to_string())


def as_json(recipe: Recipe) -> dict[str, object]:
    return vars(recipe) | {"params": dict(recipe.params)}


def laid_out(facts: dict[str, object], lists: dict[str, list[dict[str, object]]]) -> str:
    """JSON with a line for each recipe."""
    blocks = (
        f'    "{name}": [\n' + ",\n".join(f"      {json.dumps(each)}" for each in order) + "\n    ]"
        for name, order in lists.items()
    )
    head = json.dumps(facts, indent=2).removesuffix("\n}")
    return head + ',\n  "lists": {\n' + ",\n".join(blocks) + "\n  }\n}\n"


def left_out(replays: list[Replay]) -> pd.DataFrame:
    """The error after so many seconds, over the probe's, by lists learned without the table."""
    rows = []
    for part in range(PARTS):
        others = [replay for place, replay in enumerate(replays) if place % PARTS != part]
        orders = {kind: order_for(kind, others) for kind in {r.kind for r in replays[part::PARTS]}}
        for replay in replays[part::PARTS]:
            rest = [recipe for recipe in replay.results if recipe != PROBE]
            shuffled = [PROBE, *Random(len(rows)).sample(rest, len(rest))]
            probe = replay.error_after([PROBE], 0)
            for name, order in ("learned", orders[replay.kind]), ("shuffled", shuffled):
                rows += [(name, s, replay.error_after(order, s) / probe) for s in SECONDS]
    errors = pd.DataFrame(rows, columns=["order", "seconds", "error"])
    return errors.pivot_table("error", "order", "seconds", gmean)


def refuse_shared(tables: list[Table], others: list[Table]) -> None:
    theirs = {other.name: fingerprints(other) for other in others}
    for table in tables:
        own = fingerprints(table)
        for name, rows in theirs.items():
            if len(own & rows) > SHARED_SHARE * min(len(own), len(rows)):
                raise SystemExit(f"{table.name} shares rows with {name}. Take it out.")


def fingerprints(table: Table) -> set[int]:
    """Each row's cells in the most varied columns, whatever their names and places are."""
    cells = pd.read_csv(table.path, low_memory=False).drop(columns=table.drop)
    varied = cells.nunique().loc[lambda counts: counts < len(cells)].nlargest(4).index
    return set(map(hash, cells[varied].dropna().itertuples(index=False)))
