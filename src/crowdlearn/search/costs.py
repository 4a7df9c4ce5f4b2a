"""How long a program should take, judged before it runs."""

from dataclasses import replace

from crowdlearn.program.catalogue import BY_PATH, Size, learner
from crowdlearn.program.shape import NUMERIC, Shape
from crowdlearn.program.tree import (
    Call,
    Columns,
    Constant,
    Program,
    Sequence,
    Union,
    calls,
    split_last,
)

_Flow = tuple[float, Size]
# For slow mined components, a relative in the catalogue, and how many times as long they take.
_RELATIVES = {
    "GradientBoosting": (learner("random_forest", False), 0.4),
    "Bagging": (learner("random_forest", False), 0.1),
    "DecisionTree": (learner("random_forest", False), 0.005),
    "MLP": (learner("network", False), 3),
    "NuSV": (learner("svm", True), 2),
    "LabelPropagation": (learner("svm", True), 1),
    "LabelSpreading": (learner("svm", True), 1),
    "GaussianProcess": (learner("kernel_ridge", False), 15),
    "KernelPCA": (learner("kernel_ridge", False), 15),
    "LogisticRegressionCV": (learner("logistic", True), 15),
}


class Costs:
    """Seconds on one core of a recent laptop. No clock is read, so the figures repeat."""

    def __init__(self, shape: Shape, folds: int, fold_rows: int) -> None:
        self.shape, self.folds, self.fold_rows = shape, folds, fold_rows
        self._levels = dict(shape.categories + shape.codes)
        self._lists = {**shape.column_lists, NUMERIC.name: shape.numbers}
        self._views: dict[tuple[Program, int], _Flow] = {}

    def trial(self, program: Program) -> float:
        return self.folds * self.fit(program, self.fold_rows)

    def fit(self, program: Program, rows: int) -> float:
        return 1e-4 + sum(self.parts(program, rows))  # Never 0, as it is divided by.

    def parts(self, program: Program, rows: int) -> tuple[float, float]:
        """The seconds of one fit of the features, and of the learner."""
        shape = self.shape
        width = shape.sparse_width or len(shape.numbers) + len(shape.categories)
        outputs = shape.outputs if shape.task == "multiclass" else 1
        size = Size(rows, width, shape.sparse_filled or width, outputs)
        features, last = split_last(program)
        if (features, rows) not in self._views:
            self._views[features, rows] = self._flow(features, size, ())
        seconds, size = self._views[features, rows]
        targets = shape.outputs if shape.has_several_targets else 1
        return seconds, targets * self._flow(last, size, ())[0]

    def _flow(self, program: Program, size: Size, names: tuple[str, ...]) -> _Flow:
        match program:
            case Call():
                seconds, output = self._call(program, size, names)
                return max(seconds, _by_relatives(program, size)), output
            case Sequence():
                total = 0.0
                for step in program.steps:
                    seconds, size = self._flow(step, size, names)
                    total += seconds
                return total, size
            case Union():
                flows = [self._flow(branch, size, names) for branch in program.branches]
            case Columns():
                flows = [self._route(step, columns, size) for step, columns in program.routes]
            case _:
                flows = [self._flow(member, size, names) for _, member in program.members]
        width, filled = (sum(getattr(s, part) for _, s in flows) for part in ("width", "filled"))
        return 0.02 + sum(s for s, _ in flows), replace(size, width=width, filled=filled)

    def _route(self, step: Program, columns: object, size: Size) -> _Flow:
        if isinstance(columns, str):
            characters = dict(self.shape.texts).get(columns, 1)
            return self._flow(step, replace(size, width=1, filled=characters), (columns,))
        names = tuple(
            name
            for item in (columns if isinstance(columns, tuple) else (columns,))
            for name in (self._lists.get(item.name, ()) if isinstance(item, Constant) else (item,))
        )
        filled = min(len(names), self.shape.sparse_filled or len(names))
        return self._flow(step, replace(size, width=len(names), filled=filled), names)

    def _call(self, node: Call, size: Size, names: tuple[str, ...]) -> _Flow:
        kind = node.class_name
        if node.path in BY_PATH:
            calibrated = 2.5 if kind == "SVC" else 1
            return calibrated * BY_PATH[node.path].seconds(size, node), size
        if kind == "Stacked":
            seconds = 3 * self._flow(node.get("estimator"), size, names)[0]
            return seconds, replace(size, width=size.outputs, filled=size.outputs)
        if inner := [part for part in calls(node)[1:] if part.path in BY_PATH]:
            return self._call(inner[0], size, names)[0], size
        if kind.endswith("Vectorizer"):
            return _vectorizer(node, size)
        if kind == "OneHotEncoder":
            most = node.get("max_categories", size.rows / 4)
            width = sum(min(self._levels.get(name, 2), most) for name in names)
            filled = size.filled if node.get("sparse_output", True) else width
            return 0.001 * size.width + 6e-7 * size.cells, replace(size, width=width, filled=filled)
        if kind == "TargetMeans":
            crosses = node.get("crosses", 1)
            keys = size.width**crosses / max(1, crosses * (crosses - 1) * 0.8)
            width = keys * (1 + min(size.outputs, 8))
            return keys * (0.003 + 2e-7 * size.rows), replace(size, width=width, filled=width)
        if kind == "Interactions":
            seconds = 0.02 + 1e-5 * min(size.rows, 8000) * size.outputs**0.5 + 1e-6 * size.rows
            wider = replace(size, width=size.width + 14, filled=size.filled + 14)
            return seconds + 1e-3 * size.width, wider
        if kind.endswith(("Classifier", "Regressor")):
            return 0.05 + 2e-6 * size.cells * size.outputs, size
        growth = {"SplineTransformer": 7, "PolynomialFeatures": size.width / 2}.get(kind, 1)
        width = node.get("n_components", size.width * growth)
        width = width if isinstance(width, int | float) and width >= 1 else size.width
        is_dense = node.get("n_components") or kind in ("StandardScaler", "QuantileTransformer")
        filled = width if is_dense else size.filled * growth
        effort = {"OrdinalEncoder": 7e-7, "Codes": 1e-7, "QuantileTransformer": 1e-7}.get(
            kind, 1.5e-8
        )
        cube = 3e-10 * width**3 if kind == "Nystroem" else 0
        return 0.001 + effort * size.rows * filled + cube, replace(size, width=width, filled=filled)


def _by_relatives(node: Call, size: Size) -> float:
    return sum(
        times * BY_PATH[relative.path].seconds(size, relative)
        for part in calls(node)
        for start, (relative, times) in _RELATIVES.items()
        if part.class_name.startswith(start)
    )


def _vectorizer(node: Call, size: Size) -> _Flow:
    shortest, longest = node.get("ngram_range", (1, 1))
    tokens = size.filled * (longest - shortest + 1)
    tokens /= 5.5 if node.get("analyzer", "word") == "word" else 1
    width = min(node.get("max_features", 10**6), 60 * (size.rows * tokens) ** 0.48)
    effort = 1.4e-6 if node.get("analyzer", "word") == "word" else 4e-7
    return size.rows * (4e-6 + effort * tokens), replace(size, width=width, filled=0.7 * tokens)
