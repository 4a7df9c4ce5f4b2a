"""The views that a recipe may name."""

from dataclasses import replace

from crowdlearn.program.shape import MANY_VALUED, Shape
from crowdlearn.program.tree import Program, Union, chain
from crowdlearn.search import additions, views
from crowdlearn.search.steering import stacked_from_the_table

VERY_WIDE = 400
MOST_CROSSED = 12


def views_for(shape: Shape) -> dict[str, Program]:
    """Those that suit the table, by name."""
    uncrossed = views.trees(shape)
    trees = views.crossed(shape) if _is_mostly_categories(shape) else uncrossed
    found = {
        "uncrossed": uncrossed,
        "trees": trees,
        "plain": uncrossed if shape.is_only_text else views.plain(shape),
        "scaled": views.scaled(shape),
        "ranks": views.ranks(shape),
        "splines": views.splines(shape),
    }
    if shape.texts:
        found |= {"words": views.words(shape), "characters": views.characters(shape)}
    if 1 < len(shape.categories + shape.codes) <= MOST_CROSSED:
        found["crossed"] = views.crossed(shape)
    if not shape.sparse_width and len(shape.numbers) <= VERY_WIDE:
        for name, view in _extended(shape, trees, found["scaled"]).items():
            view = stacked_from_the_table(view) if shape.steered else view
            found[name] = replace(view, name=f"{name}_features")
    if trees != uncrossed:  # Its columns are in pairs already, and too many to pair again.
        found["paired"] = trees
    return found


def _extended(shape: Shape, trees: Program, scaled: Program) -> dict[str, Program]:
    found = {
        "paired": chain(trees, additions.INTERACTIONS),
        "scaled_paired": chain(scaled, additions.INTERACTIONS, views.scaled_numbers(shape)),
        "kernel": chain(scaled, additions.kernel_map(shape).set(kernel="laplacian")),
        "rotated": Union((trees, chain(scaled, additions.main_axes(shape)))),
    }
    for name, score in additions.scores(shape).items():
        found[f"{name}_stacked"] = Union((trees, chain(scaled, score)))
    if additions.columns_of(shape) > 5:
        found["selected"] = chain(scaled, additions.selection(shape, "0.3*mean"))
    return found


def _is_mostly_categories(shape: Shape) -> bool:
    many, encoded = shape.column_lists[MANY_VALUED.name], shape.categories + shape.codes
    columns = len(shape.numbers) + len(shape.categories)
    return len(many) >= max(3, columns / 2) and len(encoded) <= MOST_CROSSED
