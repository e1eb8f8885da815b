"""Nim: take any number, or at most `limit`, from one pile."""

from collections.abc import Iterator
from functools import reduce
from operator import xor

from nimcore.base.sizes import positive
from nimcore.games.base import Game, Move, Position
from nimcore.games.settings import settings


class Nim(Game):
    interchangeable = by_heap = True
    noun = "pile"

    def __init__(self, limit: int | None = None) -> None:
        self.limit, self.may_climb = limit, limit is None

    @property
    def spec(self) -> str:
        return "nim" if self.limit is None else f"nim:max={self.limit}"

    def moves(self, position: Position) -> Iterator[Move]:
        for index, pile in enumerate(position):
            for take in range(1, min(pile, self.limit or pile) + 1):
                yield self.take(position, index, take)

    def take(self, position: Position, index: int, amount: int) -> Move:
        pile = position[index]
        after = (*position[:index], pile - amount, *position[index + 1 :])
        return self.move(after, f"take {amount} from the pile of {pile}, leaving {pile - amount}")

    def pile_value(self, pile: int) -> int:
        return pile if self.limit is None else pile % (self.limit + 1)

    def formula(self, position: Position) -> int:
        """Bouton's theorem."""
        return reduce(xor, map(self.pile_value, position), 0)

    def formula_moves(self, position: Position) -> Iterator[Move]:
        total = self.formula(position)
        for index, pile in enumerate(position):
            yield from self._leaving(self.pile_value(pile) ^ total, position, index)

    def misere_formula(self, position: Position) -> int:
        """Bouton's rule: as in normal play, but reversed once no pile is worth more than 1."""
        is_endgame = all(self.pile_value(pile) <= 1 for pile in position)
        return int(self.formula(position) != is_endgame)

    def misere_moves(self, position: Position) -> Iterator[Move]:
        total = self.formula(position)
        large = sum(self.pile_value(pile) > 1 for pile in position)
        for index, pile in enumerate(position):
            value = self.pile_value(pile)
            others_are_small = large == (value > 1)
            yield from self._leaving(value ^ total ^ others_are_small, position, index)

    def _leaving(self, wanted: int, position: Position, index: int) -> Iterator[Move]:
        """The move, if there is one, that gives pile number `index` the value `wanted`."""
        pile = position[index]
        amount = self.pile_value(pile - wanted)
        if 0 < amount <= pile and self.pile_value(pile - amount) == wanted:
            yield self.take(position, index, amount)

    def proof_length(self, preperiod: int, period: int) -> int | None:
        """As for the subtraction set 1 to `limit`."""
        return None if self.limit is None else preperiod + period + self.limit


def parse(text: str) -> Nim | None:
    given = settings(text, "nim", ("max",))
    if given is None:
        return None
    return Nim(positive(given["max"], "max") if given else None)
