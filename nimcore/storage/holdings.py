"""Tables, hunts and quotients alike: listing them, reading them, and finding their places."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

from nimcore.base.machine import disk_used
from nimcore.errors import StoreError
from nimcore.games import Game
from nimcore.storage.folder import Folder, inventory
from nimcore.storage.guards import MALFORMED, open_hdf5
from nimcore.storage.hunt_files import HUNT, bytes_of_hunt, is_hunt_file, read_hunt
from nimcore.storage.library import Library
from nimcore.storage.quotient_files import QUOTIENT, read_quotient
from nimcore.storage.table_files import TABLE, glance_table, watch_table
from nimcore.values.hunts import Hunt
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

Holding: TypeAlias = Table | Hunt | Quotient
Kind: TypeAlias = Literal["table", "hunt", "quotient"]
KINDS: tuple[Kind, ...] = "table", "hunt", "quotient"
_ENVELOPES = {"table": TABLE, "hunt": HUNT, "quotient": QUOTIENT}


def kind_of(held: Holding) -> Kind:
    return "table" if isinstance(held, Table) else "hunt" if isinstance(held, Hunt) else "quotient"


def bounds_of(held: Holding) -> tuple[int, ...]:
    return held.bounds if isinstance(held, Table) else (held.upto,)


def table_of(held: Holding) -> Table:
    """Its values, or for a quotient the outcomes of single heaps."""
    if isinstance(held, Quotient):
        return held.outcomes()
    return held.table() if isinstance(held, Hunt) else held


def place(folder: Folder, kind: Kind, game: Game, axes: int = 1) -> Path:
    if kind == "table":
        return folder.file(game, axes)
    return folder.hunt_file(game) if kind == "hunt" else folder.quotient_file(game)


def find(library: Library, kind: Kind, game: Game, axes: int = 1) -> Holding | None:
    if kind == "table":
        return library.table(game, axes)
    return library.hunt(game) if kind == "hunt" else library.quotient(game)


def stored_files(folder: Folder) -> list[Path]:
    """Sound or not, and without the parts of hunts."""
    return folder.files() + folder.hunt_files() + folder.quotient_files()


def kind_at(folder: Folder, path: Path) -> Kind:
    """What one of `stored_files` should hold."""
    if path.parent == folder.path:
        return "table"
    return "hunt" if path.name.endswith(".hunt.h5") else "quotient"


def glance(folder: Folder, path: Path) -> Holding:
    """What one of `stored_files` holds. A table's values are not read."""
    if (kind := kind_at(folder, path)) == "table":
        return folder.open(path, None, glance_table)
    return folder.open_hunt(path) if kind == "hunt" else folder.open_quotient(path)


def read_any(path: Path) -> Holding:
    """What a file holds, wherever it lies. A large table is read in pieces, and never mapped."""
    if is_hunt_file(path):
        return read_hunt(path)
    return read_quotient(path) if _is_quotient_file(path) else watch_table(path)


def _is_quotient_file(path: Path) -> bool:
    if path.is_file():
        with suppress(*MALFORMED), path.open("rb") as handle, open_hdf5(handle) as file:
            return "products" in file
    return path.name.endswith(".quotient.h5")


def games_by_heap(folder: Folder, problem: Callable[[StoreError], object]) -> list[Game]:
    """The games with a table of one axis, a hunt or a quotient, by spec. No values are read."""

    def game_in(path: Path) -> Game:
        with _ENVELOPES[kind_at(folder, path)].open(path, None) as contents:
            return contents.game

    tables = [path for path in folder.files() if path.name.endswith(".1d.h5")]
    paths = tables + folder.hunt_files() + folder.quotient_files()
    return sorted(set(inventory(paths, game_in, problem)), key=str)


def disk_by_file(folder: Folder) -> dict[Path, int]:
    """The bytes of each of `stored_files`, a hunt's with its parts."""
    return {
        path: bytes_of_hunt(path) if kind_at(folder, path) == "hunt" else disk_used([path])
        for path in stored_files(folder)
    }
