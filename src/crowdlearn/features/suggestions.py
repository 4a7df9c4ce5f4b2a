"""Write candidate features as files, which then face the gate like anyone's.

Hundreds of ideas are screened, so the screening looks only at the first fold, which the default
test never scores. Picking winners on the scored rows would make their p-values meaningless.
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor

from crowdlearn.features.baseline import Baseline, standardised
from crowdlearn.features.chain import Fault, has_classes
from crowdlearn.features.files import files_in, label_of, load, path_of
from crowdlearn.features.ideas import Idea, ideas_for
from crowdlearn.features.raw import raw_features
from crowdlearn.features.sample import Sample
from crowdlearn.features.state import State
from crowdlearn.program.script import polish
from crowdlearn.table.splits import Fold

AUTHOR = "suggested"
SCREENED_ROWS = 4000
BINS = 8


def write_suggestions(folder: Path, state: State, sample: Sample, count: int) -> list[Path]:
    """Files are numbered, as the gate takes them in order and is most lenient at first."""
    labels = {*map(label_of, files_in(folder)), *(v.feature for v in state.ledger.verdicts)}
    earlier = [m for label in labels if (m := re.fullmatch(rf"{AUTHOR}/(\d+)_(.*)", label or ""))]
    ranked = _ranked(state, sample)
    chosen = _varied([idea for idea in ranked if idea.name not in {m[2] for m in earlier}], count)
    first = 1 + max((int(match[1]) for match in earlier), default=0)
    drafts = {
        path_of(f"{AUTHOR}/{number:02}_{idea.name}"): idea.source(has_classes(sample.y))
        for number, idea in enumerate(chosen, first)
    }
    for path, source in polish(drafts).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(source, encoding="utf-8", newline="\n")
    return [folder / path for path in drafts]


def _ranked(state: State, sample: Sample) -> list[Idea]:
    """Ideas by how well they explain what the raw columns and the accepted features leave."""
    names = state.config.useful_columns
    model = Baseline(sample, raw_features(sample.rows[names]) + state.features())
    at = sample.folds[0].valid
    # A row's copy would be its nearest neighbour, and flatter every idea that learns from those.
    at = at[~sample.rows.iloc[at].duplicated()][:SCREENED_ROWS]
    residuals = model.loss.residual(sample.outcome[at], model.margin[at])
    outcome = model.loss.residual(sample.outcome[at], np.zeros_like(residuals))
    rows = sample.rows.iloc[at]
    # Ideas that learn from a target are screened by what they can learn of the residuals.
    screen = Sample(rows, residuals[:, residuals.var(axis=0).argmax()])
    columns = _by_importance(rows[names], outcome)
    ideas = ideas_for(sample.rows[columns], state.config, sample.in_logs)
    promise = {idea: _promise(idea, screen, residuals) for idea in ideas}
    return sorted((idea for idea in promise if promise[idea] > 0), key=lambda i: -promise[i])


def _by_importance(rows: pd.DataFrame, outcome: np.ndarray) -> list[str]:
    forest = ExtraTreesRegressor(30, min_samples_leaf=5, max_features=0.5, random_state=0)
    forest.fit(rows.rank(method="dense").fillna(0).to_numpy(), outcome.squeeze())
    return list(rows.columns[np.argsort(-forest.feature_importances_, kind="stable")])


def _promise(idea: Idea, screen: Sample, residuals: np.ndarray) -> float:
    """Roughly, in standard errors, how far the residuals follow the idea's values."""
    feature = load(f"{AUTHOR}/{idea.name}", idea.source(classes=False))
    if idea.is_of_residuals:  # The screen's target is made of residuals already.
        feature = clone(feature).set_params(input=[], transformer__in_logs=False)
    try:
        values = screen.values(feature, Fold(np.arange(len(residuals)), np.arange(0)))
    except Fault:  # Say, a ratio whose divisor is always zero.
        return 0.0
    if not np.ptp(values) or not residuals.any():
        return 0.0
    errors = standardised(residuals)
    # The baseline has its inputs already, so what counts is the part that they do not give.
    inputs = screen.rows[[] if feature.look_back else feature.columns].select_dtypes("number")
    inputs = standardised(inputs.fillna(inputs.mean()).fillna(0).to_numpy())
    values = standardised(values)
    novel = standardised(values - inputs @ np.linalg.lstsq(inputs, values)[0])
    trend = np.abs(novel.T @ errors).max() / np.sqrt(len(errors))
    bins = pd.DataFrame(errors).groupby(np.ceil(pd.Series(values[:, 0]).rank(pct=True) * BINS))
    squares = (bins.sum() ** 2).div(bins.size(), axis=0).to_numpy()
    return float(max(trend, (squares.sum() - squares.size) / np.sqrt(2 * squares.size)))


def _varied(ideas: list[Idea], count: int) -> list[Idea]:
    """The best of each kind, then the second best of each, and so on."""
    seen: Counter[str] = Counter()
    rounds = {}
    for idea in ideas:
        rounds[idea] = seen[idea.kind]
        seen[idea.kind] += 1
    return sorted(rounds, key=rounds.__getitem__)[:count]
