"""The best that a store knows of each game, for the commands, Python and the server alike."""

from collections.abc import Callable
from dataclasses import replace
from operator import call
from typing import Any

from nimcore.games import Game
from nimcore.storage import open_files
from nimcore.storage.folder import Folder
from nimcore.values.hunts import Hunt, Replayer
from nimcore.values.tables import Table, not_known

# A hunt is held in memory, so only a few stay open.
_HUNT_PLACES = open_files.PLACES // 4


class Library:
    """It computes nothing itself. Without a `replayer`, a hunt gives only the values that it keeps.

    `opening` runs the slow step of reading a file that is new or has changed.
    """

    def __init__(
        self,
        folder: Folder,
        replayer: Replayer | None = None,
        opening: Callable[[Callable[[], Any]], Any] = call,
    ) -> None:
        self.folder, self._replayer, self._opening = folder, replayer, opening

    def table(self, game: Game, axes: int = 1) -> Table | None:
        def read() -> Table | None:
            return self.folder.find(game, axes)

        return open_files.current(self.folder.file(game, axes), lambda: self._opening(read))

    def hunt(self, game: Game) -> Hunt | None:
        def read() -> Hunt | None:
            found = self.folder.find_hunt(game)
            return found and replace(found, replayer=self._replayer)

        path = self.folder.hunt_file(game)
        return open_files.current(path, lambda: self._opening(read), self._replayer, _HUNT_PLACES)

    def best(self, game: Game, bounds: tuple[int, ...] | None = None) -> Table | None:
        """The stored table if it covers `bounds`. Else, of that and the hunt, one that has a
        period, or the longer."""
        table = self.table(game, len(bounds or (0,)))
        if table is not None and (table.period or (bounds and table.covers(bounds))):
            return table
        hunt = None if bounds and bounds[1:] else self.hunt(game)
        return hunt.table() if hunt and (hunt.period or hunt.count > len(table or ())) else table

    def covering(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """A table that covers `bounds`. Raises `NotKnown` if the store has none."""
        table = self.best(game, bounds)
        if table is None or not table.covers(bounds):
            raise not_known(game, bounds, table)
        return table
