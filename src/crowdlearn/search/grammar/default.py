"""The default grammar: views of the table, the catalogue's learners and the mined components."""

import re
from collections import defaultdict
from dataclasses import replace

from crowdlearn.crowd.components import LOGARITHM, Component
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.catalogue import BY_NAME, BY_PATH, LEARNERS, Learner
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Sequence, Value, call, calls, split_last
from crowdlearn.search.additions import on_scaled_target
from crowdlearn.search.grammar.features import feature_rules
from crowdlearn.search.grammar.rules import DEFAULT, START, Derivation, Grammar, Production, Symbol
from crowdlearn.search.opening import opening_list
from crowdlearn.search.strategies.base import Context

LEAST_PROGRAMS = 3
"""A shipped component that fewer programs used is left out."""
# The views and their steps do the work of these already, and some take no numbers.
_COVERED = re.compile(r".*(feature_extraction|impute|dummy|Encoder|Label|SelectFromModel).*")
_GROUPS = {"logistic": "LINEAR", "ridge": "LINEAR", "naive_bayes": "WORD"}


def default_grammar(context: Context) -> Grammar:
    """Built around the opening list, so that it holds whatever that does."""
    shape = context.shape
    builder = _Builder()
    unscaled = builder.opening(context.unprobed)
    for symbol, templates in feature_rules(shape).items():
        for template in templates:
            builder.add(symbol, template)
    for entry in LEARNERS:
        model = _typical(entry, shape)
        if model and (features := f"{_group(model)}_FEATURES") in builder.rules:
            builder.program(_group(model), Derivation(features, 0), model)
    mined = [(c, builder.mined(c, shape)) for c in _mined(context)]
    own = [derivation for component, derivation in mined if component.own]
    # What a measured effort changes comes last, so that earlier derivations keep their meaning.
    opening = builder.opening(context)
    earlier = tuple(each for each in unscaled if each not in opening)
    return replace(builder.grammar(opening, own), unscaled=earlier)


def _group(model: Value) -> str:
    """Learners of one group take the same features."""
    if any(node.get("linear_tree") for node in calls(model)):
        return "DENSE"  # On raw numbers, one odd cell would send a leaf's line far off.
    for entry in (BY_PATH[node.path] for node in calls(model) if node.path in BY_PATH):
        return "TREE" if entry.takes_gaps else _GROUPS.get(entry.name, "DENSE")
    return "DENSE"


def _typical(entry: Learner, shape: Shape) -> Call | None:
    if not (path := entry.path(shape.has_classes)):
        return None
    model = call(path, **{name: values[len(values) // 2] for name, values in entry.choices.items()})
    return model if entry.takes_gaps else on_scaled_target(model, shape)


def _mined(context: Context) -> list[Component]:
    """Those that suit the task, with the ones that the catalogue lacks first, then by use."""
    learner = "classifier" if context.shape.has_classes else "regressor"
    components = [
        each
        for each in load_knowledge(context.crowds).components.values()
        if each.kind in (learner, "transform")
        if each.path != LOGARITHM and not _COVERED.fullmatch(each.path)
        if each.own or _adds_something(each)
    ]
    return sorted(components, key=lambda c: (c.path in BY_PATH, c.kind != learner, -c.programs))


def _adds_something(component: Component) -> bool:
    is_known = component.path in BY_PATH or component.path.endswith("Scaler")
    return component.programs >= LEAST_PROGRAMS and not is_known


class _Builder:
    """Gathers productions, and gives back the derivation of each thing that is added."""

    def __init__(self) -> None:
        self.rules: dict[str, dict[Production, int]] = defaultdict(dict, {START: {}})
        self._values: set[str] = set()

    def add(self, symbol: str, template: Value, *children: Derivation) -> Derivation:
        rule = self.rules[symbol]
        return Derivation(symbol, rule.setdefault(Production(template), len(rule)), children)

    def program(self, group: str, features: Derivation, model: Value) -> Derivation:
        values: list[Derivation] = []
        learner = self.add(f"{group}_LEARNER", self._loosen(model, values), *values)
        return self._join(START, features, learner)

    def opening(self, context: Context) -> list[Derivation]:
        return [
            self.program(_group(model), self.add(f"{_group(model)}_FEATURES", view), model)
            for view, model in map(split_last, opening_list(context))
        ]

    def mined(self, component: Component, shape: Shape) -> Derivation:
        """A mined learner gets dense features, and a mined transformer feeds a linear model."""
        view = Derivation("DENSE_VIEW", 0)
        if component.kind != "transform":
            features = self.add("DENSE_FEATURES", Symbol(view.symbol), view)
            model = self.add("MINED_LEARNER", on_scaled_target(component.call, shape))
            return self._join(START, features, model)
        step = self.add("MINED_STEP", component.call)
        self._join("DENSE_FEATURES", view, step)
        linear = _typical(BY_NAME["logistic" if shape.has_classes else "ridge"], shape)
        return self.program("LINEAR", self._join("LINEAR_FEATURES", view, step), linear)

    def grammar(self, opening: list[Derivation], own: list[Derivation]) -> Grammar:
        # Whole parts before their parameters, for those who print the rules.
        symbols = sorted(self.rules, key=lambda symbol: symbol in self._values)
        rules = {symbol: tuple(self.rules[symbol]) for symbol in symbols}
        depth = max(each.height for each in opening + own)
        return Grammar(rules, depth, opening=tuple(opening), own=tuple(own))

    def _join(self, symbol: str, *parts: Derivation) -> Derivation:
        holes = tuple(Symbol(part.symbol) for part in parts)
        return self.add(symbol, Sequence(holes), *parts)  # type: ignore[arg-type]

    def _loosen(self, model: Value, values: list[Derivation]) -> Value:
        """Put a symbol for each parameter that the catalogue has choices for; note its value."""
        if not isinstance(model, Call):
            return model
        if model.path not in BY_PATH:
            return model.set(**{name: self._loosen(part, values) for name, part in model.params})
        entry, holes = BY_PATH[model.path], {}
        for name, choices in sorted(entry.choices.items()):
            symbol = f"{entry.name}_{name}".upper()
            self._values.add(symbol)
            holes[name] = Symbol(symbol)
            values.append(self.add(symbol, model.get(name, DEFAULT)))
            for value in choices:
                self.add(symbol, value)
        return model.set(**holes)
