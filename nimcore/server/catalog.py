"""The store as the server reads it and tells of it."""

import os
import re
from pathlib import Path
from shlex import quote
from typing import Any, TypeAlias

from nimcore.base.atomic import reporting
from nimcore.errors import StoreError
from nimcore.games import Game
from nimcore.render.records import table_record
from nimcore.server.lanes import Budget
from nimcore.storage import served_names
from nimcore.storage.folder import Folder, Location, inventory
from nimcore.storage.library import Library
from nimcore.storage.open_files import stamp
from nimcore.storage.table_files import glance_table
from nimcore.values.tables import Table

Record: TypeAlias = dict[str, Any]

_COMMAND = re.compile(
    r"nimcore [a-z]+ (?:'[^']*'|\S+) --upto [^\s)]*[^\s).,]|nimcore quotient (?:'[^']*'|\S+)"
)


class Catalog:
    def __init__(self, store: Location) -> None:
        self.folder = Folder(store)
        self._listed: dict[Path, tuple[tuple[int, ...], Record]] = {}
        try:
            self._name = served_names.name_of(self.folder.path)
        except StoreError:  # an account with no home can still serve
            self._name = "FOLDER"

    def library(self, budget: Budget) -> Library:
        return Library(self.folder, opening=budget.off_the_clock)

    def load(self, game: Game, piles: int | None, budget: Budget) -> Table:
        return self.folder.load_by(self.library(budget).table, game, piles)

    def inventory(self) -> tuple[list[Record], list[str]]:
        """A record of each table, and what is wrong with each other file."""
        problems: list[Exception] = []
        paths = [path for path in self.folder.files() if os.path.isfile(path)]
        self._listed = listed = dict(inventory(paths, self._entry, problems.append))
        records = [record for _, record in listed.values()]
        records.sort(key=lambda record: (record["game"], record["piles"]))
        return records, [self.without_paths(str(problem)) for problem in problems]

    def without_paths(self, message: str) -> str:
        """`message` as a stranger may read it: where the store lies is the owner's business."""
        home = str(self.folder.path)
        message = message.replace(f" --store {quote(home)}", "")
        message = message.replace(home + os.sep, "").replace(f" {home}", "")
        return _COMMAND.sub(rf"\g<0> --store {self._name}", message)

    def _entry(self, path: Path) -> tuple[Path, tuple[tuple[int, ...], Record]]:
        with reporting(f"read {path}"):
            now = stamp(path.stat())
        seen, record = self._listed.get(path, (None, {}))
        if seen != now:
            record = served_record(self.folder.open(path, None, glance_table))
        return path, (now, record)


def served_record(table: Table) -> Record:
    return table_record(table) | {
        "piles": table.ndim,
        "dataset": table.game.dataset,
        "invalid": table.invalid,
        "sha256": table.sha256,
    }
