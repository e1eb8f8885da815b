"""Answering from the store, or by a short computation in memory."""

from collections import OrderedDict
from threading import Lock

from nimcore.answers import DEFAULT_MOVES, Answer, Source, answer
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Sizes
from nimcore.engine.grids import grid_table, is_quick, is_whole
from nimcore.engine.runs import Run
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.hunts.tables import HuntedTable, beyond_hunt, hunted_table
from nimcore.storage.folder import Folder, Location
from nimcore.storage.table_files import check_values
from nimcore.theory.proofs import has_theorem
from nimcore.values.tables import Table, not_known

# What a lookup may spend on a table that the store lacks.
QUICK_SECONDS = 2.0
QUICK_HEAPS = 1 << 26
QUICK_STEPS = 500_000
_TABLES_REMEMBERED = 4


def load(game: str | Game, piles: int | None = None, *, store: Location = None) -> Table:
    """The stored table; nothing is computed. `piles` picks a table by its number of axes."""
    return Folder(store).load(game, piles)


def lookup(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Answer:
    """The outcome, the value and up to `moves` winning moves of a position.

    What no formula, table, hunt or period covers is computed in memory if that takes a second
    or two. Otherwise `NotKnown` names the command to run.
    """
    folder = store if isinstance(store, Folder) else Folder(store)
    return quick_answer(parse_game(game), position, folder, moves)


def quick_answer(game: Game, position: Sizes, folder: Folder, moves: int) -> Answer:
    return answer(game, position, quick_source(folder), moves, steps=QUICK_STEPS)


def quick_source(folder: Folder) -> Source:
    """A source that reads the store, and else computes for a moment without writing."""

    def source(game: Game, bounds: tuple[int, ...]) -> Table:
        stored = folder.current(game, len(bounds))
        if stored is not None and stored.covers(bounds):
            return stored
        hunted = hunted_table(game, folder) if len(bounds) == 1 else None
        if hunted is not None and hunted.covers(bounds):
            return hunted
        if isinstance(hunted, HuntedTable) and bounds[0] > QUICK_HEAPS <= hunted.hunt.upto:
            raise beyond_hunt(hunted.hunt, bounds[0])
        table = _recent.get(game, len(bounds))
        if table is None or not table.covers(bounds):
            if not is_whole(game, bounds):
                table = _quick_run(game, bounds[0], stored)
            elif is_quick(game, bounds):
                table = grid_table(game, bounds, None)
        if table is None or not table.covers(bounds):
            if isinstance(hunted, HuntedTable) and hunted.hunt.count > len(stored or ()):
                raise beyond_hunt(hunted.hunt, bounds[0])
            raise not_known(game, bounds, stored)
        _recent.add(table)
        return table

    return source


def _quick_run(game: Game, heap: int, stored: Table | None) -> Table | None:
    if heap > QUICK_HEAPS and not has_theorem(game):
        return None
    if stored is not None:
        if len(stored) > QUICK_HEAPS:
            return None
        check_values(stored)
    run = Run(game, thread_count(None), None if stored is None else stored.values)
    run.extend(min(heap, QUICK_HEAPS), until_proved=True, seconds=QUICK_SECONDS)
    if run.count <= heap:
        run.prove()
    return run.table()


class _RecentTables:
    """The last few tables computed for lookups, so that a series of them computes once."""

    def __init__(self) -> None:
        self._tables: OrderedDict[tuple[Game, int], Table] = OrderedDict()
        self._lock = Lock()

    def get(self, game: Game, axes: int) -> Table | None:
        return self._tables.get((game, axes))

    def add(self, table: Table) -> None:
        with self._lock:
            key = table.game, table.values.ndim
            self._tables[key] = table
            self._tables.move_to_end(key)
            if len(self._tables) > _TABLES_REMEMBERED:
                self._tables.popitem(last=False)


_recent = _RecentTables()
