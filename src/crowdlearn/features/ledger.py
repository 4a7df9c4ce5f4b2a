"""Every verdict in order. What is accepted, and the next threshold, follow from replaying it."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, Self

from crowdlearn.errors import InputError

LEDGER = "ledger.jsonl"
FIRST_WEALTH = 0.5
PAYOUT = 0.5
Outcome = Literal["accepted", "revised", "rejected", "pruned"]


@dataclass(frozen=True)
class Verdict:
    """What became of one version of one feature. It is true unless that was rejection."""

    feature: str
    outcome: Outcome
    reason: str
    digest: str = ""
    p_value: float | None = None
    gain: float | None = None
    bid: float | None = None
    """The threshold that its p-value had to meet, if it came as far as that test."""
    quote: str = ""
    """Shown but not stored; see `Fault`."""

    def __bool__(self) -> bool:
        return self.outcome != "rejected"

    def __str__(self) -> str:
        return f"{self.feature}: {self.outcome}. {self.reason} {self.quote}".strip()


@dataclass(frozen=True)
class Ledger:
    verdicts: tuple[Verdict, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            lines = [line for line in text.split("\n") if line.strip()]
            return cls(tuple(Verdict(**json.loads(line)) for line in lines))
        except (ValueError, TypeError) as error:
            raise InputError(f"{LEDGER} is damaged: {error}. Restore it from git.") from error

    def __str__(self) -> str:
        entries = [{k: v for k, v in asdict(one).items() if k != "quote"} for one in self.verdicts]
        return "".join(json.dumps(entry) + "\n" for entry in entries)

    def plus(self, verdict: Verdict) -> Self:
        return type(self)((*self.verdicts, verdict))

    @property
    def accepted(self) -> dict[str, Verdict]:
        """The features now in use, the oldest first."""
        accepted: dict[str, Verdict] = {}
        for verdict in self.verdicts:
            if verdict.outcome == "pruned":
                accepted.pop(verdict.feature, None)
            elif verdict:
                accepted[verdict.feature] = verdict
        return accepted

    @property
    def next_bid(self) -> float:
        """Alpha-investing: test number i bids wealth / 2i and pays it; a new feature earns more.

        A revision earns nothing, or revising a good feature again and again would buy leniency.
        """
        bids = [verdict.bid for verdict in self.verdicts if verdict.bid is not None]
        earned = PAYOUT * sum(verdict.outcome == "accepted" for verdict in self.verdicts)
        return (FIRST_WEALTH + earned - sum(bids)) / (2 * (len(bids) + 1))
