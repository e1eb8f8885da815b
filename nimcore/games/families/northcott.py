"""Northcott's game: in each row a white and a black piece slide either way without passing.

It is Nim on the gaps. The winner undoes a retreat by advancing as far, so only advances are listed.
"""

from nimcore.games.base import Move, Position
from nimcore.games.families.nim import Nim
from nimcore.games.settings import by_name


class Northcott(Nim):
    spec = "northcott"
    noun = "gap"

    def in_words(self) -> str:
        return "In one row, slide your piece towards the other. A position is the gaps."

    def take(self, position: Position, index: int, amount: int) -> Move:
        gap = position[index]
        text = f"advance {amount} in row {index + 1}, closing its gap from {gap} to {gap - amount}"
        return super().take(position, index, amount)._replace(text=text)


parse = by_name(Northcott)
