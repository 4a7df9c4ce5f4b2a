"""Train the models of the next transform and the next learner (the paper's Algorithm 2)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from crowdlearn.crowd.examples import Example, weights_of
from crowdlearn.crowd.predictor import ORDER, Predictor, features_of

INVERSE_PENALTY = 0.3


@dataclass(frozen=True)
class Observation:
    """One choice that an author made."""

    previous: tuple[str, ...]
    summary: dict[str, float]
    chosen: str
    weight: float


def observations(examples: Sequence[Example], of_learners: bool) -> list[Observation]:
    """The distinct choices of each program, which share that program's weight."""
    observed = []
    for example, weight in zip(examples, weights_of(examples), strict=True):
        choices = {
            (piece.paths[:place][-ORDER:], step.path): step.summary
            for piece in example.slices
            for place, step in enumerate(piece.steps)
            if (place == len(piece.steps) - 1) == of_learners
        }
        observed += [
            Observation(previous, summary, chosen, weight / len(choices))
            for (previous, chosen), summary in choices.items()
        ]
    return observed


def train(observed: Sequence[Observation], inverse_penalty: float = INVERSE_PENALTY) -> Predictor:
    """Multinomial logistic regression with an L1 penalty."""
    labels = [observation.chosen for observation in observed]
    if len(set(labels)) < 2:
        return Predictor(dict.fromkeys(labels, 0.0), {}, {})
    weights = np.array([observation.weight for observation in observed])
    features = pd.DataFrame([features_of(o.previous, o.summary) for o in observed]).fillna(0.0)
    described = sorted({name for observation in observed for name in observation.summary})
    spans = features[described].agg(["min", "mean", "max"]) if described else pd.DataFrame()
    scale = pd.Series(1.0, index=features.columns)
    for name in described:
        features[name] -= spans.loc["mean", name]
        scale[name] = max(2 * features[name].std(), 1e-2)
    model = LogisticRegression(
        C=inverse_penalty, l1_ratio=1, solver="saga", tol=3e-3, max_iter=60, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(features / scale, labels, sample_weight=weights / weights.mean())
    return _as_predictor(model, scale, spans)


def _as_predictor(model: LogisticRegression, scale: pd.Series, spans: pd.DataFrame) -> Predictor:
    # With two classes, scikit-learn keeps only the second one's weights.
    labels = model.classes_[-len(model.coef_) :].tolist()
    coefficients = pd.DataFrame(model.coef_ / scale.to_numpy(), labels, scale.index).round(4)
    intercepts = dict(zip(labels, model.intercept_.round(4).tolist(), strict=True))
    return Predictor(
        dict.fromkeys(model.classes_.tolist(), 0.0) | intercepts,
        {name: kept for name, all_ in coefficients.items() if (kept := all_[all_ != 0].to_dict())},
        spans.round(4).to_dict("list"),
    )
