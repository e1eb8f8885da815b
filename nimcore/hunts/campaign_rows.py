"""What a campaign tells of its hunts. Their values stay in the store, since memory may hold few."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.columns import Listing, Record, filled, summary_of
from nimcore.base.displays import unchecked_mark
from nimcore.errors import NimcoreError
from nimcore.games import Game
from nimcore.theory.periods import Period
from nimcore.values.hunts import Hunt, Needs

_COLUMNS = (
    *("game", "proved", "preperiod", "period", "saltus", "upto", "max", "max_at", "rare"),
    *("last_rare", "deepest", "unsettled", "seconds", "rate", "path"),
)
_READABLE = (
    *("game", "upto", "preperiod", "period", "max", "rare", "last_rare", "unsettled"),
    *("seconds", "rate", "error", "checked"),
)


def _nothing() -> Values:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class HuntRow:
    """The figures of a `Hunt`, under the same names. A game that has no hunt has no `upto`."""

    game: Game
    upto: int | None = None
    period: Period | None = None
    max: int | None = None
    max_at: int | None = None
    mask: int = 0
    by_parity: bool = False
    rare: Values = field(default_factory=_nothing, repr=False)
    histogram: Values = field(default_factory=_nothing, repr=False)
    deepest: int | None = None
    unsettled: int | None = None
    needs: Needs | None = None
    path: Path | None = None
    error: str | None = None
    checked: bool = True
    seconds: float | None = None
    rate: int | None = None
    peaks: Values | None = field(default=None, repr=False)

    @classmethod
    def of(cls, hunt: Hunt) -> "HuntRow":
        names = cls.__dataclass_fields__.keys() - {"error"}
        return cls(**{name: getattr(hunt, name) for name in names})

    def failed(self, error: Exception) -> "HuntRow":
        message = str(error) if isinstance(error, NimcoreError) else repr(error)
        return replace(self, error=" ".join(message.split()))

    @property
    def status(self) -> str:
        if self.error or self.period:
            return "failed" if self.error else "proved"
        return "stopped" if self.needs else "open" if self.upto is not None else "not begun"

    def record(self, columns: Iterable[str] | None = None) -> dict[str, Any]:
        known = vars(self) | (vars(self.period) if self.period else {})
        known |= {
            "game": self.game.spec,
            "proved": self.period is not None,
            "rare": len(self.rare) if self.mask else None,
            "last_rare": int(self.rare.max(initial=0)) if self.mask else None,
            "seconds": self.seconds and round(self.seconds, 3),
            "path": self.path and str(self.path),
        }
        record = {column: known.get(column) for column in columns or _COLUMNS}
        return record | unchecked_mark(self.checked)


class Campaign(Listing[HuntRow]):
    """A row for each game, in the order given."""

    title = "Hunts"

    def columns(self) -> tuple[str, ...]:
        columns = *_COLUMNS, "error"
        return columns if all(row.checked for row in self) else (*columns, "checked")

    def for_reading(self) -> tuple[list[str], list[Record]]:
        records: list[Record] = list(self.records())
        columns = [column for column in _READABLE if column in self.columns()]
        return filled(columns, records, _READABLE[:2]), records

    def summary(self) -> str:
        counts = Counter(row.status for row in self)
        open_ones = {"of them stopped by a budget": "stopped", "of them not begun": "not begun"}
        told = {words: counts.pop(status, 0) for words, status in open_ones.items()}
        counts["open"] += sum(told.values())
        remarks = "".join(f", {count:,} {words}" for words, count in told.items() if count)
        return summary_of(
            counts, {"proved": "proved", "open": f"open{remarks}", "failed": "failed"}
        )


class CampaignState(NamedTuple):
    """A campaign at one moment. `heaps` has the heaps settled by each game that is running."""

    finished: int
    games: int
    seconds_left: float
    heaps: dict[str, int]
    outlooks: dict[str, str]  # The rate of each of those games, and the time that it has to go.
