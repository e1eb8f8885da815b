"""The games that a survey is asked for, in order and without repeats."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from nimcore.base.textfiles import File
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.surveys.distinct import distinct_games
from nimcore.surveys.families import SetFamily, members_of
from nimcore.surveys.gamefiles import read_games
from nimcore.surveys.patterns import expand, families_of

Patterns: TypeAlias = str | Game | Iterable[str | Game]

# Fewer sets are done one by one in less time than their own kernels take to load.
MANY_SETS = 256


class Selection:
    """`games` are held one by one, by spec. `order` has their specs, and each family's index."""

    def __init__(self, patterns: Patterns, file: File | None, distinct: bool) -> None:
        self.games: dict[str, Game] = {}
        self.families: list[SetFamily] = []
        self.order: list[str | int] = []
        for pattern in _each(patterns):
            families = families_of(pattern)
            count = sum(family.count for family in families)
            if count >= MANY_SETS or any(family.letter_names for family in families):
                self.order += range(len(self.families), len(self.families) + len(families))
                self.families += families
            else:
                self._add(expand(pattern))
        self._add([] if file is None else read_games(file))
        if not self.order:
            raise _no_game()
        if distinct:
            self.games = {game.spec: game for game in distinct_games(self.games.values())}
            self.order = [part for part in self.order if type(part) is int or part in self.games]

    @property
    def count(self) -> int:
        """Sets that two families share count twice."""
        return len(self.games) + sum(family.count for family in self.families)

    def is_in_a_family(self, game: Game) -> bool:
        if not self.families or not (members := members_of(game)):
            return False
        sets, ending = np.array([members]), game.spec.removeprefix(str(game.heap_game()))
        return any(family.holds(sets, ending)[0] for family in self.families)

    def _add(self, games: list[Game]) -> None:
        for game in games:
            if game.spec not in self.games and not self.is_in_a_family(game):
                self.games[game.spec] = game
                self.order.append(game.spec)


def games_of(patterns: Patterns, file: File | None = None, distinct: bool = False) -> list[Game]:
    """Every game of the patterns and the file, once each, in their order."""
    games = [game for pattern in _each(patterns) for game in expand(pattern)]
    games += [] if file is None else read_games(file)
    if not games:
        raise _no_game()
    return distinct_games(games) if distinct else list(dict.fromkeys(games))


def _each(patterns: Patterns) -> Iterable[str | Game]:
    return (
        patterns if isinstance(patterns, Iterable) and not isinstance(patterns, str) else [patterns]
    )


def _no_game() -> BadInput:
    return BadInput("No game given. Name some, as in 0.77 '0.??' subsets:1-5, or a file of them.")
