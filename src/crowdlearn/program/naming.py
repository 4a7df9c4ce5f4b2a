"""What the parts of a program are called, in its source and in messages."""

import re

from crowdlearn.program.catalogue import BY_PATH
from crowdlearn.program.tree import Call, Program, Union, calls, split_last, walk


def function_name(program: Program) -> str:
    """What to call a learner, whatever is wrapped around it."""
    nodes = calls(program)
    for node in reversed(nodes):
        if node.path in BY_PATH:
            return _trait(node) + BY_PATH[node.path].name
    learners = [node.get("estimator", node.get("regressor", node)) for node in nodes]
    title = calls(learners[0])[-1].class_name if nodes else "Passthrough"
    return snake_case(title)


def view_name(view: Program) -> str:
    """What to call a member's features: their own name, or else their first and last steps'."""
    if view.name or not calls(view):
        return view.name or "features"
    first = next((node.name for node in walk(view) if isinstance(node, Program) and node.name), "")
    last = snake_case((calls(_last_step(view)) or calls(view))[0].class_name)
    return f"{first.removesuffix('_features')}_{last}_features".lstrip("_")


def _last_step(view: Program) -> Program:
    last = split_last(view)[1]
    return _last_step(last.branches[-1]) if isinstance(last, Union) else last


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _trait(node: Call) -> str:
    """What sets one LightGBM apart from the others in a blend."""
    if node.get("linear_tree"):
        return "sloping_"
    if node.get("extra_trees"):
        return "randomised_"
    leaves = node.get("num_leaves", 31)
    return "shallow_" if leaves <= 8 else "deep_" if leaves >= 100 else ""
