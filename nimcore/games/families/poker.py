"""Poker Nim: Nim, and counters taken earlier may be put back.

The winner takes away whatever is put back, so only takings are listed.
"""

from nimcore.games.families.nim import Nim
from nimcore.games.settings import settings


class PokerNim(Nim):
    @property
    def spec(self) -> str:
        return "poker-nim"


def parse(text: str) -> PokerNim | None:
    return None if settings(text, "poker-nim", ()) is None else PokerNim()
