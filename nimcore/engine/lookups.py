"""Answering from the store, or by a short computation in memory."""

from nimcore.answers import DEFAULT_MOVES, Answer, answer
from nimcore.base.sizes import Sizes
from nimcore.engine.supply import Supply
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Folder, Location
from nimcore.values.tables import Table

# What a lookup may spend on a search.
QUICK_STEPS = 500_000


# A user's rules may call this, so any change to it, even to its docstring, renames their tables.
def load(game: str | Game, piles: int | None = None, *, store: Location = None) -> Table:
    """The stored table; nothing is computed. `piles` picks a table by its number of axes."""
    return Folder(store).load(game, piles)


def lookup(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Answer:
    """The outcome, the value and up to `moves` winning moves of a position.

    What no formula, table, hunt, quotient or period covers is computed in memory if that takes
    a second or two. Otherwise `NotKnown` names the command to run.
    """
    return quick_answer(parse_game(game), position, Supply(store), moves)


def quick_answer(game: Game, position: Sizes, supply: Supply, moves: int) -> Answer:
    tables, quotients = supply.quick, supply.quick_quotient
    return answer(game, position, tables, moves, steps=QUICK_STEPS, quotients=quotients)
