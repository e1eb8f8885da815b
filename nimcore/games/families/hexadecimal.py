"""Hexadecimal games: as octal ones, and the digits 8 to F may leave three heaps."""

from collections.abc import Iterator
from functools import cached_property

from nimcore.games.heaps import Cut, HeapGame, code_cuts, code_in_words


class Hexadecimal(HeapGame):
    """`prefix[0]` stands before the point. No digit follows the prefix, so `cycle` is empty."""

    has_fixed_cuts = has_saltus_theorem = True
    cycle: tuple[int, ...] = ()

    def __init__(self, prefix: tuple[int, ...]) -> None:
        self.prefix = prefix

    @cached_property
    def spec(self) -> str:
        return f"{self.prefix[0]:X}.{digits_text(self.prefix[1:]) or 0}"

    def in_words(self) -> str:
        return code_in_words(self.prefix)

    def cuts(self, heap: int) -> Iterator[Cut]:
        return code_cuts(self.prefix, heap)

    def proof_length(self, preperiod: int, period: int) -> int:
        """Guy and Smith's argument, with the largest of three parts."""
        return 3 * (max(preperiod, 1) + period) + len(self.prefix) - 1


def digits_text(digits: tuple[int, ...]) -> str:
    return "".join(f"{digit:X}" for digit in digits)
