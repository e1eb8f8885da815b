"""The best that a store knows of each game, for the commands, Python and the server alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from operator import call
from typing import Any

from nimcore.base.jobs import tell
from nimcore.errors import StoreError
from nimcore.games import Game, Position
from nimcore.games.misere import quotient_rules
from nimcore.storage import open_files
from nimcore.storage.folder import Folder
from nimcore.storage.hunt_files import files_of_hunt
from nimcore.storage.open_files import Stamp
from nimcore.storage.table_files import MOST_HELD, watch_table
from nimcore.values.advice import not_known
from nimcore.values.hunts import Hunt, Replayer
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

# A hunt is held in memory with the blocks that it has replayed, so only a few stay open.
_HUNT_BYTES = open_files.MOST_BYTES // 4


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
        def read(before: Stamp | None) -> Table | None:
            watch = partial(watch_table, before=before)
            table: Table | None = self._opening(lambda: self.folder.find(game, axes, watch))
            return table

        path = self.folder.file(game, axes)
        return open_files.current(path, read, lambda table: min(table.nbytes, MOST_HELD))

    def hunt(self, game: Game) -> Hunt | None:
        def read(_: Stamp | None) -> Hunt | None:
            found: Hunt | None = self._opening(lambda: self.folder.find_hunt(game))
            return found and replace(found, replayer=self._replayer)

        path = self.folder.hunt_file(game)
        parts = partial(files_of_hunt, path)
        return open_files.current(path, read, lambda _: _HUNT_BYTES, self._replayer, parts)

    def quotient(self, game: Game) -> Quotient | None:
        def read(_: Stamp | None) -> Quotient | None:
            found: Quotient | None = self._opening(lambda: self.folder.find_quotient(game))
            return found

        if quotient_rules(game) is None:
            return None
        return open_files.current(self.folder.quotient_file(game), read, lambda found: found.nbytes)

    def quotient_for(self, game: Game, position: Position) -> Quotient | None:
        """A `QuotientFinder`. Beside a sound table, a damaged quotient is only a warning."""
        try:
            return self.quotient(game)
        except StoreError as fault:
            if self.table(game, len(game.table_bounds(position) or (0,))) is None:
                raise
            _tell_once(str(fault))
            return None

    def best(self, game: Game, bounds: tuple[int, ...] | None = None) -> Table | None:
        """The stored table if it covers `bounds`. Else, of that and the hunt or quotient, one
        that has a period, or the longer."""
        if bounds and bounds[1:]:
            table = self.table(game, len(bounds))
            quotient = None if table and table.covers(bounds) else self.quotient(game)
            return quotient.outcomes(bounds) if quotient and quotient.covers(max(bounds)) else table
        found = self.sequences(game, lambda table: table.covers(bounds) if bounds else table.period)
        return max(found, key=lambda table: (bool(table.period), len(table)), default=None)

    def sequences(
        self, game: Game, is_enough: Callable[[Table], object] = lambda _: False
    ) -> list[Table]:
        """The game's table by heap and, unless that `is_enough`, its hunt or quotient. If one is
        damaged and the other is sound, that is only a warning."""
        found: list[Table] = []
        faults: list[StoreError] = []
        for find in (self.table, self._by_quotient if game.is_misere else self._hunted):
            try:
                found += filter(None, [find(game)])
            except StoreError as fault:
                faults.append(fault)
            if found and is_enough(found[0]):
                break
        if faults and not found:
            raise faults[0]
        for problem in faults:
            _tell_once(str(problem))
        return found

    def covering(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """A table that covers `bounds`. Raises `NotKnown` if the store has none."""
        table = self.best(game, bounds)
        if table is None or not table.covers(bounds):
            raise not_known(game, bounds, self.folder.path, table.reach if table else None)
        return table

    def _by_quotient(self, game: Game) -> Table | None:
        quotient = self.quotient(game)
        return quotient.outcomes() if quotient else None

    def _hunted(self, game: Game) -> Table | None:
        hunt = self.hunt(game)
        return hunt.table() if hunt else None


@lru_cache(maxsize=256)
def _tell_once(problem: str) -> None:
    tell(problem)
