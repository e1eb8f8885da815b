"""Codes whose last digits repeat for ever, such as Lasker's Nim, 4.[3]."""

import math
from collections.abc import Iterator
from functools import cached_property

from nimcore.games.families.hexadecimal import digits_text
from nimcore.games.heaps import Cut, HeapGame, code_cuts, code_in_words, digit_cuts
from nimcore.games.splitting import SplittingCode


class Repeating(HeapGame):
    """`prefix[0]` stands before the point, and `cycle` follows the prefix again and again."""

    has_fixed_cuts = has_saltus_theorem = True

    def __init__(self, prefix: tuple[int, ...], cycle: tuple[int, ...]) -> None:
        self.prefix, self.cycle = prefix, cycle
        self.is_subtraction = {*prefix, *cycle} <= {0, 3}
        self._most_parts = max(max(prefix + cycle).bit_length() - 1, 1)

    @cached_property
    def spec(self) -> str:
        return f"{self.prefix[0]:X}.{digits_text(self.prefix[1:])}[{digits_text(self.cycle)}]"

    @property
    def splitting_code(self) -> SplittingCode | None:
        is_octal = self.cycle == (1,) and max(self.prefix) <= 7
        return SplittingCode(self.prefix, ends_in_ones=True) if is_octal else None

    def in_words(self) -> str:
        return code_in_words(self.prefix, self.cycle)

    def cuts(self, heap: int) -> Iterator[Cut]:
        yield from code_cuts(self.prefix, heap)
        for take, digit in enumerate(self.cycle[: heap + 1], len(self.prefix)):
            yield from digit_cuts(digit, range(take, heap + 1, len(self.cycle)))

    def proof_length(self, preperiod: int, period: int) -> int:
        """Guy and Smith's argument, where either a part or the amount taken is large."""
        common = math.lcm(period, len(self.cycle))
        return self._most_parts * (max(preperiod, 1) + period + common) + len(self.prefix) + common
