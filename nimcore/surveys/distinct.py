"""`--distinct`: one game for each sequence."""

from collections.abc import Iterable

from nimcore.games import Game
from nimcore.studies.cousins import representative


def distinct_games(games: Iterable[Game]) -> list[Game]:
    """The first of `games` in each class that a survey computes once, in their order."""
    firsts: dict[Game, Game] = {}
    for game in games:
        firsts.setdefault(representative(game)[0], game)
    return list(firsts.values())
