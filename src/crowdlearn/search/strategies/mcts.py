"""Monte Carlo tree search."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log, sqrt

from crowdlearn.search.grammar.rules import Derivation
from crowdlearn.search.strategies._rounds import Rounds, Search

EXPLORATION = 1.42


@dataclass
class Node:
    """The choices made so far, the learner first, and what came of them."""

    visits: int = 0
    rewards: float = 0.0
    children: defaultdict[int, "Node"] = field(default_factory=lambda: defaultdict(Node))

    def bound(self, choice: int) -> float:
        child = self.children[choice]
        return child.rewards / child.visits + EXPLORATION * sqrt(log(self.visits) / child.visits)


class TreeSearch(Rounds):
    """UCT. The reward is the share of trials so far that did no better, whatever the metric."""

    def search(self) -> Search:
        root, losses = Node(), {}
        while True:
            derivation, path = self._descend(root)
            (trial,) = yield [derivation]
            # A program that is already known has nothing more to give.
            is_new, losses[derivation] = derivation not in losses, trial.loss
            reward = sum(loss >= trial.loss for loss in losses.values()) / len(losses)
            for node in path:
                node.visits += 1
                node.rewards += reward if is_new and trial.status == "ok" else 0

    def _descend(self, root: Node) -> tuple[Derivation, list[Node]]:
        """Follow the best bounds to a node that is new, and finish the program at random."""
        path = [root]

        def choose(_: str, choices: list[int]) -> int:
            node = path[-1]
            if not node.visits:
                return self.random.choice(choices)
            untried = [choice for choice in choices if choice not in node.children]
            choice = self.random.choice(untried) if untried else max(choices, key=node.bound)
            path.append(node.children[choice])
            return choice

        return self.grammar.grow(choose), path
