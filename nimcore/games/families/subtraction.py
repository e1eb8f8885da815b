"""Finite subtraction games: take a member of the set from one heap."""

import re
from collections.abc import Iterator
from functools import cached_property

from nimcore.base.counts import PAST_ANY_TABLE
from nimcore.games.heaps import Cut, HeapGame
from nimcore.games.numbersets import NumberSet


class Subtraction(HeapGame):
    is_subtraction = has_fixed_cuts = is_finite_subtraction = True

    def __init__(self, takes: NumberSet) -> None:
        self.takes = takes

    @cached_property
    def spec(self) -> str:
        return f"sub:{self.takes}"

    def runs(self, most: int) -> list[range]:
        """The amounts that a move may take: at least all those up to `most`."""
        return list(self.takes.runs)

    def in_words(self) -> str:
        return f"Take one of these amounts from one heap: {self.takes}."

    def cuts(self, heap: int) -> Iterator[Cut]:
        for run in self.takes.runs:
            if run.start > heap:
                break
            yield Cut(run, 1)
            if heap in run:
                yield Cut(range(heap, heap + 1), 0)

    def proof_length(self, preperiod: int, period: int) -> int:
        """A value follows from the last `largest` ones, so such a window that repeats is proof."""
        return preperiod + period + self.takes.largest


def up_to(limit: int | None) -> Subtraction:
    """Take any number up to `limit`, or with None any number that a table could reach."""
    return Subtraction(NumberSet((range(1, min(limit or PAST_ANY_TABLE, PAST_ANY_TABLE) + 1),)))


def parse(text: str) -> Subtraction | None:
    written = re.fullmatch(r"sub(?:traction)? *:(.*)|(?:s|sub|subtraction)? *([({].*[)}])", text)
    return Subtraction(NumberSet.parse(written[1] or written[2] or "")) if written else None
