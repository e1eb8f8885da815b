"""Tables that are computed whole. Numba loads only for a game that has a kernel."""

import math

import numpy as np

from nimcore.answers import chances
from nimcore.base.arrays import Values
from nimcore.base.counts import product
from nimcore.engine.limits import check_fits, check_memory, reporting_memory
from nimcore.engine.runs import Progress
from nimcore.games import Game
from nimcore.games.families.circular import Circular
from nimcore.games.families.minim import Minim
from nimcore.games.families.moore import Moore
from nimcore.games.families.nim import Nim
from nimcore.games.families.race import Race
from nimcore.games.families.slide import Slide
from nimcore.games.families.wythoff import Wythoff
from nimcore.games.misere import normal_play
from nimcore.theory.effort import Effort, OutOfReach
from nimcore.theory.search import MAX_POSITIONS, Search
from nimcore.values.tables import Table

# What a search may spend on one cell of a table: half a minute or so.
STEPS_PER_CELL = 10_000_000
# What a lookup may spend on a table, in cells, in a kernel's steps and in a search's steps.
QUICK_CELLS = 1 << 25
_QUICK_KERNEL_STEPS = 1 << 31
_QUICK_CHANCE_STEPS = 2_500_000
_NO_LIMIT = 1 << 62
# What a table of 32-bit values holds, while it is computed, where there is no position.
_INVALID = 2**32 - 1


def is_whole(game: Game, bounds: tuple[int, ...]) -> bool:
    """Whether this table is computed whole, and not heap by heap."""
    return len(bounds) > 1 or not game.by_heap


def is_quick(game: Game, bounds: tuple[int, ...]) -> bool:
    """Whether a lookup may compute this table."""
    rules, cells = normal_play(game), product(bound + 1 for bound in bounds)
    if cells > QUICK_CELLS or len(bounds) > 32:
        return False
    if game.dataset == "probability":
        return chances.table_steps(game, bounds) <= _QUICK_CHANCE_STEPS
    words = sum(bounds) // 64 + 1
    match rules:
        case Minim():
            return True
        case Nim() | Wythoff():
            per_cell = 32 + words
        case Moore():
            most = min(rules.most, len(bounds))
            per_cell = math.comb(len(bounds), most) * most * (16 + words)
        case Slide():
            slides = sum(min(bound, rules.limit or bound) for bound in bounds)
            per_cell = 4 * len(bounds) ** 2 + 2 * slides
        case Race():
            per_cell = 32 if rules.pair else 4 * min(rules.limit, rules.target)
        case _:
            return False
    return cells * per_cell <= _QUICK_KERNEL_STEPS


def grid_table(game: Game, bounds: tuple[int, ...], progress: Progress | None) -> Table:
    """A table with one axis for each pile."""
    check_fits(game, bounds)
    with reporting_memory(game):
        if game.dataset == "probability":
            check_fits(game, bounds, 32)  # the chances, and the order in which to find them
            return Table(game, chances.chance_grid(game, bounds, progress))
        values = _by_kernel(game, bounds, progress)
        return _finished(game, _by_search(game, bounds, progress) if values is None else values)


