"""The solvers of games whose tables are computed whole, each by a method of its own."""

import numpy as np

from nimcore.answers import chances
from nimcore.base.arrays import Values
from nimcore.base.counts import PAST_ANY_TABLE, product
from nimcore.base.jobs import Job
from nimcore.engine.limits import check_fits
from nimcore.engine.solvers.plain import Solver
from nimcore.kernels.runtime.method import INVALID

# A step of Python takes about as long as this many of a kernel.
_PYTHON_STEP = 850


def _limit(most: int | None) -> int:
    return min(most or PAST_ANY_TABLE, PAST_ANY_TABLE)


class SlideSolver(Solver):
    may_start_plainly = True

    def steps(self, bounds: tuple[int, ...]) -> int:
        slides = sum(min(bound, _limit(self.rules.limit)) for bound in bounds)
        return 4 * len(bounds) ** 2 + 2 * slides

    def grid(self, bounds: tuple[int, ...], job: Job) -> Values:
        from nimcore.kernels.grids.slide import slide_grid

        return slide_grid(bounds, _limit(self.rules.limit), self.ending, job)


class MinimSolver(Solver):
    may_start_plainly = True
    cell_bytes = 1

    def steps(self, bounds: tuple[int, ...]) -> int:
        return 64

    def grid(self, bounds: tuple[int, ...], job: Job) -> Values:
        from nimcore.kernels.grids.minim import minim_grid

        return minim_grid(len(bounds), bounds[0].bit_length(), self.ending, job)


class RaceSolver(Solver):
    may_start_plainly = True

    def steps(self, bounds: tuple[int, ...]) -> int:
        return 32 if self.rules.pair else 4 * int(min(self.rules.limit, self.rules.target))

    def grid(self, bounds: tuple[int, ...], job: Job) -> Values:
        """Compute every value from the target down, and then cut the table to `bounds`."""
        rules = self.rules
        if rules.is_plain and rules.target > 2 * bounds[0]:
            return super().grid(bounds, job)  # The formula gives each cell.
        from nimcore.kernels.grids.race import race_grid

        check_fits(self.game, rules.table_bounds(()), self.cell_bytes)
        limit = rules.limit if rules.pair else min(rules.limit, rules.target)
        forbid = rules.forbid.runs if rules.forbid else ()
        pair = min(rules.pair or 0, PAST_ANY_TABLE)
        whole = race_grid(rules.target, limit, forbid, pair, self.game.is_misere, job)
        held = (whole if bounds[1:] else whole[:, 0])[tuple(slice(bound + 1) for bound in bounds)]
        missing = [(0, last + 1 - length) for last, length in zip(bounds, held.shape, strict=True)]
        return np.pad(held, missing, constant_values=INVALID)


class ChanceSolver(Solver):
    cell_bytes = 32  # A cell needs room for its chance, and for its place in the order of filling.

    def steps(self, bounds: tuple[int, ...]) -> int:
        cells = product(bound + 1 for bound in bounds)
        return _PYTHON_STEP * chances.table_steps(self.game, bounds) // cells

    def grid(self, bounds: tuple[int, ...], job: Job) -> Values:
        return chances.chance_grid(self.game, bounds, job)
