"""Print the chosen blend, and put the members that the workers fitted into that program."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.model.extras import add_extras
from crowdlearn.model.out_of_fold import OUT_OF_FOLD, amounts, out_of_fold
from crowdlearn.model.preparing import Examples, Prepared
from crowdlearn.model.record import describe_run
from crowdlearn.model.report import REPORT, Evidence, report, seconds_for_report
from crowdlearn.model.saved import Model
from crowdlearn.model.settings import Settings
from crowdlearn.program.naming import function_name
from crowdlearn.program.printer import run_source
from crowdlearn.program.script import Script, polish
from crowdlearn.program.tree import Blend, Program, chain, split_last
from crowdlearn.search.bench import Fitted
from crowdlearn.search.blending import Choice, Estimate
from crowdlearn.search.evaluator import Evaluator
from crowdlearn.search.trial import Trial
from crowdlearn.search.views import NOTES
from crowdlearn.table.writing import as_inert_text

CANDIDATES = 10
_SUMMARIES = {
    "binary": "Tell the two classes of TARGET apart.",
    "multiclass": "Predict the class in TARGET.",
    "multilabel": "Predict each label in TARGET.",
    "regression": "Predict the numbers in TARGET.",
}


def assemble(
    prepared: Prepared,
    examples: Examples,
    settings: Settings,
    evaluator: Evaluator,
    trials: list[Trial],
    members: list[Fitted],
) -> Model:
    standings, sample = evaluator.standings, evaluator.refitter.sample
    assert standings.choice is not None
    choices = {"pipeline.py": standings.choice}
    for rank, trial in enumerate(standings.ranked[:CANDIDATES], start=1):
        name = f"candidates/{rank:02}_{function_name(split_last(trial.program)[1])}.py"
        choices[name] = standings.blender.alone(trial)
    script = _script(prepared, examples)
    files = polish({n: script.draft(_program(prepared, c, sample)) for n, c in choices.items()})
    pipeline = _fitted(files["pipeline.py"], members, prepared.target.values)
    estimate = standings.blender.estimate(standings.eligible)
    run = describe_run(
        prepared, examples, settings, evaluator, trials, estimate, files["pipeline.py"]
    )
    model = Model(pipeline, run, files)
    add_extras(model, prepared, amounts(pipeline, estimate.predictions))
    files[OUT_OF_FOLD] = _out_of_fold(prepared, examples, estimate, model)
    evidence = Evidence(model, prepared, standings, estimate)
    files[REPORT] = report(evidence, seconds_for_report(evaluator.clock))
    return model


def _out_of_fold(prepared: Prepared, examples: Examples, estimate: Estimate, model: Model) -> str:
    return out_of_fold(
        examples.table,
        prepared.target,
        model.run["columns"],
        prepared.validated,
        amounts(model.pipeline, estimate.predictions),
        estimate.decisions,
        getattr(model.pipeline, "classes_", None),
    )


def _script(prepared: Prepared, examples: Examples) -> Script:
    target, escapes = prepared.target, {}
    if target.task != "regression":
        labels = pd.Series(np.unique(pd.DataFrame(target.values).drop_duplicates()))
        written = zip(labels, as_inert_text(labels), strict=True)
        escapes = {label: inert for label, inert in written if str(label) != str(inert)}
    return Script(
        _SUMMARIES[target.task],
        prepared.problem.constants,
        examples.reader if prepared.head else "",
        target.source,
        escapes,
        NOTES,
    )


def _program(prepared: Prepared, choice: Choice, sample: int) -> Program:
    problem, helper = prepared.problem, prepared.blend
    if sample:
        helper = helper.set(max_rows=sample)
    if choice.sharpness != 1:
        helper = helper.set(sharpness=choice.sharpness)
    if choice.thresholds and problem.shape.task == "multilabel":
        helper = helper.set(threshold=choice.thresholds[1])
    elif choice.thresholds:
        helper = helper.set(thresholds=choice.thresholds)
    if (
        not problem.shape.has_classes
        and (prepared.whole or problem).y.min() >= 0 > choice.predictions().min()
    ):
        helper = helper.set(non_negative=True)
    members = tuple((weight, trial.settled) for weight, trial in choice.members if trial.settled)
    blend = Blend(helper, members)
    return chain(prepared.head, replace(blend, name="blend")) if prepared.head else blend


def _fitted(source: str, members: list[Fitted], y: Any) -> Any:
    """The state that the program's own `fit` gives, from the same steps run side by side."""
    pipeline = blend = run_source(source)["build_pipeline"]()
    if hasattr(pipeline, "steps"):
        (name, head), (_, blend) = pipeline.steps
        pipeline.steps[0] = (name, members[0].head or head)
    blend.encode(y)
    names = [name for _, name, _ in blend.members]
    blend.features_ = {name: member.features for name, member in zip(names, members, strict=True)}
    blend.learners_ = [member.learner for member in members]
    return pipeline
