"""Where answers get their tables."""

from collections.abc import Callable
from typing import TypeAlias

from nimcore.games import Game
from nimcore.storage.folder import Folder
from nimcore.values.tables import Table, not_known

# Gives a table that covers the bounds, or raises NotKnown.
Source: TypeAlias = Callable[[Game, tuple[int, ...]], Table]


def stored_source(folder: Folder) -> Source:
    """A source that reads the store and never computes."""

    def source(game: Game, bounds: tuple[int, ...]) -> Table:
        table = folder.current(game, len(bounds))
        if table is None or not table.covers(bounds):
            raise not_known(game, bounds, table)
        return table

    return source
