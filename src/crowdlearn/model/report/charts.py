"""Small charts, as the coordinates and paths of an SVG drawing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crowdlearn.model.report.wording import figures

WIDTH, HEIGHT = 320, 220
LEFT, RIGHT, TOP, BOTTOM = 48, 302, 22, 182
COLOURS = 5
MOST_LETTERS = 36
Speller = Callable[[Sequence[float]], list[str]]


def compact(numbers: Sequence[float]) -> list[str]:
    """20k for 20,000, as an axis has little room."""
    largest = max(map(abs, numbers))
    for size, suffix in (1e9, "bn"), (1e6, "m"), (1e3, "k"):
        if max(size, 10_000) <= largest < 1e13:
            texts = figures([number / size for number in numbers])
            return [text + suffix * (text != "0") for text in texts]
    return figures(numbers)


def percents(shares: Sequence[float]) -> list[str]:
    return [f"{text}%" for text in figures([100 * share for share in shares])]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, title: str, values: ArrayLike, spell: Speller = compact) -> Self:
        """From one round number to another, in a few steps."""
        low, high = float(np.min(values)), float(np.max(values))
        span = max(high - low, 1e-9 * abs(high)) if high > low else abs(high) or 1.0
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(span / 6))
        step = steps[np.searchsorted(steps, 0.999 * span / 6)]
        first = np.floor(low / step + 1e-6)
        ticks = (step * np.arange(first, max(np.ceil(high / step - 1e-6), first + 1) + 1)).tolist()
        return cls(title, ticks[0], ticks[-1], list(zip(ticks, spell(ticks), strict=True)))

    @classmethod
    def of_shares(cls, title: str) -> Self:
        return cls.around(title, [0, 1], percents)

    def uncrowded(self) -> Self:
        """Every other tick, if their labels would touch when side by side."""
        letters = (len(self.ticks) - 1) * (1 + max(len(label) for _, label in self.ticks))
        return replace(self, ticks=self.ticks[::2]) if letters > MOST_LETTERS else self

    def place(self, values: ArrayLike, start: int, end: int) -> np.ndarray:
        return np.interp(np.atleast_1d(values), [self.low, self.high], [start, end]).round(1)

    def placed_ticks(self, start: int, end: int) -> list[tuple[float, str]]:
        values, labels = zip(*self.ticks, strict=True)
        return list(zip(self.place(values, start, end).tolist(), labels, strict=True))


@dataclass(frozen=True)
class Mark:
    path: str
    style: str
    """CSS classes."""
    opacity: float = 1.0


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    note: str = ""
    marks: list[Mark] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    """The style for each label."""

    def across(self, values: ArrayLike) -> np.ndarray:
        return self.x.place(values, LEFT, RIGHT)

    def up(self, values: ArrayLike) -> np.ndarray:
        return self.y.place(values, BOTTOM, TOP)

    def line(self, x: ArrayLike, y: ArrayLike, style: str = "c0", label: str = "") -> None:
        self._add("M" + "L".join(self._points(x, y)), f"line {style}", label)

    def dots(self, x: ArrayLike, y: ArrayLike, style: str = "c0", label: str = "") -> None:
        self._add("".join(f"M{point}h0" for point in self._points(x, y)), f"dots {style}", label)

    def band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, label: str = "") -> None:
        outline = self._points(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
        self._add(f"M{'L'.join(outline)}z", "area band", label)

    def boxes(self, x: ArrayLike, y: ArrayLike, opacity: float = 1.0) -> None:
        """`x` and `y` hold the two edges of each box."""
        edges = np.column_stack([self.across(x), self.up(y)]).tolist()
        path = "".join(f"M{left} {low}H{right}V{high}H{left}z" for left, right, low, high in edges)
        self.marks.append(Mark(path, "area c0", opacity))

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        points = zip(self.across(x).tolist(), self.up(y).tolist(), strict=True)
        return [f"{across} {up}" for across, up in points]

    def _add(self, path: str, style: str, label: str) -> None:
        self.marks.append(Mark(path, style))
        if label:
            self.legend[label] = style
