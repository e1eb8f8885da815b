"""A store as an object: the functions of `nimcore`, bound to one folder."""

from collections.abc import Iterable
from typing import Any

from nimcore.answers import DEFAULT_MOVES, Answer
from nimcore.base.sizes import Size, Sizes
from nimcore.engine import computing, lookups, quotients
from nimcore.games import Game
from nimcore.storage.folder import Folder
from nimcore.theory.periods import Period
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table


class Store(Folder):
    """A folder of tables: `path`, else $NIMCORE_STORE, else the user's data folder."""

    def compute(self, game: str | Game, upto: Sizes, **options: Any) -> Table:
        return computing.compute(game, upto, store=self, **options)

    def lookup(self, game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES) -> Answer:
        return lookups.lookup(game, position, moves, store=self)

    def period(
        self, game: str | Game, upto: Size = computing.DEFAULT_PERIOD_UPTO, **options: Any
    ) -> Period | None:
        return computing.period(game, upto, store=self, **options)

    def quotient(self, game: str | Game, upto: Size | None = None, **options: Any) -> Quotient:
        return quotients.quotient(game, upto, store=self, **options)

    def hunt(
        self, game: str | Game | Iterable[str | Game], upto: Size | None = None, **options: Any
    ) -> Any:
        from nimcore.campaigns import hunt  # a lookup need not wait for it

        return hunt(game, upto, store=self, **options)
