"""The default search."""

from crowdlearn.program.tree import Program
from crowdlearn.search.opening import opening_list
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial


class Auto(Strategy):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._opening = iter(opening_list(context))

    def propose(self) -> Program | None:
        return next(self._opening, None)

    def tell(self, trial: Trial) -> None:
        """The opening list does not depend on results."""
