"""Poker Nim: Nim, and counters taken earlier may be put back.

The winner takes away whatever is put back, so only takings are listed.
"""

from nimcore.games.families.nim import Nim
from nimcore.games.settings import by_name


class PokerNim(Nim):
    spec = "poker-nim"

    def in_words(self) -> str:
        return "Take any amount from one pile. Putting counters back never helps, and is left out."


parse = by_name(PokerNim)
