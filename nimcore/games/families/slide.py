"""Slide: move one counter down a track, never onto or over another. Square 0 is off the track."""

from collections.abc import Iterator
from itertools import pairwise

from nimcore.base.counts import product
from nimcore.base.sizes import Sizes, positive, sizes
from nimcore.errors import BadInput
from nimcore.games.base import Move, Position, Watch, changes
from nimcore.games.piles import PileGame
from nimcore.games.settings import settings


class Slide(PileGame):
    """A position is the occupied squares, ascending. A table keeps a counter that left as 0."""

    interchangeable = drops_empty = True

    def __init__(self, limit: int | None) -> None:
        self.limit = limit

    @property
    def spec(self) -> str:
        return "slide" if self.limit is None else f"slide:max={self.limit}"

    def in_words(self) -> str:
        far = f" by 1 to {self.limit} squares" if self.limit else ""
        return f"Slide a counter down{far}, never onto or over another. At 0 it leaves the track."

    def followers(self, position: Position) -> Iterator[Position]:
        for index, (below, square) in enumerate(pairwise((-1, *position))):
            lowest = max(below + 1, square - (self.limit or square))
            for landing in range(square - 1, lowest - 1, -1):
                moved = (landing,) if landing else ()
                yield position[:index] + moved + position[index + 1 :]

    def move_between(self, position: Position, target: Position, watch: Watch) -> Move | None:
        gone, new = changes(position, target)
        if len(gone) != 1 or new[1:]:
            return None
        below, square, landing = (-1, *position)[gone[0]], position[gone[0]], sum(new)
        is_legal = below < landing < square <= landing + (self.limit or square)
        return self.move_to(position, target) if is_legal else None

    def describe(self, position: Position, after: Position) -> str:
        (start,), landing = set(position) - set(after), set(after) - set(position)
        end = f"to {landing.pop()}" if landing else "off the track"
        return f"slide the counter on {start} {end}"

    def position(self, given: Sizes) -> Position:
        position = self.at(sizes(given, "square"))
        if position is None:
            raise BadInput("Two counters are on one square. Give each a square of its own.")
        return position

    def cell(self, position: Position) -> tuple[int, ...]:
        return position or (0,)

    def at(self, cell: tuple[int, ...]) -> Position | None:
        squares = tuple(sorted(filter(None, cell)))
        return squares if len(set(squares)) == len(squares) else None

    def reach(self, position: Position) -> int:
        return product(square - below for below, square in pairwise((-1, *position)))


def parse(text: str) -> Slide | None:
    given = settings(text, "slide", ("max",))
    if given is None:
        return None
    return Slide(positive(given["max"], "max") if given else None)
