"""The store as the server reads it and tells of it."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from shlex import quote
from typing import Any, TypeAlias

from nimcore.base.atomic import reporting
from nimcore.errors import NotKnown, StoreError
from nimcore.games import Game, parse_spec
from nimcore.render.records import table_record
from nimcore.server.lanes import Budget
from nimcore.server.metrics import Metrics
from nimcore.server.replays import Replays
from nimcore.storage import served_names
from nimcore.storage.folder import Folder, Location, inventory
from nimcore.storage.holdings import (
    KINDS,
    Holding,
    Kind,
    find,
    glance,
    kind_of,
    place,
    stored_files,
    table_of,
)
from nimcore.storage.library import Library
from nimcore.storage.open_files import Stamp, stamp
from nimcore.studies.standings import Cousins, standing
from nimcore.values.hunts import Hunt, Replayer
from nimcore.values.quotients import Quotient

Record: TypeAlias = dict[str, Any]

# A suggested command ends its message.
_COMMAND = re.compile(r"(?<=: )nimcore [a-z]+ (?:'[^']*'|\S+)(?: --[a-z]+ \S+)*$")


class Catalog:
    def __init__(self, store: Location, replayer: Replayer | None = None) -> None:
        self.folder = Folder(store)
        self.replays = Replays(replayer) if replayer else None
        self.metrics = Metrics(self.folder)
        self._listed: dict[Path, tuple[Stamp, Record]] = {}
        self._counted: dict[Game, tuple[list[Stamp | None], Record]] = {}
        try:
            self._name = served_names.name_of(self.folder.path)
        except StoreError:  # an account with no home can still serve
            self._name = "FOLDER"

    def library(self, budget: Budget) -> Library:
        return Library(self.folder, self.replays, budget.off_the_clock)

    def load(self, game: Game, piles: int | None, kind: Kind | None, budget: Budget) -> Holding:
        """Without a `kind`, the game's table, or else its hunt or quotient."""
        library = self.library(budget)
        if piles in (None, 1) and kind != "table" and (kind or library.table(game) is None):
            kinds = [kind] if kind else KINDS[1:]
            if held := next(filter(None, (find(library, one, game) for one in kinds)), None):
                return held
        if kind not in (None, "table"):
            raise NotKnown(f"The store has no such {kind} of {game}. /v1/tables lists what it has.")
        return self.folder.load_by(library.table, game, piles)

    def inventory(self) -> tuple[list[Record], list[str]]:
        """A record of each table, hunt and quotient, and what is wrong with each other file."""
        problems: list[Exception] = []
        paths = list(filter(os.path.isfile, stored_files(self.folder)))
        self._listed = listed = dict(inventory(paths, self._entry, problems.append))
        records = [record for _, record in listed.values()]
        records.sort(key=lambda record: (record["game"], record["piles"]))
        return records, [self.without_paths(str(problem)) for problem in problems]

    def status(self, budget: Budget) -> list[Record]:
        """Counting takes seconds for each gigabyte, so a row is kept until its files change."""
        specs = dict.fromkeys(one["game"] for one in self.inventory()[0] if one["piles"] == 1)
        games = list(map(parse_spec, specs))
        cousins, library, rows = Cousins(games), Library(self.folder), {}
        for game in games:
            now = self._stamps(cousins.of(game))
            seen, row = self._counted.get(game, (None, {}))
            if seen != now or row["error"]:
                row = budget.off_the_clock(partial(standing, game, cousins, library)).record()
                row["error"] = row["error"] and self.without_paths(row["error"])
            rows[game] = now, row
        self._counted = rows
        return [row for _, row in rows.values()]

    def without_paths(self, message: str) -> str:
        """`message` as a stranger may read it: where the store lies is the owner's business."""
        home = str(self.folder.path)
        message = message.replace(f" --store {quote(home)}", "")
        message = message.replace(home + os.sep, "").replace(f" {home}", "")
        return _COMMAND.sub(rf"\g<0> --store {self._name}", message)

    def _entry(self, path: Path) -> tuple[Path, tuple[Stamp, Record]]:
        with reporting(f"read {path}"):
            now = stamp(path.stat())
        seen, record = self._listed.get(path, (None, {}))
        return path, (now, record if seen == now else served_record(glance(self.folder, path)))

    def _stamps(self, games: Iterable[Game]) -> list[Stamp | None]:
        paths = (place(self.folder, kind, game) for game in games for kind in KINDS)
        return [self._listed.get(path, (None,))[0] for path in paths]


def served_record(held: Holding) -> Record:
    """A quotient is told of by the outcomes of its heaps."""
    table = table_of(held)
    record = table_record(table) | {
        "kind": kind_of(held),
        "bytes": held.nbytes,
        "piles": table.ndim,
        "dataset": table.game.dataset,
        "invalid": table.invalid,
        "sha256": table.sha256,
    }
    if isinstance(held, Quotient):
        record |= {"order": held.order, "losing": held.losing}
    return record | ({"kept_upto": len(held.prefix) - 1} if isinstance(held, Hunt) else {})
