"""Streaming selection: candidates come one at a time, and each gets a verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from crowdlearn.features.accepters import Accepter, Evidence
from crowdlearn.features.baseline import standardised
from crowdlearn.features.chain import Fault
from crowdlearn.features.feature import BrokenFeature, Feature
from crowdlearn.features.ledger import Ledger, Outcome, Verdict
from crowdlearn.features.sample import Sample

LOOSEST_BID = Ledger().next_bid
"""A feature that could not meet even this, given the others, is redundant."""
ALIKE = 0.8
ADVICE = (
    "Try columns that nobody has used (`crowdlearn project list`), "
    "or a ratio or group statistic that no feature expresses yet."
)


class Gate:
    """Weighs candidates against the `accepted` features and the `fixed` rest of the baseline."""

    def __init__(
        self,
        sample: Sample,
        accepter: type[Accepter],
        ledger: Ledger = Ledger(),  # noqa: B008 (it is frozen)
        accepted: Sequence[Feature] = (),
        fixed: Sequence[Feature] = (),
    ) -> None:
        self.sample = sample
        self.accepter = accepter
        self.ledger = ledger
        self.accepted = {feature.label: feature for feature in accepted}
        self.fixed = list(fixed)
        self._ready: tuple[list[Feature], Accepter] | None = None

    def weigh(self, feature: Feature) -> Verdict:
        """The verdict on its worth. Nothing changes until that is recorded."""
        label, bid = feature.label, self.ledger.next_bid
        old = self.accepted.get(label)
        if old is not None and self._same_values(old, feature):
            before = self.ledger.accepted[label]
            reason = "Its values are unchanged."
            return Verdict(label, "revised", reason, p_value=before.p_value, gain=before.gain)
        found = self.evidence(feature)
        figures = f"p = {found.p_value:.2g}, and the threshold is {bid:.2g}"
        passes = found.p_value < bid
        reason = f"It lowers the loss by {found.gain:.1%} ({figures})."
        if not passes:
            reason = f"{self._why_not(feature)} ({figures}). {ADVICE}"
        elif old is not None and found.gain < (former := self._former_gain(old)):
            passes = False
            reason = (
                f"It lowers the loss by {found.gain:.1%}, but the accepted version by "
                f"{former:.1%}. Improve on that, or submit it under another name."
            )
        outcome: Outcome = "rejected" if not passes else "accepted" if old is None else "revised"
        return Verdict(label, outcome, reason, "", found.p_value, found.gain, bid)

    def record(self, verdict: Verdict, feature: Feature | None = None) -> None:
        self.ledger = self.ledger.plus(verdict)
        if verdict.outcome == "pruned":
            del self.accepted[verdict.feature]
        elif verdict and feature is not None:
            self.accepted[verdict.feature] = feature

    def evidence(self, feature: Feature) -> Evidence:
        """What a feature adds to the baseline."""
        if self._is_copy(feature):
            return Evidence(p_value=1.0, gain=0.0)
        baseline = self._baseline(feature)
        if self._ready is None or self._ready[0] != baseline:
            self._ready = baseline, self.accepter(self.sample, baseline)
        return self._ready[1].test(feature)

    def prune(self) -> Iterator[Verdict]:
        """Remove redundant features one by one, so that of two twins one stays."""
        self.sample.matrix(list(self.accepted.values()), self.sample.folds[0])
        for label, feature in list(self.accepted.items()):
            found = self.evidence(feature)
            if found.p_value >= LOOSEST_BID:
                reason = f"{self._why_not(feature)} (p = {found.p_value:.2g})."
                verdict = Verdict(label, "pruned", reason, "", found.p_value, found.gain)
                self.record(verdict)
                yield verdict

    def _former_gain(self, old: Feature) -> float:
        try:
            return self.evidence(old).gain
        except Fault:  # Revising is how a feature that has broken gets mended.
            return 0.0

    def _same_values(self, old: Feature, new: Feature) -> bool:
        values = [self.sample.values(new, fold) for fold in self.sample.folds]
        with suppress(BrokenFeature):
            former = [self.sample.matrix([old], fold) for fold in self.sample.folds]
            return all(map(np.array_equal, values, former))
        return False

    def _why_not(self, feature: Feature) -> str:
        likeness = {other.label: like.max() for other, like in self._likeness(feature).items()}
        twin = max(likeness, key=likeness.__getitem__, default=None)
        if twin is not None and likeness[twin] > ALIKE:
            return f"It is redundant: it follows {twin} closely, and adds too little to it"
        return "It adds too little to the baseline"

    def _is_copy(self, feature: Feature) -> bool:
        """Fitted to other rows, a copy differs by chance, and a test might make much of that."""
        likeness = list(self._likeness(feature).values())
        return bool(likeness) and bool(np.max(likeness, axis=0).min() > 1 - 1e-9)

    def _likeness(self, feature: Feature) -> dict[Feature, np.ndarray]:
        """For each feature of the baseline, how well it correlates with each of these columns."""
        others, fold = self._baseline(feature), self.sample.folds[0]
        if not others:
            return {}
        own = _unit(self.sample.quick_values(feature, fold))
        own = own[:, own.any(axis=0)] if own.any() else own
        blocks = {other: self.sample.matrix([other], fold, quick=True) for other in others}
        return {other: np.abs(own.T @ _unit(blocks[other])).max(axis=1) for other in others}

    def _baseline(self, feature: Feature) -> list[Feature]:
        """Any version of the feature itself is left out."""
        return self.fixed + [f for label, f in self.accepted.items() if label != feature.label]


def _unit(values: np.ndarray) -> np.ndarray:
    return standardised(values, most=np.inf) / np.sqrt(len(values))
