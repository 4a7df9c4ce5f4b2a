"""Ways to choose the next program. Each is one file here, and goes by that file's name."""

from importlib import import_module
from pkgutil import iter_modules

from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.errors import InputError, unknown
from crowdlearn.search.strategies.base import Context, Strategy


def strategy_names() -> list[str]:
    names = (module.name for module in iter_modules(__path__))
    return [name for name in names if name != "base" and not name.startswith("_")]


def make_strategy(name: str, context: Context) -> Strategy:
    """The strategy that the file `name.py` defines."""
    if name not in strategy_names():
        raise unknown("strategy", name, strategy_names())
    module = import_module(f"{__name__}.{name}")
    (strategy,) = (
        member
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Strategy)
        if member.__module__ == module.__name__
    )
    if not strategy.follows_grammar and (context.grammar != "default" or context.depth is not None):
        raise InputError(
            f"The strategy {name!r} follows no grammar. "
            "Leave out --grammar and --depth, or choose another --strategy."
        )
    if context.crowds:
        load_knowledge(context.crowds)  # A bad folder is refused even where it is not used.
    return strategy(context)
