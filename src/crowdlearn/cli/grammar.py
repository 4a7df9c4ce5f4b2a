"""`crowdlearn grammar`."""

import json
from typing import Annotated

from typer import Argument, Option

from crowdlearn.cli.common import Json, show


def grammar(
    name: Annotated[
        str, Argument(metavar="[NAME|FILE]", help="default, paper, interpretable or a file.")
    ] = "default",
    depth: Annotated[int | None, Option(metavar="N", help="Count up to this depth.")] = None,
    as_json: Json = False,
) -> None:
    """Print a grammar's rules, and how many programs it has at each depth."""
    from crowdlearn.search.grammar import outline
    from crowdlearn.search.grammar.checks import unused
    from crowdlearn.search.grammar.show import show_rules

    chosen = outline(name, depth)
    rules, sizes = show_rules(chosen.rules), chosen.sizes()
    if as_json:
        show(json.dumps({"sizes": sizes, "rules": rules}))
        return
    if name == "default":
        show("# It adapts to each table. This is for two classes and columns of every role.")
    elif idle := unused(chosen.rules):
        show(f"# START never leads to {', '.join(idle)}.")
    show(f"{rules}\n\n# depth  programs")
    for level, size in enumerate(sizes, 1):
        show(f"# {level:5}  {size:,}")
