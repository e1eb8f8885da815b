"""The safe positions: those that the player to move loses."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.sizes import Sizes, sizes
from nimcore.engine.computing import compute
from nimcore.engine.limits import check_fits
from nimcore.engine.ranges import covering_table
from nimcore.engine.runs import Progress
from nimcore.errors import TooLarge
from nimcore.games import Game, HeapGame
from nimcore.games import game as parse_game
from nimcore.games.families.minim import Board, Minim
from nimcore.games.families.race import Race
from nimcore.games.misere import normal_play
from nimcore.storage.folder import Location

# Half a gigabyte of text objects.
MAX_LISTED = 8_000_000
MAX_HEAPS = 1 << 32
_PIECE = 1 << 22


def losing(
    game: str | Game,
    upto: Sizes,
    threads: int | None = None,
    *,
    store: Location = None,
    progress: Progress | None = None,
) -> list[str]:
    """The losing positions within the bounds `upto`, as text, in ascending order.

    Where the order of piles is no matter, each set is given once, ascending. What the store
    lacks is computed into it.
    """
    game = parse_game(game)
    rules, bounds = normal_play(game), _bounds(game, upto)
    if len(bounds) == 1 and game.by_heap:
        if bounds[0] > MAX_HEAPS:
            raise TooLarge(f"`losing` goes as far as heap {MAX_HEAPS:,}. Lower --upto.")
        heaps = range(bounds[0] + 1)
        table, found = covering_table(game, heaps, threads, store, progress), []
        for start in heaps[::_PIECE]:
            found.append(
                start + np.flatnonzero(table[start : min(start + _PIECE, heaps.stop)] == 0)
            )
            _check_count(sum(map(len, found)))
        return list(map(str, np.concatenate(found).tolist()))
    if isinstance(game, HeapGame):
        check_fits(game, bounds, 8)
        table = covering_table(game, range(max(bounds) + 1), threads, store, progress)
        values = reduce(np.bitwise_xor.outer, [table[: bound + 1] for bound in bounds])
    else:
        table = compute(game, bounds, threads, store=store, progress=progress)
        values = table.values[tuple(slice(bound + 1) for bound in bounds)]
    cells = _zero_cells(values, game.interchangeable)
    if isinstance(rules, Minim):
        return [game.position_text(Board.of(cell, bounds[0].bit_length())) for cell in cells]
    positions = (position for cell in cells if (position := game.at(cell)) is not None)
    return [game.position_text(game.canonical(position)) for position in positions]


def _bounds(game: Game, upto: Sizes) -> tuple[int, ...]:
    if isinstance(game, HeapGame) and len(bounds := sizes(upto, "bound")) > 1:
        return bounds  # a sum of heaps, though its table has one axis
    bounds, rules = game.bounds(upto), normal_play(game)
    if isinstance(rules, Race) and rules.pair and len(bounds) == 1:
        return bounds[0], rules.limit
    return bounds


def _zero_cells(values: Values, interchangeable: bool) -> Iterator[tuple[int, ...]]:
    _check_count(values.size - np.count_nonzero(values))
    cells = np.argwhere(values == 0)
    if interchangeable:
        cells = np.unique(np.sort(cells, axis=1), axis=0)
    return (tuple(cell.tolist()) for cell in cells)


def _check_count(count: int | np.integer) -> None:
    if count > MAX_LISTED:
        raise TooLarge(
            f"More than {MAX_LISTED:,} positions lose, the most that `losing` lists. "
            "Lower --upto, or read the zeros of the table that `compute` makes."
        )
