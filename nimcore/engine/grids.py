"""Tables that are computed whole."""

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.counts import UNCOUNTABLE, product
from nimcore.base.jobs import Job
from nimcore.engine.limits import MAX_AXES, reporting_memory
from nimcore.engine.solvers import solver_for
from nimcore.engine.solvers.quotients import QuotientSolver
from nimcore.errors import OutOfMemory, TooLarge
from nimcore.games import Game
from nimcore.games.kinds import OUTCOME
from nimcore.kernels.runtime.method import INVALID
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

# What a lookup may spend on a table, in cells and in a kernel's steps.
QUICK_CELLS = 1 << 25
_QUICK_STEPS = 1 << 31
_MOST_STEPS = 1 << 50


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
        return f"{str(refusal).partition('. Give ')[0].rstrip('.')}."
    steps = solver.steps(bounds)
    is_slow = steps < UNCOUNTABLE and steps * product(b + 1 for b in bounds) > _MOST_STEPS
    return "Its table would take more than a week." if is_slow else None


def grid_table(
    game: Game, bounds: tuple[int, ...], job: Job, quotient: Quotient | None = None
) -> Table:
    """A table with one axis for each pile. A misère `quotient` gives as much as it covers."""
    solver = QuotientSolver(quotient) if quotient else solver_for(game)
    solver.check(bounds)
    with reporting_memory(game):
        values = solver.grid(bounds, job)
        return _narrowed(game, values) if game.value_kind.cell == "u" else Table(game, values)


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
