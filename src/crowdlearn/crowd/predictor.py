"""A trained logistic model of the next component, as plain numbers."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from math import isfinite

import numpy as np

ORDER = 2
"""How many of the previous components matter."""


def features_of(previous: Sequence[str], summary: Mapping[str, float]) -> dict[str, float]:
    """The last components by their place, and the summary on a logarithmic scale."""
    recent = ["start"] * ORDER + list(previous)
    history = {f"{back} back: {recent[-back]}": 1.0 for back in range(1, ORDER + 1)}
    return history | {name: float(np.arcsinh(value)) for name, value in summary.items()}


@dataclass(frozen=True)
class Predictor:
    """A softmax over components. Weights that the L1 penalty made zero are left out."""

    intercepts: dict[str, float]
    """By component."""
    weights: dict[str, dict[str, float]]
    """By feature, then by component."""
    spans: dict[str, list[float]]
    """The least, mean and greatest value in training, for each feature of the summary."""

    def check(self, components: Set[str]) -> None:
        """Raise unless it holds finite numbers, for these components alone."""
        parts = [self.intercepts, *self.weights.values()]
        if not all(part.keys() <= self.intercepts.keys() <= components for part in parts):
            raise ValueError("a model names an unknown component")
        numbers = [*self.probabilities((), None).values(), *(n for p in parts for n in p.values())]
        if not all(map(isfinite, numbers)):
            raise ValueError("a model has a weight that is not finite")

    def probabilities(
        self, previous: Sequence[str], summary: Mapping[str, float] | None
    ) -> dict[str, float]:
        """Without a summary, the table is taken to be an average one."""
        features = features_of(previous, summary or {})
        for name, (least, mean, greatest) in self.spans.items():
            value = mean if summary is None else features.get(name, 0.0)
            features[name] = min(max(value, least), greatest) - mean
        scores = dict(self.intercepts)
        for name, value in features.items():
            for component, weight in self.weights.get(name, {}).items():
                scores[component] += weight * value
        logits = np.array(list(scores.values()))
        odds = np.exp(logits - logits.max(initial=-np.inf))
        return dict(zip(scores, (odds / odds.sum()).tolist(), strict=True))
