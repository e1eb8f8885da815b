"""The longest periods among the sets of each largest move."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, fields
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import replacing, reporting
from nimcore.base.columns import Listing
from nimcore.base.jobs import Job
from nimcore.engine.set_families import SetFamily
from nimcore.errors import NimcoreError
from nimcore.storage.folder import Folder
from nimcore.surveys.blocks import Block, Work, chosen, pieces, settle, slow_rows
from nimcore.surveys.rows import Row

_FORMAT = 1


@dataclass(frozen=True)
class Record:
    """Of the `sets` with this `largest` move, the first with the longest period of values, and
    of outcomes. The `open` ones are not proved by the survey's bound, and may have longer."""

    largest: int
    sets: int = 0
    period: int | None = None
    game: str | None = None
    outcome_period: int | None = None
    outcome_game: str | None = None
    open: int = 0

    def __add__(self, later: "Record") -> "Record":
        one = later if (later.period or 0) > (self.period or 0) else self
        other = later if (later.outcome_period or 0) > (self.outcome_period or 0) else self
        best = one.period, one.game, other.outcome_period, other.outcome_game
        return Record(self.largest, self.sets + later.sets, *best, self.open + later.open)

    @property
    def status(self) -> str:
        return "open" if self.open else "proved"

    def record(self, columns: Iterable[str] | None = None) -> dict[str, Any]:
        return asdict(self)


class Records(Listing[Record]):
    """A record for each largest move, ascending."""

    title = "Records"
    note = "For each largest move, the first set with the longest period."

    def columns(self) -> list[str]:
        return [column.name for column in fields(Record)]

    def for_reading(self) -> tuple[list[str], list[Mapping[str, Any]]]:
        has_open = any(record.open for record in self)
        columns = [name for name in self.columns() if has_open or name != "open"]
        return columns, [record.record() | {"status": record.status} for record in self]

    def summary(self) -> str:
        count, unproved = sum(one.sets for one in self), sum(one.open for one in self)
        sets = "1 set" if count == 1 else f"{count:,} sets"
        if not unproved:
            return f"{sets}: all proved."
        return f"{sets}: {unproved:,} open, whose periods may be longer than these. Raise --upto."


def merge(best: dict[int, Record], later: Iterable[Record]) -> None:
    for record in later:
        best[record.largest] = best[record.largest] + record if record.largest in best else record


def record_of(row: Row) -> Record:
    if row.error or row.largest is None:
        raise NimcoreError(f"{row.game} failed: {row.error}")
    values = row.period, row.game if row.period else None
    period = row.outcome_period or row.period  # In misère play the values are outcomes.
    outcomes = period, row.game if period else None
    return Record(row.largest, 1, *values, *outcomes, int(not row.proved))


def block_records(work: Work, block: Block, job: Job) -> list[Record]:
    family = work.families[block.family]
    best: dict[int, Record] = {}
    for piece in pieces(block, job):
        settled = settle(work, piece)
        sets, periods = chosen(settled.sets, settled.is_quick), settled.periods
        # Quick and slow sets are merged in their order, so that the first of a tie always wins.
        ends = np.cumsum(settled.is_quick)[slow].tolist() if (slow := settled.is_slow).any() else []
        spans = pairwise([0, *ends, len(sets)])
        for (start, stop), row in zip_longest(spans, slow_rows(work, piece, settled, job)):
            if start < stop:
                merge(best, _longest(family, sets[start:stop], periods[start:stop]))
            merge(best, [record_of(row)] if row else [])
    return list(best.values())


def _longest(family: SetFamily, sets: Values, periods: Values) -> Iterator[Record]:
    from nimcore.kernels.sets.choosing import longest_periods

    table = longest_periods(sets, periods)
    moves = np.flatnonzero(table[:, 0])
    specs = iter(family.specs(sets[table[moves, 2:].ravel()]))
    for largest, (count, unproved, one, other) in zip(
        moves.tolist(), table[moves].tolist(), strict=True
    ):
        period, outcome_period = int(periods[one, 0]) or None, int(periods[other, 1]) or None
        game, outcome_game = next(specs), next(specs)
        outcomes = outcome_period, outcome_game if outcome_period else None
        yield Record(largest, count, period, game if period else None, *outcomes, unproved)


class Checkpoint:
    """How far the search through some families has come, and the best so far."""

    def __init__(self, folder: Folder, work: Work) -> None:
        self._name = _digest([_FORMAT, work.upto, [family.definition for family in work.families]])
        self.path = folder.path / "surveys" / f"records-{self._name}.json"
        # This holds the indices of the next family and set, and the records of all sets before.
        # The pair is replaced whole, so that Ctrl-C cannot leave one half newer than the other.
        self.reached: tuple[tuple[int, int], dict[int, Record]] = (0, 0), {}

    def add(self, block: Block, found: list[Record]) -> None:
        best = dict(self.reached[1])
        merge(best, found)
        self.reached = (block.family, block.stop), best

    def load(self) -> None:
        """Go on from the saved place. A damaged file is ignored."""
        with (
            reporting(f"read {self.path}"),
            suppress(FileNotFoundError, ValueError, RecursionError),
        ):
            match json.loads(self.path.read_bytes()):
                case {"next": [family, start], "records": records, "checksum": checksum}:
                    if checksum == _digest([self._name, [family, start], records]):
                        self.reached = (family, start), {one[0]: Record(*one) for one in records}

    def save(self) -> None:
        place, best = self.reached
        records = list(map(astuple, best.values()))
        content = {"format": _FORMAT, "next": place, "records": records}
        content["checksum"] = _digest([self._name, place, records])
        with reporting(f"write {self.path}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path, self.path.with_suffix(f".{os.urandom(6).hex()}.draft")) as file:
            file.write(json.dumps(content).encode())


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()[:16]
