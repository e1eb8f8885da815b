"""Grundy's game: split a heap into two unequal heaps."""

from collections.abc import Iterator

from nimcore.games.heaps import Cut, HeapGame
from nimcore.games.settings import by_name
from nimcore.games.splitting import SplittingCode


class Grundy(HeapGame):
    spec = "grundy"
    has_fixed_cuts = True

    @property
    def splitting_code(self) -> SplittingCode:
        return SplittingCode((4,), unequal=True)

    def cuts(self, heap: int) -> Iterator[Cut]:
        yield Cut(range(1), 2, unequal=True)

    def proof_length(self, preperiod: int, period: int) -> int:
        """One period more than Guy and Smith ask, since lowering the larger part of a split may
        make the two equal. docs/games.md has the proof."""
        return 2 * max(preperiod, 1) + 3 * period


parse = by_name(Grundy)
