"""The solver of a misère heap game whose quotient is at hand."""

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job
from nimcore.engine.solvers.plain import Solver
from nimcore.errors import NotKnown
from nimcore.theory.effort import OutOfReach
from nimcore.values.quotients import Quotient


class QuotientSolver(Solver):
    """What the quotient does not cover is searched, down to the positions that it does."""

    def __init__(self, quotient: Quotient) -> None:
        super().__init__(quotient.game)
        self._quotient, self.shortcut = quotient, quotient.known_outcome

    def check(self, bounds: tuple[int, ...]) -> None:
        super().check(bounds)
        if not self._quotient.covers(max(bounds)):
            self._searched_cells(bounds)

    def grid(self, bounds: tuple[int, ...], job: Job) -> Values:
        if self._quotient.covers(max(bounds)):
            cells = tuple(slice(bound + 1) for bound in bounds)
            wins: Values = self._quotient.outcomes(bounds)[cells].copy()
            return wins
        try:
            return super().grid(bounds, job)
        except OutOfReach as limit:
            job.watch()  # the quotient may have used up the time
            raise NotKnown(f"{limit} {self._quotient.shortfall()}") from None
