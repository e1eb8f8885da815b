"""The store's tables, kept open, and opened again when their files are replaced."""

import os
import stat
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from nimcore.answers import Source
from nimcore.errors import StoreError
from nimcore.games import Game
from nimcore.render.records import table_record
from nimcore.server.lanes import Budget
from nimcore.storage.folder import Folder, Location
from nimcore.storage.table_files import read_table
from nimcore.values.tables import Table, not_known

# Each holds a file descriptor, and macOS allows a process 256 by default.
_OPEN_TABLES = 128

Version: TypeAlias = tuple[int, int, int, int]
Record: TypeAlias = dict[str, Any]


def version(status: os.stat_result) -> Version:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Catalog:
    """A published file never changes, so a table that a request holds is one whole version."""

    def __init__(self, store: Location) -> None:
        self.folder = Folder(store)
        self._file = lru_cache(maxsize=1024)(self.folder.file)  # hashing a name takes a while
        self._open: dict[Path, tuple[Version, Table]] = {}
        self._listed: dict[Path, tuple[Version, Record | str]] = {}

    def find(self, game: Game, axes: int, budget: Budget) -> Table | None:
        path = self._file(game, axes)
        if (current := _version_at(path)) is None:
            self._open.pop(path, None)
            return None
        seen, table = self._open.get(path, (None, None))
        if seen != current:
            table = budget.off_the_clock(lambda: self.folder.find(game, axes))
            if table is not None:
                for oldest in list(self._open)[: -_OPEN_TABLES + 1]:
                    self._open.pop(oldest, None)
                self._open[path] = current, table
        return table

    def load(self, game: Game, piles: int | None, budget: Budget) -> Table:
        """As `Folder.load`, which also finds the number of axes and words the errors."""
        table = self.find(game, piles or 1, budget)
        return (
            budget.off_the_clock(lambda: self.folder.load(game, piles)) if table is None else table
        )

    def source(self, budget: Budget) -> Source:
        """A source for one answer, which sees one version of each table."""
        held: dict[tuple[Game, int], Table | None] = {}

        def source(game: Game, bounds: tuple[int, ...]) -> Table:
            if (key := (game, len(bounds))) not in held:
                held[key] = self.find(*key, budget)
            table = held[key]
            if table is None or not table.covers(bounds):
                raise not_known(game, bounds, table)
            return table

        return source

    def inventory(self) -> tuple[list[Record], list[str]]:
        """A record of each table, and what is wrong with each other file."""
        listed = {}
        for path in self.folder.files():
            if (current := _version_at(path)) is not None:
                seen, entry = self._listed.get(path, (None, ""))
                is_fresh = seen == current and not isinstance(entry, str)
                listed[path] = current, entry if is_fresh else self._entry(path)
        self._listed = listed
        entries = [entry for _, entry in listed.values()]
        records = [entry for entry in entries if not isinstance(entry, str)]
        records.sort(key=lambda record: (record["game"], record["piles"]))
        return records, [entry for entry in entries if isinstance(entry, str)]

    def without_paths(self, message: str) -> str:
        """`message` as a stranger may read it: where the store lies is the owner's business."""
        home = str(self.folder.path)
        return message.replace(home + os.sep, "").replace(f" {home}", "")

    def _entry(self, path: Path) -> Record | str:
        try:
            table = read_table(path)
        except StoreError as problem:
            return self.without_paths(str(problem))
        if path != (home := self.folder.file(table.game, table.values.ndim)):
            return f"{path.name} is not found by its game. Rename it {home.name}."
        return served_record(table)


def served_record(table: Table) -> Record:
    return table_record(table) | {
        "piles": table.values.ndim,
        "dataset": table.game.dataset,
        "invalid": table.invalid,
        "sha256": table.sha256,
    }


def _version_at(path: Path) -> Version | None:
    """None unless a plain file is there: opening a pipe would wait for ever."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return version(status) if stat.S_ISREG(status.st_mode) else None
