"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the thing, its value and the next step."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the `known` ones, offering the nearest."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(name.casefold(), by_folded, cutoff=0.5)
    if nearest:
        advice = f"Did you mean {' or '.join(repr(by_folded[match]) for match in nearest)}?"
    else:
        advice = f"Choose from {listed(by_folded.values(), most=12)}."
    return InputError(f"There is no {kind} {name!r}. {advice}")


def listed(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values for a message."""
    quoted = [repr(value) for value in values]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
