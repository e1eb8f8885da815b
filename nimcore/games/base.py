"""What every game provides: a spec, positions and the moves between them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from nimcore.base.sizes import Sizes, sizes
from nimcore.errors import BadInput

Position: TypeAlias = tuple[int, ...]


class Move(NamedTuple):
    """A move: the text of the position it leads `to`, the move in words, and that position."""

    to: str
    text: str
    position: Position


class Game(ABC):
    """The rules of one game. Two games are equal when their canonical specs are."""

    # The order of a position's parts does not matter.
    interchangeable = False
    # The one-axis table grows heap by heap. Any other table is computed whole.
    by_heap = False
    # The family has a theorem for periods with a saltus.
    may_climb = False
    # Who cannot move wins.
    is_misere = False
    # How many moves the opponent may ban before each turn.
    blocks = 0

    @property
    @abstractmethod
    def spec(self) -> str:
        """The canonical spec, which is printed and names the game's tables."""

    @property
    def dataset(self) -> Literal["grundy", "outcome", "probability"]:
        """What a table of this game holds. Only Grundy values add by XOR."""
        return "grundy"

    @property
    def playable(self) -> bool:
        """Whether a turn is just the choice of one of `moves`."""
        return not self.blocks and self.dataset != "probability"

    @abstractmethod
    def moves(self, position: Position) -> Iterator[Move]:
        """Every legal move from a checked position. Several may have one result."""

    def followers(self, position: Position) -> Iterator[Position]:
        """Where `moves` lead, up to order, without the cost of their words."""
        return (move.position for move in self.moves(position))

    def options(self, position: Sizes) -> Iterator[Position]:
        """The positions that one move can reach, each once."""
        return (move.position for move in self.distinct(self.moves(self.position(position))))

    def distinct(self, moves: Iterable[Move]) -> Iterator[Move]:
        """`moves`, without those whose result an earlier one had."""
        seen = set()
        for move in moves:
            if (result := self.identity(move.position)) not in seen:
                seen.add(result)
                yield move

    def identity(self, position: Position) -> Position:
        """A key that the results of two moves share if they are listed as one."""
        return position

    def canonical(self, position: Position) -> Position:
        """The one position that stands for all that differ from this only in order."""
        return tuple(sorted(position)) if self.interchangeable else position

    def simplest(self, position: Position) -> Position:
        """A position with the same value, which a search may solve instead."""
        return self.canonical(position)

    def position(self, given: Sizes) -> Position:
        """Read and check a position given as text, a sequence or one integer."""
        position = sizes(given, "heap")
        if not position:
            raise BadInput("The position is empty. Give at least one size, such as 5,8,11.")
        return position

    def position_text(self, position: Position) -> str:
        return ",".join(map(str, position)) or "0"

    def move(self, position: Position, text: str) -> Move:
        return Move(self.position_text(position), text, position)

    def bounds(self, upto: Sizes) -> tuple[int, ...]:
        """Read and check the last index along each axis of a table."""
        bounds = sizes(upto, "bound")
        if not bounds:
            raise BadInput("No bound given. Say how far to go, such as 1000.")
        return bounds

    def bounds_text(self, bounds: tuple[int, ...]) -> str:
        return ",".join(map(str, bounds))

    def cell(self, position: Position) -> tuple[int, ...] | None:
        """Where a table keeps `position`, if any can."""
        return position

    def at(self, cell: tuple[int, ...]) -> Position | None:
        """The position that a table keeps in `cell`; None if that is no position."""
        return cell

    def table_bounds(self, position: Position) -> tuple[int, ...] | None:
        """The least table that holds `position` and what follows it."""
        return self.cell(position)

    def reach(self, position: Position) -> int:
        """At least this many positions can arise from `position`. 0: not known."""
        return 0

    def pinned(self) -> "Game":
        """The game as it is now, with a spec that stays the same."""
        return self

    def formula(self, position: Position) -> int | None:
        """The position's value, where a theorem gives it without a table."""
        return None

    def formula_moves(self, position: Position) -> Iterator[Move]:
        """The winning moves of a position that `formula` answers."""
        return (move for move in self.moves(position) if self.formula(move.position) == 0)

    def misere_formula(self, position: Position) -> int | None:
        """1 for a win in misère play and 0 for a loss, where a theorem says which."""
        return None

    def misere_moves(self, position: Position) -> Iterator[Move]:
        """The winning moves of a position that `misere_formula` answers."""
        return (move for move in self.moves(position) if self.misere_formula(move.position) == 0)

    def is_safe(self, position: Position) -> bool | None:
        """Whether the player to move loses, where a theorem gives that but not the value."""
        return None

    def safe_moves(self, position: Position) -> Iterator[Move]:
        """The winning moves of a position that `is_safe` answers."""
        return (move for move in self.moves(position) if self.is_safe(move.position))

    def proof_length(self, preperiod: int, period: int) -> int | None:
        """How many values of one heap, repeating so, prove that they repeat for ever.

        None if the family has no periodicity theorem.
        """
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.spec == other.spec

    def __hash__(self) -> int:
        return hash(self.spec)

    def __str__(self) -> str:
        return self.spec

    def __repr__(self) -> str:
        return f"nimcore.game({self.spec!r})"
