"""Let stacked learners see the groups, times and weights of their rows.

Those are in the index of the table, which the first step drops. So a stacked learner takes the
steps before it into its own folds, and is handed the table itself.
"""

from crowdlearn.program.tree import PASSTHROUGH, Call, Program, Sequence, Union, chain

STACKED = "crowdlearn.program.helpers.stacking.Stacked"


def stacked_from_the_table(program: Program, before: Program = PASSTHROUGH) -> Program:
    """`before` and then `program`, with no step ahead of a stacked learner."""
    if not _stacks(program):
        return chain(before, program)
    match program:
        case Call():
            return program.set(estimator=chain(before, program.get("estimator")))
        case Union():
            return Union(tuple(stacked_from_the_table(each, before) for each in program.branches))
    assert isinstance(program, Sequence)
    for step in program.steps:
        before = stacked_from_the_table(step, before)
    return before


def _stacks(program: Program) -> bool:
    match program:
        case Sequence(steps=parts) | Union(branches=parts):
            return any(map(_stacks, parts))
    return isinstance(program, Call) and program.path == STACKED
