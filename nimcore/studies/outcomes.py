"""The period of wins and losses in a subtraction game, which may be shorter than the values'."""

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.sizes import Size
from nimcore.engine.computing import DEFAULT_PERIOD_UPTO, period
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Folder, Location
from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period


def outcome_period(
    game: str | Game, upto: Size = DEFAULT_PERIOD_UPTO, *, store: Location = None
) -> Period | None:
    """The least period of a finite subtraction game's outcomes; None if not proved by `upto`."""
    game = parse_game(game)
    if not game.is_finite_subtraction:
        raise BadInput(f"{game} is no finite subtraction game. Give one, such as sub:1,3,4.")
    period(game, upto, store=store)
    table = Folder(store).load(game, 1)
    return period_of_outcomes(game, table.values, table.period)


def period_of_outcomes(game: Game, values: Values, proved: Period | None) -> Period | None:
    """An outcome follows from the same window as a value does, so the same theorem serves."""
    if not game.is_finite_subtraction:
        return None
    if proved:
        values = values[: game.proof_length(proved.preperiod, proved.period)]
    return find_period(game, (np.asarray(values) != 0).view(np.uint8))
