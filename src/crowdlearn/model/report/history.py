"""How the model was found: its members, the leaderboard and the score over time."""

from collections import Counter
from dataclasses import replace

import numpy as np

from crowdlearn.model.report.blocks import Section, Table
from crowdlearn.model.report.charts import Axis, Chart
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.wording import capitalised, counted, figure, metric_name, program_name

MOST_LISTED = 10
_FATES = {
    "dropped": "fell behind early",
    "timeout": "ran out of time",
    "memory": "ran out of memory",
}


def history(evidence: Evidence) -> Section:
    trials, members = evidence.run["trials"], len(evidence.run["members"])
    fates = Counter(_FATES.get(t["status"], t["status"]) for t in trials if t["status"] != "ok")
    others = ", ".join(f"{count} {fate}" for fate, count in fates.items())
    text = f"The search tried {counted(len(trials), 'program')}{f' ({others})' * bool(fates)}. "
    text += f"The model is a weighted average of {members}." * (members > 1)
    blocks: list[Table | Chart] = [_members(evidence)]
    if scored := [(n, trial) for n, trial in enumerate(trials, 1) if trial["score"] is not None]:
        metric, sign = capitalised(metric_name(evidence.run["metric"])), _sign(evidence)
        best = sorted(scored, key=lambda pair: -sign * pair[1]["score"])[:MOST_LISTED]
        rows = [[_name(n, t["name"]), figure(t["score"]), f"{t['seconds']:.1f}"] for n, t in best]
        blocks.append(Table("Leaderboard", ["Program", metric, "Seconds"], rows, width=2))
        points = np.array(sorted((trial["finished"], trial["score"]) for _, trial in scored))
        blocks.append(_progress(evidence, metric, *points.T))
    return Section("How the model was found", [text.strip()], blocks)


def _sign(evidence: Evidence) -> int:
    return 1 if evidence.run["higher_is_better"] else -1


def _name(number: int, title: str) -> str:
    return f"{capitalised(program_name(title))} (#{number})"


def _members(evidence: Evidence) -> Table:
    choice, blender = evidence.standings.choice, evidence.standings.blender
    assert choice is not None
    whole, rows = blender.loss(choice), []
    for (weight, trial), member in zip(choice.members, evidence.run["members"], strict=True):
        rest = tuple((w / (1 - weight), other) for w, other in choice.members if other is not trial)
        gain = blender.loss(replace(choice, members=rest)) - whole if rest else None
        facts = evidence.run["trials"][member["trial"]]
        rows.append(
            [
                _name(member["trial"] + 1, facts["name"]),
                f"{weight:.0%}",
                figure(facts["score"]),
                figure(gain, 2),
                f"{facts['seconds']:.1f}",
            ]
        )
    metric = metric_name(evidence.run["metric"])
    note = (
        f"“Alone” is a member's own {metric}, “adds” is how much worse the blend's is without "
        "it, and “seconds” is what it took to train and validate."
    )
    return Table("Members", ["Program", "Weight", "Alone", "Adds", "Seconds"], rows, note)


def _progress(evidence: Evidence, metric: str, seconds: np.ndarray, scores: np.ndarray) -> Chart:
    sign, final = _sign(evidence), evidence.run["score"]
    best = sign * np.maximum.accumulate(sign * scores)
    # A few hopeless programs would flatten all the others.
    reach = max(abs(best[0] - best[-1]), 4 * abs(np.median(scores) - best[-1]))
    shown = np.abs(scores - best[-1]) <= reach
    x = Axis.around("Seconds", [0, seconds[-1]])
    y = Axis.around(metric, np.r_[scores[shown], best[-1] if final is None else final])
    note = f"{'Higher' if sign > 0 else 'Lower'} is better."
    note += f" Off the chart: {counted(int((~shown).sum()), 'program')}." * (not shown.all())
    chart = Chart("The score over time", x, y, note)
    chart.dots(seconds[shown], scores[shown], "muted", "A program")
    chart.line(np.r_[seconds.repeat(2)[1:], x.high], best.repeat(2), label="Best so far")
    if final is not None:
        chart.line([0, x.high], [final, final], "c1", "This model")
    return chart
