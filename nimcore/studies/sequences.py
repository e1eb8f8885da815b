"""The table that a study of single heaps reads."""

from nimcore.base.sizes import Sizes, sizes
from nimcore.engine.ranges import covering_table
from nimcore.engine.runs import Progress
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.storage.folder import Location
from nimcore.values.tables import Table


def last_heap(upto: Sizes) -> int:
    bounds = sizes(upto, "last heap")
    if len(bounds) != 1:
        raise BadInput("This is a study of single heaps. Give one bound, such as 2^16.")
    return bounds[0]


def check_sequence(game: Game) -> None:
    """Refuse a game whose single heaps have no whole-number values."""
    if game.dataset == "probability":
        raise BadInput(f"{game} has probabilities, not values. Use `lookup` or `plot --kind grid`.")
    if len(game.bounds(1)) != 1:
        raise BadInput(f"{game} has no table by heap. Use `lookup` or `plot --kind grid`.")


def sequence_table(
    game: Game, upto: int, threads: int | None, store: Location, progress: Progress | None
) -> Table:
    """A table that answers for heaps 0 to `upto`; what the store lacks is computed into it."""
    check_sequence(game)
    return covering_table(game, range(upto + 1), threads, store, progress)
