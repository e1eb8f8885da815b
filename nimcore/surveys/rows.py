"""What a survey finds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from nimcore.base.columns import Listing, Record, filled
from nimcore.base.extras import extra

# The heaps that a row keeps for its small plot.
SAMPLE_SIZE = 120


@dataclass(frozen=True)
class Row:
    """One game. The figures are over heaps 1 to `upto`: the last heap that the proof needs,
    or for an open game the survey's bound. A game that failed has only an `error`.

    With a misère quotient's `order`, the period is that of the classes, and an open game's
    `upto` is as far as its budget went.
    """

    game: str
    proved: bool = False
    preperiod: int | None = None
    period: int | None = None
    saltus: int | None = None
    upto: int | None = None
    max: int | None = None
    max_at: int | None = None
    mask: int | None = None
    by_parity: bool | None = None
    rare: int | None = None
    last_rare: int | None = None
    standard: str | None = None
    shift: int | None = None
    outcome_preperiod: int | None = None
    outcome_period: int | None = None
    has_theorem: bool | None = None
    error: str | None = None
    # The values at `sample_heaps(upto)`, with None for a heap that is no position.
    sample: tuple[int | None, ...] = field(default=(), repr=False)
    # Of a misère quotient: its classes, and those that lose.
    order: int | None = field(default=None, repr=False)
    losing: int | None = field(default=None, repr=False)
    # Of a finite subtraction set, and what its family's letters stand for.
    members: tuple[int, ...] | None = field(default=None, repr=False)
    largest: int | None = field(default=None, repr=False)
    letters: Mapping[str, int] = field(default_factory=dict, repr=False, hash=False)

    @property
    def status(self) -> str:
        if self.error:
            return "failed"
        return "proved" if self.proved else "open" if self.has_theorem else "no-theorem"

    def record(self, columns: Iterable[str] | None = None) -> dict[str, Any]:
        """By default, with the columns that a survey of this game alone has."""
        known = vars(self) | dict(self.letters)
        return {column: known.get(column) for column in columns or columns_of([self])}


COLUMNS = tuple(column.name for column in fields(Row) if column.repr)
QUOTIENT_COLUMNS = ("order", "losing")
SET_COLUMNS = ("members", "largest")
ALWAYS_SHOWN = ("game", "status", "preperiod", "period", "saltus", "upto", "max")


def columns_of(rows: Sequence[Row]) -> list[str]:
    has_sets, has_orders = any(row.largest for row in rows), any(row.order for row in rows)
    letters = dict.fromkeys(letter for row in rows for letter in row.letters)
    return [*COLUMNS, *QUOTIENT_COLUMNS * has_orders, *SET_COLUMNS * has_sets, *letters]


def survey_for_reading(
    rows: Sequence[Row], columns: Sequence[str] = (), shown: Sequence[str] = ALWAYS_SHOWN
) -> tuple[list[str], list[Record]]:
    """The letters come first. The spec shows the members, and the status what has a theorem."""
    columns = columns or columns_of(rows)
    letters = [column for column in columns if len(column) == 1]
    figures = [
        column for column in columns[2:] if column not in (*letters, "members", "has_theorem")
    ]
    records: list[Record] = [row.record(columns) | {"status": row.status} for row in rows]
    return filled(["game", "status", *letters, *figures], records, shown), records


class Survey(Listing[Row]):
    """A row for each game, in the order given."""

    title = "Survey"

    def for_reading(self) -> tuple[list[str], list[Record]]:
        return survey_for_reading(self)

    def records(self) -> list[dict[str, Any]]:
        columns = columns_of(self)
        return [row.record(columns) for row in self]

    def to_dataframe(self) -> Any:
        """A pandas DataFrame, in which codes stay text and figures stay whole numbers."""
        return dataframe(columns_of(self), self.records())


def dataframe(columns: Sequence[str], records: list[dict[str, Any]]) -> Any:
    pandas = extra("pandas", "A DataFrame", "pandas")
    kinds = {
        "proved": "bool",
        "by_parity": "boolean",
        "has_theorem": "boolean",
        "members": "object",
    }
    kinds |= dict.fromkeys(("game", "outcome_game", "standard", "error", "source", "via"), "string")
    frame = pandas.DataFrame(records, columns=columns, dtype=object)
    return frame.astype({column: kinds.get(column, "Int64") for column in columns})


def sample_heaps(upto: int) -> list[int]:
    """Evenly spread heaps from 0 to `upto`: all of them, if they are few."""
    steps = min(upto, SAMPLE_SIZE - 1)
    return [step * upto // (steps or 1) for step in range(steps + 1)]
