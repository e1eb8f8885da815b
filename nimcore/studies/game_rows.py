"""The figures of one game, which `stats`, `status` and `survey` share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from nimcore.theory.periods import Period, period_figures


@dataclass(frozen=True)
class SequenceFigures:
    """What the literature tells of a sequence, over its heaps 1 to `upto`."""

    game: str
    upto: int | None = None
    max: int | None = None
    max_at: int | None = None
    mask: int | None = None
    by_parity: bool | None = None
    rare: int | None = None
    last_rare: int | None = None

    # The keys of its record, in order.
    columns: ClassVar[tuple[str, ...]]

    def record(self, columns: Iterable[str] | None = None) -> dict[str, Any]:
        known = vars(self)
        return {column: known.get(column) for column in columns or self.columns}


@dataclass(frozen=True)
class GameRow(SequenceFigures):
    """A game's row in a listing: its figures and its period, or else an `error`."""

    proved: bool = False
    preperiod: int | None = None
    period: int | None = None
    saltus: int | None = None
    error: str | None = None

    @property
    def status(self) -> str:
        if self.upto is None:
            return "failed" if self.error else "unknown"
        return "proved" if self.proved else "open"


def outcome_figures(period: Period | None) -> dict[str, Any]:
    """The fields by which a row tells of a period of outcomes."""
    figures = period_figures(period)
    return {f"outcome_{name}": figures[name] for name in ("preperiod", "period")}
