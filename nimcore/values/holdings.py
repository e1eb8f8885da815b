"""What tables, hunts and quotients have in common, and who supplies them."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from nimcore.games import Game, Position
from nimcore.theory.periods import Period, period_figures
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table


class Holding(Protocol):
    """One thing that a store holds of a game: a `Table`, a `Hunt` or a `Quotient`."""

    def __hash__(self) -> int: ...

    @property
    def noun(self) -> str:
        """Which of the three it is, in the word that messages and JSON use."""

    @property
    def game(self) -> Game: ...

    @property
    def path(self) -> Path | None: ...

    @property
    def bounds(self) -> tuple[int, ...]:
        """The last index that was computed along each axis."""

    @property
    def upto(self) -> Any:
        """The bounds as users write them: one number where there is one axis."""

    @property
    def period(self) -> Period | None:
        """What it proves. That of a quotient is the period of its classes."""

    @property
    def nbytes(self) -> int: ...

    @property
    def checked(self) -> bool:
        """False if it rests on a file that was taken on trust."""

    def marked(self, checked: bool) -> Self:
        """The same holding, with another value of `checked`."""

    def table(self, bounds: tuple[int, ...] = ...) -> Table:
        """Its values. A quotient gives outcomes, with an axis for each of the `bounds`."""

    def at_hand(self) -> dict[int, Table]:
        """The runs of values that take no replay, each under its first heap. One begins at 0."""

    def figures(self) -> dict[str, Any]:
        """What a listing tells of this kind of holding alone."""


class Supplier(Protocol):
    """Where an answer gets its values."""

    def table_for(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """A table that covers `bounds`. Raises `NotKnown` if there is none."""

    def quotient_for(self, game: Game, position: Position) -> Quotient | None:
        """The best misère quotient to be had, which may stop short of the largest heap."""


class Noting:
    """A supplier that notes whether all that it has passed on was `checked`."""

    def __init__(self, supplier: Supplier) -> None:
        self._supplier, self.checked = supplier, True

    def table_for(self, game: Game, bounds: tuple[int, ...]) -> Table:
        table = self._supplier.table_for(game, bounds)
        self.checked &= table.checked
        return table

    def quotient_for(self, game: Game, position: Position) -> Quotient | None:
        quotient = self._supplier.quotient_for(game, position)
        self.checked &= quotient is None or quotient.checked
        return quotient


class Span(NamedTuple):
    """How far a holding goes, which decides whether it may replace another."""

    bounds: tuple[int, ...]
    proved: bool
    seconds: float = 0  # The time that a hunt has taken. Only a glance at its file gives this.

    @classmethod
    def of(cls, held: Holding) -> "Span":
        return cls(held.bounds, held.period is not None)

    def is_done(self, stop: int) -> bool:
        """Whether it gives the first `stop` heaps."""
        return self.proved or self.bounds[0] + 1 >= stop

    def includes(self, other: "Span") -> bool:
        return self.proved >= other.proved and all(map(int.__ge__, self.bounds, other.bounds))


def described(held: Holding) -> dict[str, Any]:
    """A holding as JSON: the table that it gives, and under `proof` the period that it proves."""
    table = held.table()
    return {
        "game": held.game.spec,
        "upto": held.upto,
        **period_figures(table.period),
        "type": table.dtype.name,
        "bytes": held.nbytes,
        "checked": held.checked,
        "kind": held.noun,
        "piles": table.ndim,
        "dataset": held.game.value_kind.name,
        "invalid": table.invalid,
        "sha256": table.sha256,
        **held.figures(),
        "proof": period_figures(held.period),
    }
