"""Hexadecimal games: as octal ones, and the digits 8 to F may leave three heaps."""

from collections.abc import Iterator
from functools import cached_property

from nimcore.games.heaps import Cut, HeapGame, digit_cuts


class Hexadecimal(HeapGame):
    """`prefix[0]` stands before the point. No digit follows the prefix, so `cycle` is empty."""

    has_fixed_cuts = has_saltus_theorem = True
    cycle: tuple[int, ...] = ()

    def __init__(self, prefix: tuple[int, ...]) -> None:
        self.prefix = prefix

    @cached_property
    def spec(self) -> str:
        return f"{self.prefix[0]:X}.{digits_text(self.prefix[1:]) or 0}"

    def cuts(self, heap: int) -> Iterator[Cut]:
        for take, digit in enumerate(self.prefix[: heap + 1]):
            yield from digit_cuts(digit, range(take, take + 1))

    def proof_length(self, preperiod: int, period: int) -> int:
        """Guy and Smith's argument, with the largest of three parts."""
        return 3 * (max(preperiod, 1) + period) + len(self.prefix) - 1


def digits_text(digits: tuple[int, ...]) -> str:
    return "".join(f"{digit:X}" for digit in digits)
