"""A neural network for tables, in NumPy alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import gen_batches


@dataclass(eq=False, repr=False)
class Network(BaseEstimator):
    """A perceptron that also sees learned waves of each number, so it bends easily."""

    width: int = 128
    depth: int = 2
    pitch: float = 4.0
    dropout: float = 0.1
    decay: float = 0.25
    rate: float = 0.007
    max_iter: int = 40
    random_state: int = 0

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        list(self.epochs(X, y, sample_weight))
        return self

    def epochs(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[int]:
        rng, y, size = np.random.default_rng(self.random_state), self.encode(y), len(y)
        shares = np.ones(size) if sample_weight is None else np.asarray(sample_weight)
        shares = dense(shares / shares.mean())[:, None]
        sample = dense(X[rng.permutation(size)[:500]])
        adam = Adam(list(self.start(sample, y.shape[1], rng)), self.rate, self.decay)
        self.weights_ = adam.shaped(adam.mean)  # Steadier than the last weights.
        weights, batch = adam.shaped(adam.last), np.clip(size // 24, 32, 192)
        for epoch in range(self.max_iter):
            for rows in np.array_split(rng.permutation(size), size // batch + 1):
                guess, backward = self.forward(dense(X[rows]), weights, rng)
                adam.step(backward((guess - y[rows]) * shares[rows] / len(rows)))
            yield epoch

    def start(self, X: np.ndarray, outputs: int, rng: Any) -> Iterator[Any]:
        """The first weights, each with how fast it learns and whether it decays."""
        self.waved_ = np.flatnonzero([self.pitch and len(set(x)) > 2 for x in X.T])
        waved, pitches = len(self.waved_), self.pitch * np.geomspace(0.1, 4, 12)
        sizes = [X.shape[1] + 3 * waved, *[self.width] * self.depth, outputs]
        yield rng.normal(0, pitches, (waved, 1, 12)), 3, False
        yield rng.uniform(-3, 3, (waved, 1, 12)), 3, False
        yield rng.normal(0, 0.2, (waved, 12, 3)), 1, True
        yield np.ones(sizes[0]), 10, True  # Gates, which mute useless inputs.
        for layer, (fan, width) in enumerate(pairwise(sizes)):
            spread = (1 if layer < self.depth else 0.1) / fan**0.5
            yield rng.normal(0, spread, (fan, width)), min(1, 11 / fan**0.5), True
            yield np.zeros(width), 1, False

    def forward(self, X: np.ndarray, weights: list[Any], rng: Any = None) -> Any:
        """The predictions, and a function from their errors to each weight's slope."""
        pitches, phases, mixes, gates, *layers = weights
        numbers = X.T[self.waved_, :, None]
        waves = np.cos(angles := numbers * pitches + phases)
        inputs = np.hstack([X, (waves @ mixes).swapaxes(0, 1).reshape(len(X), -1)])
        values, masks = [inputs * gates], [gates]
        for layer in range(self.depth):
            value = values[-1] @ layers[2 * layer] + layers[2 * layer + 1]
            mask = (value > 0).astype(np.float32)
            if rng:
                mask *= rng.random(mask.shape, np.float32) >= self.dropout
                mask /= 1 - self.dropout
            values, masks = [*values, value * mask], [*masks, mask]

        def backward(error: np.ndarray) -> list[np.ndarray]:
            slopes: list[np.ndarray] = []
            for layer in reversed(range(self.depth + 1)):
                slopes = [values[layer].T @ error, error.sum(0), *slopes]
                error = (unmasked := error @ layers[2 * layer].T) * masks[layer]
            mixed = error[:, X.shape[1] :].reshape(len(X), -1, 3).swapaxes(0, 1)
            turns = -(mixed @ mixes.mT) * np.sin(angles)
            of_waves = [numbers.mT @ turns, turns.sum(1), waves.mT @ mixed]
            return [*of_waves, (unmasked * inputs).sum(0), *slopes]

        return self.decode(values[-1] @ layers[-2] + layers[-1]), backward

    def outputs(self, X: Any) -> np.ndarray:
        parts = (dense(X[rows]) for rows in gen_batches(X.shape[0], 512))
        return np.vstack([self.forward(part, self.weights_)[0] for part in parts])


class NetworkClassifier(ClassifierMixin, Network):
    def encode(self, y: np.ndarray) -> np.ndarray:
        self.classes_ = np.unique(y)
        return np.equal.outer(y, self.classes_)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.outputs(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.outputs(X).argmax(axis=1)]


class NetworkRegressor(RegressorMixin, Network):
    def encode(self, y: np.ndarray) -> np.ndarray:
        return dense(y).reshape(-1, 1)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def predict(self, X: Any) -> np.ndarray:
        return self.outputs(X)[:, 0]


class Adam:
    """All weights lie in one vector, so that a step takes few calls."""

    def __init__(self, starts: list[Any], rate: float, decay: float) -> None:
        self.arrays, paces, decays = zip(*starts, strict=True)
        self.sizes, self.steps = [array.size for array in self.arrays], count(1)
        self.rates = dense(rate * np.repeat(paces, self.sizes))
        self.keeps = 1 - decay * self.rates * np.repeat(decays, self.sizes)
        self.last = dense(np.concatenate(self.arrays, None))
        self.mean, self.drift, self.spread = np.zeros((3, len(self.last)), np.float32)

    def shaped(self, vector: np.ndarray) -> list[np.ndarray]:
        parts = np.split(vector, np.cumsum(self.sizes))
        return list(map(np.reshape, parts, map(np.shape, self.arrays)))

    def step(self, slopes: list[np.ndarray]) -> None:
        step = next(self.steps)
        slope = np.concatenate(slopes, None) + 1e-12  # Tinier numbers are very slow.
        self.drift += 0.1 * (slope - self.drift)
        self.spread += 0.02 * (slope**2 - self.spread)
        size = np.sqrt(self.spread / (1 - 0.98**step) + 1e-16)
        self.last -= self.rates * self.drift / size
        self.last *= self.keeps
        self.mean += (self.last - self.mean) * (4 / (step + 3))


def dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if issparse(X) else X, np.float32)
