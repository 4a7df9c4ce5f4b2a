"""The trials so far, and the best blend of them."""

from bisect import insort
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from crowdlearn.search.blending import SLIGHT, Blender, Choice
from crowdlearn.search.problem import Problem
from crowdlearn.search.trial import Trial

SHORTLIST = 24
"""How many of the best trials a blend is chosen from, besides those that have been members."""
TASTE = 0.2
"""The weight with which a trial is tried out in the present blend."""
POOR = 1.1
"""A smooth loss of so many times the leader's."""


class Standings:
    def __init__(self, problem: Problem, max_members: int) -> None:
        self.problem, self.blender = problem, Blender(problem, max_members)
        self.trials: list[Trial] = []
        self.ranked: list[Trial] = []
        """The trials that have predictions, the best first."""
        self.choice: Choice | None = None
        self.is_stale = False
        """Whether that was chosen in a hurry, from less than the whole shortlist."""
        self.eligible: list[Trial] = []
        """The trials that it was chosen from: none whose final fit failed or would be late."""
        self.begun: Collection[int] = ()
        """The ids of trials whose final fit has begun: leaving those out saves no time."""
        self.loss = np.inf
        self._past_members: set[int] = set()
        self.cautious_loss = np.inf
        first = problem.folds[0]
        self._dummy = problem.smooth_loss(first.valid, problem.dummy_predictions(first))

    @property
    def shortlist(self) -> list[Trial]:
        ranked = enumerate(self.ranked)
        return [
            trial for rank, trial in ranked if rank < SHORTLIST or id(trial) in self._past_members
        ]

    @property
    def cutoff(self) -> float:
        """The loss on the first fold above which a trial will not even help the blend."""
        best = self.ranked[0].first_fold_loss if self.ranked else np.inf
        return min(2 * best, max(1.1 * best, (best + self._dummy) / 2))

    def add(
        self, trial: Trial, affordable: Callable[[Choice], bool], hurried: bool = False
    ) -> None:
        """If `hurried`, the trial is only weighed against the present members."""
        if trial.status == "dropped":
            leader = self.ranked[0]
            trial.loss = leader.loss * trial.first_fold_loss / max(leader.first_fold_loss, 1e-12)
        self.trials.append(trial)
        if trial.predictions is not None:
            trial.loss = self.blender.loss(self.blender.alone(trial))
            insort(self.ranked, trial, key=lambda each: each.loss)
            before = self.cautious_loss
            if not (hurried and self.choice):
                self.rechoose(self.shortlist, affordable)
            else:
                if self._would_help(trial, self.choice):
                    self.rechoose([trial, *(one for _, one in self.choice.members)], affordable)
                self.is_stale = True
            trial.gain = max(0.0, 1 - self.cautious_loss / before) if before else 0.0
        if self.choice:
            trial.blend = tuple((weight, member.program) for weight, member in self.choice.members)

    def rechoose(self, trials: list[Trial], affordable: Callable[[Choice], bool]) -> None:
        """The best blend, less the members that give least for the time of their final fit."""
        choice = best = self.blender.choose(trials)
        while len(trials) > 1 and not affordable(choice):
            waiting = [member for member in choice.members if id(member[1]) not in self.begun]
            dearest = max(waiting, key=lambda member: member[1].refit_cost / member[0] ** 0.5)
            trials = [trial for trial in trials if trial is not dearest[1]]
            choice = self.blender.choose(trials)
        if choice is not best and not self.begun:
            # The leader on fewer rows beats a poor program on all of them.
            leader = self.blender.alone(best.members[0][1])
            if self.blender.cautious_loss(choice) > POOR * self.blender.cautious_loss(leader):
                choice, trials = leader, [best.members[0][1]]
        self.choice, self.eligible, self.loss = choice, trials, self.blender.loss(choice)
        self.cautious_loss, self.is_stale = self.blender.cautious_loss(choice), False
        self._past_members.update(id(trial) for _, trial in choice.members)

    def _would_help(self, trial: Trial, choice: Choice) -> bool:
        others = [((1 - TASTE) * weight, member) for weight, member in choice.members]
        mixed = replace(choice, members=(*others, (TASTE, trial)))
        return (
            trial is self.ranked[0]
            or self.blender.cautious_loss(mixed) < (1 - SLIGHT) * self.cautious_loss
        )
