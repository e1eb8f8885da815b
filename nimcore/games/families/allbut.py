"""All-but subtraction games: take any number that is not in the set."""

import re
from collections.abc import Iterator
from functools import cached_property

from nimcore.games.heaps import Cut, HeapGame
from nimcore.games.numbersets import NumberSet


class AllBut(HeapGame):
    is_subtraction = has_fixed_cuts = has_saltus_theorem = True

    def __init__(self, banned: NumberSet) -> None:
        self.banned = banned

    @cached_property
    def spec(self) -> str:
        return f"allbut:{self.banned}"

    def runs(self, most: int) -> list[range]:
        """The amounts up to `most` that a move may take."""
        return list(self.banned.outside(range(1, most + 1)))

    def in_words(self) -> str:
        return f"Take any amount from one heap, except {self.banned}."

    def cuts(self, heap: int) -> Iterator[Cut]:
        for run in self.runs(heap):
            yield Cut(run, 1)
            if heap in run:
                yield Cut(range(heap, heap + 1), 0)


def parse(text: str) -> AllBut | None:
    written = re.fullmatch(r"all[-_ ]?but *(?::(.*)|([({].*[)}]))", text)
    return AllBut(NumberSet.parse(written[1] or written[2] or "", "number")) if written else None
