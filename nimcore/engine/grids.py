"""Tables that are computed whole."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.counts import UNCOUNTABLE, product
from nimcore.base.jobs import Job, OutOfTime
from nimcore.engine.limits import MAX_AXES, MOST_STEPS, reporting_memory
from nimcore.engine.runs import Run
from nimcore.engine.small_jobs import is_small_grid, plain_or_compiled
from nimcore.engine.solvers import solver_for
from nimcore.engine.solvers.own_rules import can_resume
from nimcore.engine.solvers.plain import QuotientSolver, Solver
from nimcore.errors import BadInput, OutOfMemory, TooLarge
from nimcore.games import Game
from nimcore.games.value_kinds import OUTCOME
from nimcore.kernels.runtime.method import INVALID, CellOrder
from nimcore.storage.folder import Folder
from nimcore.storage.scratch import Scratch
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

# A lookup may compute a table of at most this many cells, in this many steps of a kernel.
QUICK_CELLS = 1 << 25
_QUICK_STEPS = 1 << 31


def is_whole(game: Game, bounds: tuple[int, ...]) -> bool:
    """Whether this table is computed whole, and not heap by heap."""
    return len(bounds) > 1 or not game.by_heap


def is_quick(game: Game, bounds: tuple[int, ...]) -> bool:
    """Whether a lookup may compute this table."""
    cells = product(bound + 1 for bound in bounds)
    is_small = cells <= QUICK_CELLS and len(bounds) <= MAX_AXES
    return is_small and cells * solver_for(game).steps(bounds) <= _QUICK_STEPS


def obstacle(game: Game, bounds: tuple[int, ...]) -> str | None:
    """Why a table that is computed whole would be refused, or would take weeks."""
    if not is_whole(game, bounds):
        return None
    solver = solver_for(game)
    try:
        solver.check(bounds)
    except (TooLarge, OutOfMemory) as refusal:
        return refusal.cause
    steps = solver.steps(bounds)
    is_slow = steps < UNCOUNTABLE and steps * product(b + 1 for b in bounds) > MOST_STEPS
    return "Its table would take more than a week." if is_slow else None


class KeptCells:
    """The first cells of a grid that is filled in order, which outlast a run that is stopped.

    Only the table's writer may use it.
    """

    def __init__(self, folder: Folder, game: Game, bounds: tuple[int, ...]) -> None:
        self._place, self._bounds = (folder, folder.file(game, len(bounds))), bounds
        self._wanted = 0
        self._scratch: Scratch | None = None

    @property
    def count(self) -> int:
        return self._scratch.count if self._scratch else 0

    @contextmanager
    def keeping(self, run: Run, layout: CellOrder, job: Job) -> Iterator[None]:
        # The key leaves out the slowest axis, so the cells serve a table of any length along it.
        key = f" {layout.axes} {layout.shape[1:]}"
        scratch = self._scratch = Scratch(*self._place, 0, key, self._bounds)
        self._wanted = math.prod(layout.sizes)
        saved = scratch.recover(partial(can_resume, run.game, layout, run.values))
        if saved is not None:
            cells = saved[: self._wanted]
            run.append(cells.astype(np.min_scalar_type(int(cells.max())), copy=False))
        first = run.count

        def kept() -> str | None:
            return f"{self.count:,} positions of {run.game}" if self.count > first else None

        def save_last(stop: BaseException) -> None:
            # Cells that came from rules with a fault in them are of no use to the next run.
            if run.count > first and not isinstance(stop, BadInput):
                scratch.save(run.values)

        with job.keeping(lambda: scratch.save(run.values), kept, save_last=save_last):
            yield

    def clear(self) -> None:
        """Delete the cells, once the table is published. Those of a larger table stay."""
        if self._scratch and 0 < self.count <= self._wanted:
            self._scratch.clear()
        else:
            Scratch(*self._place, 0).clear_useless()


def grid_table(
    game: Game,
    bounds: tuple[int, ...],
    job: Job,
    quotient: Quotient | None = None,
    kept: KeptCells | None = None,
    threads: int = 1,
) -> Table:
    """A table with one axis for each pile. A misère `quotient` gives as much as it covers."""
    solver = QuotientSolver(quotient) if quotient else solver_for(game)
    solver.check(bounds)
    by_kernel = partial(_solved, solver, bounds, job, kept, threads)
    with reporting_memory(game):
        if not is_small_grid(solver, bounds):
            return by_kernel()
        return plain_or_compiled(by_kernel, partial(searched_table, game, bounds))


def searched_table(game: Game, bounds: tuple[int, ...], job: Job) -> Table:
    """The table that `grid_table` gives, made with no kernel."""
    return _narrowed(game, Solver(game).grid(bounds, job))


def _solved(
    solver: Solver, bounds: tuple[int, ...], job: Job, kept: KeptCells | None, threads: int
) -> Table:
    game = solver.game
    if (ordered := solver.in_order(bounds, job, threads)) is None:
        values = solver.grid(bounds, job)
        return _narrowed(game, values) if game.value_kind.cell == "u" else Table(game, values)
    layout, method = ordered
    run, cells = Run(game, 1, method=method), math.prod(layout.sizes)
    with kept.keeping(run, layout, job) if kept else nullcontext():
        # A method may fill a whole line, past the cells that it is asked for.
        run.reserve(cells)
        run.extend(cells - 1, job, use_period=False)
        if run.count < cells:
            raise OutOfTime
    return solver.table(layout, run.values)


def _narrowed(game: Game, values: Values) -> Table:
    """The table in its smallest type, whose largest number marks what is no position."""
    is_position = values != INVALID if values.dtype == np.uint32 else None
    if is_position is not None and is_position.all():
        is_position = None
    if game.value_kind is OUTCOME:
        values = np.minimum(values, 1, out=values)
    largest = int(values.max(initial=0, where=True if is_position is None else is_position))
    kind = np.min_scalar_type(largest + (is_position is not None))
    values = np.ascontiguousarray(values, kind)
    if is_position is None:
        return Table(game, values)
    values[~is_position] = invalid = int(np.iinfo(kind).max)
    return Table(game, values, invalid=invalid)
