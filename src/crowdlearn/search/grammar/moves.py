"""Steps from one derivation to others nearby."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from random import Random

from crowdlearn.program.tree import Program
from crowdlearn.search.grammar.rules import START, Derivation, Grammar

Place = tuple[int, ...]
"""Which child to take at each level, from the root down."""


def places(derivation: Derivation, at: Place = ()) -> Iterator[tuple[Place, Derivation]]:
    """Every subtree and where it is, parents first."""
    yield at, derivation
    for index, child in enumerate(derivation.children):
        yield from places(child, (*at, index))


def graft(derivation: Derivation, place: Place, subtree: Derivation) -> Derivation:
    """A copy with `subtree` at `place`."""
    if not place:
        return subtree
    children = list(derivation.children)
    children[place[0]] = graft(children[place[0]], place[1:], subtree)
    return derivation._replace(children=tuple(children))


def cover(grammar: Grammar, start: str = START) -> Iterator[Derivation]:
    """For each production that `start` can reach, a plain derivation that uses it.

    The grammar's depth is not applied, and a derivation may come more than once.
    """
    waiting: deque[tuple[Derivation, Place, str]] = deque([(grammar.smallest[start], (), start)])
    reached = {start}
    while waiting:
        around, place, symbol = waiting.popleft()
        for choice, production in enumerate(grammar.rules[symbol]):
            children = tuple(grammar.smallest[hole] for hole in production.holes)
            whole = graft(around, place, Derivation(symbol, choice, children))
            yield whole
            for index, hole in enumerate(production.holes):
                if hole not in reached:
                    reached.add(hole)
                    waiting.append((whole, (*place, index), hole))


@lru_cache(maxsize=1024)
def plainest(grammar: Grammar, symbol: str) -> list[Derivation]:
    """Those derivations in a symbol's cover that are as shallow as can be."""
    least = grammar.smallest[symbol].height
    return [each for each in dict.fromkeys(cover(grammar, symbol)) if each.height == least]


def _frames(
    grammar: Grammar, node: Derivation, room: int
) -> Iterator[tuple[int, list[list[Derivation]]]]:
    """Productions that may take a node's place, each with the options for each of its holes.

    Either the node's children stay where they still fit, or the node itself fills a hole.
    """
    for choice in grammar.choices(node.symbol, room):
        holes = grammar.holes(node.symbol, choice)
        kept = [_still_fitting(node.children, holes)] if choice != node.choice else []
        if node.symbol in holes and node.height < room:
            kept += [{index: node} for index, hole in enumerate(holes) if hole == node.symbol]
        for old in kept:
            yield (
                choice,
                [[old[i]] if i in old else plainest(grammar, h) for i, h in enumerate(holes)],
            )


def _still_fitting(old: tuple[Derivation, ...], holes: tuple[str, ...]) -> dict[int, Derivation]:
    kept: dict[int, Derivation] = {}
    for child in old:
        free = [i for i, hole in enumerate(holes) if hole == child.symbol and i not in kept]
        kept |= dict.fromkeys(free[:1], child)
    return kept


def _rewrites(grammar: Grammar, node: Derivation, room: int) -> Iterator[Derivation]:
    yield from (child for child in node.children if child.symbol == node.symbol)
    for choice, options in _frames(grammar, node, room):
        plain = Derivation(node.symbol, choice, tuple(each[0] for each in options))
        yield plain
        for index, each in enumerate(options):
            yield from (graft(plain, (index,), other) for other in each[1:])


def neighbours(grammar: Grammar, derivation: Derivation) -> list[Derivation]:
    """The derivations that are one change away.

    A node gives way to a child, takes another production, or becomes a part of one. New holes
    are filled in each of their plainest ways, one hole at a time.
    """
    found = dict.fromkeys(
        graft(derivation, place, rewrite)
        for place, node in places(derivation)
        for rewrite in _rewrites(grammar, node, grammar.depth - len(place))
    )
    return [neighbour for neighbour in found if neighbour != derivation]


def mutate(grammar: Grammar, derivation: Derivation, random: Random) -> Derivation:
    """Give a random node another production, or make it a part of one. No neighbour is listed."""
    nodes = list(places(derivation))
    ((place, node),) = random.choices(nodes, [_appeal(grammar, node) for _, node in nodes])
    frames = list(_frames(grammar, node, grammar.depth - len(place)))
    if not frames:
        return derivation
    choice, options = random.choice(frames)
    children = tuple(random.choice(each) for each in options)
    return graft(derivation, place, Derivation(node.symbol, choice, children))


def _appeal(grammar: Grammar, node: Derivation) -> float:
    """Parameters outnumber steps, and would otherwise get nearly all the changes."""
    productions = grammar.rules[node.symbol]
    if len(productions) == 1:
        return 0.001
    return 2 if isinstance(productions[node.choice].template, Program) else 1


def regrow(
    grammar: Grammar, derivation: Derivation, random: Random, count: int = 1, room: int = 3
) -> list[Derivation]:
    """Copies in which one random subtree gives way to `count` random ones, `room` levels high."""
    place, node = random.choice(list(places(derivation)))
    room = min(max(room, grammar.smallest[node.symbol].height), grammar.depth - len(place))
    return [
        graft(derivation, place, grammar.sample(random, node.symbol, room)) for _ in range(count)
    ]
