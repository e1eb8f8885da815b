"""Games that are solved as whole positions, with an axis of the table for each pile."""

from abc import abstractmethod
from collections.abc import Iterator

from nimcore.games.base import Game, Move, Position


class PileGame(Game):
    """A family writes `followers`, all of them, and `describe` if its moves are not takings."""

    @abstractmethod
    def followers(self, position: Position) -> Iterator[Position]: ...

    def moves(self, position: Position) -> Iterator[Move]:
        return (self.move_to(position, after) for after in self.followers(position))

    def move_to(self, position: Position, after: Position) -> Move:
        return self.move(after, self.describe(position, after))

    def heap_move(self, heap: int, parts: Position) -> Move:
        return self.move_to((heap,), parts or (0,))

    def describe(self, position: Position, after: Position) -> str:
        changes = zip(position, after, strict=True)
        taken = (f"{pile - left} from the pile of {pile}" for pile, left in changes if left != pile)
        return "take " + " and ".join(taken)