def _by_kernel(game: Game, bounds: tuple[int, ...], progress: Progress | None) -> Values | None:
    rules, ending = normal_play(game), int(game.is_misere)
    if not isinstance(rules, Nim | Minim):
        check_fits(game, bounds, 6)  # 32-bit values, and their narrower copy
    match rules:
        case Nim():
            return _nim(rules, bounds, game.is_misere, progress)
        case Wythoff():
            from nimcore.kernels.grids.wythoff import wythoff_grid

            check_memory(game, (min(bounds) + 1) * sum(bounds) // 4)
            return wythoff_grid(bounds, ending, progress)
        case Moore():
            from nimcore.kernels.grids.moore import moore_grid, ring_shape

            check_memory(game, 8 * math.prod(ring_shape(bounds, rules.most)))
            return moore_grid(bounds, rules.most, ending, progress)
        case Slide():
            from nimcore.kernels.grids.slide import slide_grid

            return slide_grid(bounds, min(rules.limit or _NO_LIMIT, _NO_LIMIT), ending, progress)
        case Minim():
            from nimcore.kernels.grids.minim import minim_grid

            return minim_grid(len(bounds), bounds[0].bit_length(), ending, progress)
        case Race() if not rules.is_plain or rules.target <= 2 * bounds[0]:
            return _race(game, rules, bounds, progress)
        case Circular() if not game.is_misere:
            rings = np.zeros(bounds[0] + 1, np.uint8)
            rings[:3] = [rules.ring_value(counters) for counters in range(len(rings[:3]))]
            return rings
    return None


def _nim(rules: Nim, bounds: tuple[int, ...], is_misere: bool, progress: Progress | None) -> Values:
    from nimcore.kernels.grids.nim import nim_grid

    limit = min(rules.limit or _NO_LIMIT, _NO_LIMIT)
    values = nim_grid(bounds, limit, progress)
    if is_misere:  # Bouton's rule: the outcomes are reversed where no pile is worth more than 1
        endgame = np.ix_(*(np.arange(bound + 1) % (limit + 1) <= 1 for bound in bounds))
        values[endgame] ^= 1
    return values


def _race(game: Game, rules: Race, bounds: tuple[int, ...], progress: Progress | None) -> Values:
    """Values come from the target down, so all are computed and then cut to `bounds`."""
    from nimcore.kernels.grids.race import race_grid

    check_fits(game, rules.table_bounds(()), 6)
    limit = rules.limit if rules.pair else min(rules.limit, rules.target)
    forbid, pair = rules.forbid.runs if rules.forbid else (), min(rules.pair or 0, _NO_LIMIT)
    whole = race_grid(rules.target, limit, forbid, pair, game.is_misere, progress)
    held = (whole if bounds[1:] else whole[:, 0])[tuple(slice(bound + 1) for bound in bounds)]
    missing = [(0, bound + 1 - length) for bound, length in zip(bounds, held.shape, strict=True)]
    return np.pad(held, missing, constant_values=_INVALID)


def _by_search(game: Game, bounds: tuple[int, ...], progress: Progress | None) -> Values:
    shape = [bound + 1 for bound in bounds]
    if (cells := math.prod(shape)) > MAX_POSITIONS:
        raise OutOfReach(
            f"That table of {game} would hold {cells:,} values. It is made by search, "
            f"which keeps at most {MAX_POSITIONS:,} positions. Give smaller bounds."
        )
    values, search, done = np.full(shape, _INVALID, np.uint32), Search(game), 0

    def watch() -> None:
        if progress:
            progress(done, cells)

    for done, cell in enumerate(np.ndindex(values.shape)):
        if (position := game.at(cell)) is None:
            continue
        value = game.formula(position)
        try:
            effort = Effort(STEPS_PER_CELL, watch)
            values[cell] = search.value(position, effort) if value is None else value
        except OutOfReach as limit:
            reached = game.position_text(position)
            raise OutOfReach(f"{game} is out of reach at {reached}. {limit} Go less far.") from None
        if not done % 256:
            watch()
    return values


def _finished(game: Game, values: Values) -> Table:
    """The table in its smallest type, whose largest number marks what is no position."""
    is_position = values != _INVALID if values.dtype == np.uint32 else None
    if is_position is not None and is_position.all():
        is_position = None
    if game.dataset == "outcome":
        values = np.minimum(values, 1, out=values)
    largest = int(values.max(initial=0, where=True if is_position is None else is_position))
    kind = np.min_scalar_type(largest + (is_position is not None))
    values = np.ascontiguousarray(values, kind)
    if is_position is None:
        return Table(game, values)
    values[~is_position] = invalid = int(np.iinfo(kind).max)
    return Table(game, values, invalid=invalid)
