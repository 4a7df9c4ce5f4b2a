"""Grammars say which programs a search may try."""

from dataclasses import replace
from pathlib import Path

from crowdlearn.crowd.components import Kind
from crowdlearn.errors import InputError, listed
from crowdlearn.program.shape import Shape
from crowdlearn.search.costs import Costs
from crowdlearn.search.grammar.checks import check, to_stack, without
from crowdlearn.search.grammar.default import default_grammar
from crowdlearn.search.grammar.moves import cover
from crowdlearn.search.grammar.parse import Mistake, parse
from crowdlearn.search.grammar.prefix import numbers_only
from crowdlearn.search.grammar.rules import START, Grammar, Rules
from crowdlearn.search.grammar.show import show_rules
from crowdlearn.search.strategies.base import Context

FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.grammar"))}
USUAL_DEPTH = 5
MOST_DEPTH = 12
MOST_CHARACTERS = 100_000
EXAMPLE = Shape(
    5000,
    "binary",
    numbers=("age", "income", "visits", "zone"),
    categories=(("city", 40), ("plan", 3)),
    codes=(("zone", 12),),
    texts=(("note", 80),),
)


def load_grammar(context: Context) -> Grammar:
    """The grammar that the user chose, as it applies to this table and task."""
    shape, name = context.shape, context.grammar
    if name == "default":
        grammar = default_grammar(context)
    else:
        other: Kind = "regressor" if shape.has_classes else "classifier"
        rules = without(read_rules(name), other)
        if START not in rules:
            raise InputError(
                f"Every program of the grammar {name!r} needs a {other}, and the task is "
                f"{shape.task}. Add learners for this task, or choose another --grammar."
            )
        grammar = Grammar(rules, USUAL_DEPTH, to_stack(rules), numbers_only(shape))
    grammar = _at_depth(replace(grammar, steered=shape.steered), context.depth)
    if (least := grammar.smallest[START].height) > grammar.depth:
        raise InputError(
            f"The grammar {name!r} has no program within --depth {grammar.depth}. "
            f"Its shallowest needs {least}."
        )
    return grammar


def outline(name: str, depth: int | None) -> Grammar:
    """A grammar apart from any table: a file's rules for all tasks, or the default's for one."""
    if name != "default":
        return _at_depth(Grammar(read_rules(name), USUAL_DEPTH), depth)
    return _at_depth(default_grammar(Context(EXAMPLE, Costs(EXAMPLE, 5, 4000).trial)), depth)


def identity(name: str, depth: int | None) -> str:
    """Text that differs between grammars, so that one's trials are never resumed in another."""
    rules = "" if name == "default" else show_rules(read_rules(name))
    return f"{rules}{depth or ''}"


def _at_depth(grammar: Grammar, depth: int | None) -> Grammar:
    """Unless the user names a depth, leave room for every production."""
    if depth is None:
        needed = max(derivation.height for derivation in cover(grammar))
        depth = min(max(needed, USUAL_DEPTH), MOST_DEPTH)
    if not 1 <= depth <= MOST_DEPTH:
        raise InputError(f"--depth is {depth}. Give a depth from 1 to {MOST_DEPTH}.")
    opening = tuple(each for each in grammar.opening if each.height <= depth)
    own = tuple(each for each in grammar.own if each.height <= depth)
    return replace(grammar, depth=depth, opening=opening, own=own)


def read_rules(name: str) -> Rules:
    """The checked rules of a built-in grammar file or of the user's own."""
    try:
        with FILES.get(name, Path(name)).open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except UnicodeError:
        raise InputError(f"The grammar {name!r} is not UTF-8 text. Save it as that.") from None
    except (OSError, ValueError):
        raise InputError(
            f"There is no readable grammar {name!r}. "
            f"Name a file, or one of {listed(['default', *FILES])}."
        ) from None
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The grammar {name!r} has over {MOST_CHARACTERS:,} characters. Shorten it."
        )
    try:
        rules = parse(text)
        check(rules)
    except Mistake as mistake:
        raise InputError(f"The grammar {name!r}, {mistake}") from None
    return rules
