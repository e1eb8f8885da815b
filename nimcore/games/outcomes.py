"""A game with only its wins and losses, which are far quicker to find than its values."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from nimcore.base.sizes import Sizes
from nimcore.errors import BadInput
from nimcore.games.base import Game, Move, Position, Verdict, Watch
from nimcore.games.heaps import single_heap_rules
from nimcore.games.piles import PileGame
from nimcore.games.value_kinds import GRUNDY, OUTCOME


def is_subtraction(game: Game) -> bool:
    """Whether `game` is a subtraction game with Grundy values."""
    rules = single_heap_rules(game)
    return game.value_kind is GRUNDY and rules is not None and rules.is_subtraction


def _forwarded(name: str) -> Any:
    """A method or attribute that a variant takes unchanged from the game in normal play."""
    return property(attrgetter(f"normal.{name}"))


class Variant(Game):
    """The positions and moves of `normal`, whose spec is followed by `option`."""

    option: str

    def __init__(self, normal: Game) -> None:
        self.normal = normal
        self.interchangeable, self.drops_empty = normal.interchangeable, normal.drops_empty

    @property
    def spec(self) -> str:
        return f"{self.normal.spec}:{self.option}"

    @property
    def argument(self) -> str | None:
        return self.normal.argument and f"{self.normal.argument}:{self.option}"

    def pinned(self) -> Game:
        normal = self.normal.pinned()
        return self if normal is self.normal else type(self)(normal)

    moves = _forwarded("moves")
    followers = _forwarded("followers")
    move_between = _forwarded("move_between")
    canonical = _forwarded("canonical")
    position = _forwarded("position")
    position_text = _forwarded("position_text")
    bounds = _forwarded("bounds")
    bounds_of_positions = _forwarded("bounds_of_positions")
    bounds_text = _forwarded("bounds_text")
    indices = _forwarded("indices")
    cell_text = _forwarded("cell_text")
    cell = _forwarded("cell")
    at = _forwarded("at")
    table_bounds = _forwarded("table_bounds")
    reach = _forwarded("reach")
    summands = _forwarded("summands")
    heap_game = _forwarded("heap_game")
    heap_move = _forwarded("heap_move")


class Outcomes(Variant):
    """The wins and losses of a game on piles, in normal play."""

    option, value_kind = "outcomes", OUTCOME
    lookback = _forwarded("lookback")

    def __init__(self, normal: Game) -> None:
        super().__init__(normal)
        self.by_heap, self.column_modulus = normal.by_heap, normal.column_modulus
        self.is_finite_subtraction = normal.is_finite_subtraction

    def by_theorem(self, position: Position, misere: bool = False) -> Verdict | None:
        verdict = self.normal.by_theorem(position)
        return verdict and verdict._replace(value=int(verdict.value != 0))

    def proof_length(self, preperiod: int, period: int) -> int | None:
        """With finitely many moves, an outcome follows from the same window as a value does."""
        return self.normal.proof_length(preperiod, period) if self.is_finite_subtraction else None


class HeapOutcomes(Outcomes):
    """The single heaps of a subtraction game. Outcomes do not add, so there are no sums."""

    def __init__(self, normal: Game) -> None:
        super().__init__(normal)
        self.interchangeable, self.drops_empty, self.column_modulus = False, False, 0

    def moves(self, position: Position) -> Iterator[Move]:
        return (self._on_one_heap(move) for move in self.normal.moves(position))

    def move_between(self, position: Position, target: Position, watch: Watch) -> Move | None:
        move = self.normal.move_between(position, target, watch)
        return move and self._on_one_heap(move)

    def heap_move(self, heap: int, parts: Position) -> Move:
        return self._on_one_heap(self.normal.heap_move(heap, parts))

    def _on_one_heap(self, move: Move) -> Move:
        return move._replace(position=move.position or (0,))

    def position(self, given: Sizes) -> Position:
        return self._one(Game.position(self, given), "heap")

    def bounds(self, upto: Sizes) -> tuple[int, ...]:
        return self._one(Game.bounds(self, upto), "bound")

    bounds_of_positions = bounds

    def _one(self, numbers: tuple[int, ...], what: str) -> tuple[int, ...]:
        if len(numbers) > 1:
            raise BadInput(
                f"{self} has single heaps only, since outcomes do not add. "
                f"Give one {what}, or use {self.normal} for a sum."
            )
        return numbers

    def reach(self, position: Position) -> int:
        """The heap itself, which keeps a lookup from searching a large one: a table is quicker."""
        return max(position[0], 1)


def has_outcomes(game: Game) -> bool:
    """Whether `game` has Grundy values, and can be solved for its outcomes alone."""
    return is_subtraction(game) or (isinstance(game, PileGame) and game.value_kind is GRUNDY)


def outcomes_of(game: Game) -> Game:
    """The game with only its wins and losses. Misère play and blocking Nim have no more anyway."""
    if game.value_kind is OUTCOME:
        return game
    if has_outcomes(game):
        return HeapOutcomes(game) if game.is_sum else Outcomes(game)
    raise BadInput(
        "Only a game on piles or a subtraction game, such as wythoff or sub:squares, has "
        f":outcomes. Use {game} itself."
    )
