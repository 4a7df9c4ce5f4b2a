"""Ways to choose the next program. Each is one file here, and goes by that file's name."""

from importlib import import_module
from pkgutil import iter_modules

from crowdlearn.errors import unknown
from crowdlearn.search.strategies.base import Context, Strategy


def strategy_names() -> list[str]:
    return [module.name for module in iter_modules(__path__) if module.name != "base"]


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
    return strategy(context)
