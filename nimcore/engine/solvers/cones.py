"""The solvers of games on piles whose moves are cones, which are filled a line at a time."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from nimcore.base.arrays import ROWS_AT_ONCE, Values
from nimcore.base.counts import UNCOUNTABLE, product, roughly
from nimcore.base.jobs import Job
from nimcore.engine.limits import MOST_STEPS, check_fits, check_memory
from nimcore.engine.solvers.plain import Solver
from nimcore.engine.solvers.sequences import SubtractionSolver
from nimcore.errors import TooLarge
from nimcore.games.families.vectors import VectorGame
from nimcore.games.families.wythoff import Wythoff
from nimcore.games.value_kinds import OUTCOME
from nimcore.kernels.grids.plans import Plan, Region, quick_order
from nimcore.kernels.runtime.method import CellOrder, Method
from nimcore.values.tables import Table

# Moore's Nim has a cone for each choice of piles. More than this many would take minutes to plan.
MAX_CONES = 50_000
# Balancing the columns of one position takes about as many steps as searching a line this long.
_COLUMN_STEPS, _LONG_PILE = 200, 1 << 14


class ConeSolver(Solver):
    may_start_plainly = True
    has_plain_text = True

    def steps(self, bounds: tuple[int, ...]) -> int:
        try:
            plan = self._plan(bounds, self.game.value_kind is OUTCOME)
        except TooLarge:
            return UNCOUNTABLE
        return 1 + self._all_steps(plan) // math.prod(bound + 1 for bound in bounds)

    def check(self, bounds: tuple[int, ...]) -> None:
        check_fits(self.game, bounds)
        plan = self._plan(bounds, self.game.value_kind is OUTCOME)
        largest = 1 if plan.is_outcomes else self._largest(plan.region)
        if largest >> 32:
            raise TooLarge(f"Those values of {self.game} may pass 2^32.", "Give smaller bounds.")
        size = np.min_scalar_type(largest).itemsize
        # A table in another order, or in a narrower type, is a copy.
        is_copied = size > 1 or not plan.region.is_plain
        copy = size * math.prod(bound + 1 for bound in bounds) if is_copied else 0
        check_memory(self.game, size * plan.lines * plan.length + copy + plan.memory(largest))

    def in_order(self, bounds: tuple[int, ...], job: Job, threads: int) -> tuple[CellOrder, Method]:
        plan = self._plan(bounds, self.game.value_kind is OUTCOME)
        self._region = plan.region
        if plan.is_outcomes:
            from nimcore.kernels.grids.losses import LineOutcomes

            return plan.region.order, LineOutcomes(plan)
        from nimcore.kernels.grids.values import LineValues

        return plan.region.order, LineValues(plan, self._largest(plan.region), threads)

    def table(self, order: CellOrder, values: Values) -> Table:
        grid = self._region.grid(values)
        kind = np.min_scalar_type(grid.max()) if grid.itemsize > 1 else grid.dtype
        return Table(self.game, np.ascontiguousarray(grid, kind))

    def losses(self, bounds: tuple[int, ...], job: Job) -> Iterator[Values] | None:
        # For a short last pile the kernel is quicker than a theorem.
        if self._is_by_columns() and bounds[-1] >= _LONG_PILE:
            self._check_time(product(bound + 1 for bound in bounds[:-1]) * _COLUMN_STEPS, bounds)
            return _balanced_columns(bounds, self.rules.column_modulus, job)
        plan = self._plan(bounds, is_outcomes=True)
        check_memory(self.game, plan.memory(1), "list of losses")
        self._check_time(self._all_steps(plan), bounds)
        from nimcore.kernels.grids.losses import LineOutcomes

        batches = map(plan.region.positions, LineOutcomes(plan).losses(job))
        return self._sorted(batches) if plan.region.weights else batches

    def _is_by_columns(self) -> bool:
        """Whether the game is Nim with no limit, or Moore's Nim, in normal play."""
        return bool(self.rules.column_modulus) and not (
            self.ending or self.game.is_finite_subtraction
        )

    def _check_time(self, steps: int, bounds: tuple[int, ...]) -> None:
        if steps > MOST_STEPS:
            raise TooLarge(
                f"Finding the losses among {roughly(product(bound + 1 for bound in bounds))} "
                f"positions of {self.game} would take more than a week.",
                "Give smaller bounds.",
            )

    def _sorted(self, batches: Iterator[Values]) -> Iterator[Values]:
        """Sort the losses. Where moves add to a pile, the kernel finds them out of order."""
        kept, size = [], 0
        for batch in batches:
            kept.append(batch)
            check_memory(self.game, 3 * (size := size + batch.nbytes), "list of losses")
        rows = np.concatenate(kept)
        yield rows[np.lexsort(rows.T[::-1])]

    def _plan(self, bounds: tuple[int, ...], is_outcomes: bool) -> Plan:
        cones = list(islice(self.rules.cones(bounds), MAX_CONES + 1))
        if len(cones) > MAX_CONES:
            raise TooLarge(
                f"A move of {self.game} can choose among {len(bounds)} piles in over "
                f"{MAX_CONES:,} ways.",
                "Give fewer bounds.",
            )
        weights = getattr(self.rules, "weights", None)  # Only a vector game may have them.
        region = Region(bounds, cones, weights, range(len(bounds)))
        # Losses are listed as they are found, so their axes keep the order of the piles.
        if not is_outcomes:
            region = Region(bounds, cones, weights, quick_order(bounds, self._largest(region)))
        return Plan(region, is_outcomes, self.game.is_misere)

    def _largest(self, region: Region) -> int:
        return region.largest

    def _all_steps(self, plan: Plan) -> int:
        """Estimate the kernel's steps. On each line, a link costs more as its sets grow."""
        links, planes = len(plan.links) + 1, self._largest(plan.region) // 64 + 1
        cells = plan.length // 64 if plan.is_outcomes else plan.length * (planes + 4)
        return plan.lines * links * (12 + cells // 4)


class NimSolver(ConeSolver, SubtractionSolver):
    def _largest(self, region: Region) -> int:
        """A bound on the values, to size the kernel's sets. None has more bits than a move."""
        most = min(max(region.bounds), self.rules.limit or UNCOUNTABLE)
        return min(region.largest, (1 << most.bit_length()) - 1)


class VectorSolver(ConeSolver):
    rules: VectorGame

    def losses(self, bounds: tuple[int, ...], job: Job) -> Iterator[Values] | None:
        is_wythoff = (self.rules.rays, self.rules.steps) == (Wythoff.rays, Wythoff.steps)
        if is_wythoff and not self.game.is_misere:
            return _golden_pairs(bounds, job)
        return super().losses(bounds, job)


def _balanced_columns(bounds: tuple[int, ...], modulus: int, job: Job) -> Iterator[Values]:
    """Bouton's and Moore's theorems: in a loss, each binary column adds up to 0 mod `modulus`.

    So the other piles decide the last one.
    """
    shape = [1, *(bound + 1 for bound in bounds[:-1])]
    modulus, count = min(modulus, len(bounds) + 1), math.prod(shape)
    for first in range(0, count, ROWS_AT_ONCE):
        last, *others = np.unravel_index(np.arange(first, min(first + ROWS_AT_ONCE, count)), shape)
        is_loss = np.full(len(last), True)
        for bit in range(max(bounds).bit_length()):
            lacking = -sum(pile >> bit & 1 for pile in others) % modulus
            last, is_loss = last | lacking << bit, is_loss & (lacking <= 1)
        yield np.column_stack([*others, last])[is_loss & (last <= bounds[-1])]
        job.report(first + len(last), count)


def _golden_pairs(bounds: tuple[int, ...], job: Job) -> Iterator[Values]:
    """Wythoff's theorem: the smaller pile of a loss is the difference times the golden ratio."""
    past = min(bounds[0] * 5 // 8, bounds[1] * 5 // 13) + 2
    for first in range(0, past, ROWS_AT_ONCE):
        gaps = np.arange(first, min(first + ROWS_AT_ONCE, past))
        smaller = _golden(gaps)
        pairs = np.column_stack([smaller, smaller + gaps])
        yield pairs[(pairs[:, 0] <= bounds[0]) & (pairs[:, 1] <= bounds[1])]
        job.report(first + len(gaps), past)


def _golden(numbers: Values) -> Values:
    """Each number times the golden ratio, rounded down, exactly. 5 n^2 must fit 64 bits."""
    squares = 5 * numbers.astype(np.uint64) ** 2
    roots = np.sqrt(squares).astype(np.uint64)
    roots -= roots * roots > squares  # A float's root may be one out.
    roots += (roots + 1) * (roots + 1) <= squares
    golden: Values = (numbers + roots.astype(np.int64)) // 2
    return golden
