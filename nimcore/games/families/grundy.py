"""Grundy's game: split a heap into two unequal heaps."""

from collections.abc import Iterator

from nimcore.games.heaps import Cut, HeapGame
from nimcore.games.settings import settings
from nimcore.games.splitting import SplittingCode


class Grundy(HeapGame):
    has_fixed_cuts = True

    @property
    def spec(self) -> str:
        return "grundy"

    @property
    def splitting_code(self) -> SplittingCode:
        return SplittingCode((4,), unequal=True)

    def cuts(self, heap: int) -> Iterator[Cut]:
        yield Cut(range(1), 2, unequal=True)


def parse(text: str) -> Grundy | None:
    return None if settings(text, "grundy", ()) is None else Grundy()
