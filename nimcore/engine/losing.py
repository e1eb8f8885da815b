"""The losing positions: those that the player to move loses."""

import numpy as np

from nimcore.base.jobs import Progress
from nimcore.base.sizes import Sizes
from nimcore.engine.supply import Supply
from nimcore.errors import TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location

# Half a gigabyte of text objects.
MAX_LISTED = 8_000_000
MAX_HEAPS = 1 << 32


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
    game, supply = parse_game(game), Supply(store, threads, progress)
    bounds, is_loss = game.bounds_of_positions(upto), game.value_kind.is_loss
    if len(bounds) == 1 and game.by_heap:
        if bounds[0] > MAX_HEAPS:
            raise TooLarge(f"`losing` goes as far as heap {MAX_HEAPS:,}. Lower --upto.")
        found: list[str] = []
        for first, values in supply.computed(game, bounds).pieces(range(bounds[0] + 1)):
            found += map(str, (first + np.flatnonzero(is_loss(values))).tolist())
            _check_count(len(found))
        return found
    losses = is_loss(supply.positions(game, bounds).values)
    _check_count(np.count_nonzero(losses))
    cells = np.argwhere(losses)
    if game.interchangeable:
        cells = np.unique(np.sort(cells, axis=1), axis=0)
    texts = (game.cell_text(tuple(cell.tolist()), bounds) for cell in cells)
    return [text for text in texts if text is not None]


def _check_count(count: int | np.integer) -> None:
    if count > MAX_LISTED:
        raise TooLarge(
            f"More than {MAX_LISTED:,} positions lose, the most that `losing` lists. "
            "Lower --upto, or read the zeros of the table that `compute` makes."
        )
