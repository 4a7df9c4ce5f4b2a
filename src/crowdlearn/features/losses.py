"""Losses on margins: predicted amounts or log-odds, with one column for each output."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, softmax

from crowdlearn.features.chain import has_classes


class Loss(ABC):
    objective: dict[str, Any]
    """What LightGBM calls it."""
    outputs = 1

    @abstractmethod
    def mean(self, y: np.ndarray, margin: np.ndarray) -> float: ...

    @abstractmethod
    def predictions(self, margin: np.ndarray) -> np.ndarray:
        """Amounts, or the probability of each class."""

    @abstractmethod
    def constant(self, y: np.ndarray) -> np.ndarray:
        """The margin that fits best without any features."""

    @abstractmethod
    def residual(self, y: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """The direction in which each row's loss falls fastest."""

    @abstractmethod
    def variance(self, y: np.ndarray, margin: np.ndarray, change: np.ndarray) -> float:
        """The variance of `sum(residual * change)` if the margin is right."""


class Squared(Loss):
    def __init__(self) -> None:
        self.objective = {"objective": "regression"}

    def mean(self, y: np.ndarray, margin: np.ndarray) -> float:
        return float(np.mean(self.residual(y, margin) ** 2))

    def predictions(self, margin: np.ndarray) -> np.ndarray:
        return margin[:, 0]

    def constant(self, y: np.ndarray) -> np.ndarray:
        return y.mean(keepdims=True)

    def residual(self, y: np.ndarray, margin: np.ndarray) -> np.ndarray:
        return y[:, None] - margin

    def variance(self, y: np.ndarray, margin: np.ndarray, change: np.ndarray) -> float:
        return self.mean(y, margin) * float(np.sum(change**2))


class Binary(Loss):
    def __init__(self) -> None:
        self.objective = {"objective": "binary"}

    def mean(self, y: np.ndarray, margin: np.ndarray) -> float:
        return float(np.mean(np.logaddexp(0, margin[:, 0]) - y * margin[:, 0]))

    def predictions(self, margin: np.ndarray) -> np.ndarray:
        return expit(np.hstack([-margin, margin]))

    def constant(self, y: np.ndarray) -> np.ndarray:
        return np.diff(np.log(np.bincount(y, minlength=2) + 0.5))

    def residual(self, y: np.ndarray, margin: np.ndarray) -> np.ndarray:
        return y[:, None] - expit(margin)

    def variance(self, y: np.ndarray, margin: np.ndarray, change: np.ndarray) -> float:
        return float(np.sum(expit(margin) * expit(-margin) * change**2))


class Multiclass(Loss):
    def __init__(self, classes: int) -> None:
        self.objective = {"objective": "multiclass", "num_class": classes}
        self.outputs = classes

    def mean(self, y: np.ndarray, margin: np.ndarray) -> float:
        return float(-log_softmax(margin, axis=1)[np.arange(len(y)), y].mean())

    def predictions(self, margin: np.ndarray) -> np.ndarray:
        return softmax(margin, axis=1)

    def constant(self, y: np.ndarray) -> np.ndarray:
        return np.log(np.bincount(y, minlength=self.outputs) + 0.5)

    def residual(self, y: np.ndarray, margin: np.ndarray) -> np.ndarray:
        return np.eye(self.outputs)[y] - softmax(margin, axis=1)

    def variance(self, y: np.ndarray, margin: np.ndarray, change: np.ndarray) -> float:
        chances = softmax(margin, axis=1)
        centred = change - np.sum(chances * change, axis=1, keepdims=True)
        return float(np.sum(chances * centred**2))


def loss_for(y: np.ndarray) -> Loss:
    if not has_classes(y):
        return Squared()
    return Binary() if y.max() <= 1 else Multiclass(int(y.max()) + 1)
