"""Build programs step by step as people would (CrowdLearn's Algorithms 3 and 4)."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from math import ceil

from crowdlearn.crowd.components import Kind
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.catalogue import is_tree
from crowdlearn.program.tree import PASSTHROUGH, Program, chain, split_last
from crowdlearn.search.rounds import is_booster
from crowdlearn.search.strategies._chains import Chain
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial
from crowdlearn.table.splits import FOLDS

DEPTH = 2
PROGRAMS_A_DEPTH = 30
WITHOUT_STRINGS = 3
"""The programs that ignore a table's strings. In the paper these fail, and so cost nothing."""
MOST_CALL_SECONDS = 60.0
CALL_SHARE = 0.15
"""Of the budget, the most that one call may take."""
LEAST_BOOSTING = 0.2
"""A booster can be stopped short, and is worth a trial with this share of its time."""
VALIDATION_ROWS = 400


@dataclass(frozen=True)
class Candidate:
    program: Program
    transforms: Chain
    paths: tuple[str, ...] = ()
    probability: float = 1.0
    summary: dict[str, float] = field(default_factory=dict)
    """Of its last step's input and, once it has run, of its output."""
    fallback: "Candidate | None" = None
    """The same step by column, to try if it fails on the whole matrix."""


@dataclass
class Round:
    """Candidates in order of probability, of which the first few that run are kept."""

    waiting: deque[Candidate]
    seconds: float
    room: int = PROGRAMS_A_DEPTH
    open: dict[Program, Candidate] = field(default_factory=dict)
    kept: list[Candidate] = field(default_factory=list)

    @property
    def wants_more(self) -> bool:
        has_room = len(self.kept) + len(self.open) < self.room
        return bool(self.waiting) and has_room and (self.seconds > 0 or not self.kept)


class Crowd(Strategy):
    """At each depth, finish the prefixes with learners, then extend them with transforms."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        # The paper holds out one part. On a small table, one fold is too few rows to rank by.
        self.most_folds = ceil(FOLDS * VALIDATION_ROWS / context.shape.rows)
        self._knowledge = load_knowledge(context.crowds)
        self.most_seconds = min(MOST_CALL_SECONDS, CALL_SHARE * context.budget)
        self._seconds_left = context.budget
        self._too_slow: set[str] = set()
        self._proposed: set[Program] = set()
        self._rounds = self._search()
        self._round = next(self._rounds)

    def propose(self) -> Program | None:
        while True:
            if self._round.wants_more:
                candidate = self._round.waiting.popleft()
                if self._is_worth_trying(candidate):
                    self._proposed.add(candidate.program)
                    self._round.open[candidate.program] = candidate
                    return candidate.program
            elif self._round.open:
                return None
            else:
                try:
                    self._round = self._rounds.send(self._round.kept)
                except StopIteration:
                    return None

    def tell(self, trial: Trial) -> None:
        candidate = self._round.open.pop(trial.program)
        self._round.seconds -= trial.cost
        self._seconds_left -= trial.cost
        is_slow_learner = trial.cost > self.most_seconds and trial.summary is None
        if is_slow_learner or trial.status in ("timeout", "memory"):
            self._too_slow.update(candidate.paths[-1:])
        if trial.status not in ("ok", "dropped"):
            self._round.waiting.extendleft(filter(None, [candidate.fallback]))
        elif not _selects_all(candidate, trial):
            self._round.kept.append(replace(candidate, summary=trial.summary or {}))

    def _search(self) -> Generator[Round, list[Candidate], None]:
        base = Candidate(PASSTHROUGH, Chain(self.context.shape))
        prefixes = (yield self._round_of([base], share=1)) or [base]
        table = prefixes[0].summary
        for depth in range(DEPTH + 1):
            finished = [program for prefix in prefixes for program in self._finish(prefix)]
            if depth == 0 and base.transforms.ignores_strings:
                yield replace(self._round_of(finished, share=CALL_SHARE), room=WITHOUT_STRINGS)
            else:
                yield self._round_of(finished, share=1 / (DEPTH + 1 - depth))
            if depth < DEPTH:
                longer = [one for prefix in prefixes for one in self._extend(prefix, table)]
                prefixes = yield self._round_of(longer, share=CALL_SHARE)

    def _round_of(self, candidates: list[Candidate], share: float) -> Round:
        """Its share of the time that is left keeps a slow table from ending at depth 0."""
        ordered = sorted(candidates, key=lambda candidate: -candidate.probability)
        return Round(deque(ordered), share * self._seconds_left)

    def _finish(self, prefix: Candidate) -> list[Candidate]:
        if prefix.transforms.is_empty:
            return []
        kind: Kind = "classifier" if self.context.shape.has_classes else "regressor"
        chances = self._knowledge.next_components(kind, prefix.paths, prefix.summary or None)
        scaled, unscaled = prefix.transforms.program, prefix.transforms.unscaled.program
        return [
            Candidate(
                chain(unscaled if is_tree(path) else scaled, self._knowledge.components[path].call),
                prefix.transforms,
                (*prefix.paths, path),
                prefix.probability * chance,
            )
            for path, chance in chances.items()
        ]

    def _extend(self, prefix: Candidate, table: dict[str, float]) -> list[Candidate]:
        # Strings that are still unread are not in the prefix's output, but call for a transform.
        summary = table | prefix.summary if prefix.transforms.leaves_strings else prefix.summary
        chances = self._knowledge.next_components("transform", prefix.paths, summary or None)
        candidates = []
        for path, chance in chances.items():
            if path in prefix.paths:
                continue
            best, step = None, self._knowledge.components[path].call
            for way in reversed(list(prefix.transforms.extensions(step))):
                paths, probability = (*prefix.paths, path), prefix.probability * chance
                best = Candidate(way.program, way, paths, probability, prefix.summary, best)
            if best and not best.transforms.ignores_strings:
                candidates.append(best)
        return candidates

    def _is_worth_trying(self, candidate: Candidate) -> bool:
        if candidate.program in self._proposed or self._too_slow & {*candidate.paths[-1:]}:
            return False
        share = LEAST_BOOSTING if is_booster(split_last(candidate.program)[1]) else 1
        return share * self.context.estimate(candidate.program) <= self.most_seconds


def _selects_all(candidate: Candidate, trial: Trial) -> bool:
    """A selector that keeps every column would only repeat the programs of the depth before."""
    if not trial.summary or not candidate.paths or "feature_selection" not in candidate.paths[-1]:
        return False
    return trial.summary["columns"] == candidate.summary.get("columns")
