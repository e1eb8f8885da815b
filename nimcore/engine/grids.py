"""Tables that are computed whole."""

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.counts import product
from nimcore.base.jobs import Job
from nimcore.engine.limits import MAX_AXES, check_fits, reporting_memory
from nimcore.engine.solvers import solver_for
from nimcore.games import Game
from nimcore.games.kinds import OUTCOME
from nimcore.kernels.runtime.method import INVALID
from nimcore.values.tables import Table

# What a lookup may spend on a table, in cells and in a kernel's steps.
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


def grid_table(game: Game, bounds: tuple[int, ...], job: Job) -> Table:
    """A table with one axis for each pile."""
    solver = solver_for(game)
    check_fits(game, bounds, solver.cell_bytes)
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
