"""Octal games: bit k of digit t allows taking t counters and leaving k non-empty heaps."""

from collections.abc import Iterator
from functools import cached_property

from nimcore.games.heaps import Cut, HeapGame, code_cuts, code_in_words
from nimcore.games.splitting import SplittingCode


class Octal(HeapGame):
    has_fixed_cuts = True

    def __init__(self, digits: tuple[int, ...]) -> None:
        """`digits[0]` stands before the point; the last one is not 0 unless it is the only one."""
        self.digits = digits

    @cached_property
    def spec(self) -> str:
        return f"{self.digits[0]}.{''.join(map(str, self.digits[1:])) or 0}"

    @property
    def splitting_code(self) -> SplittingCode:
        return SplittingCode(self.digits)

    def in_words(self) -> str:
        return code_in_words(self.digits)

    def cuts(self, heap: int) -> Iterator[Cut]:
        return code_cuts(self.digits, heap)

    def proof_length(self, preperiod: int, period: int) -> int:
        """Guy and Smith: G(n + p) = G(n) for n0 <= n < 2 n0 + p + t proves the period.

        The proof shrinks the larger part of a split by p and needs it to stay non-empty,
        so n0 counts as at least 1.
        """
        return 2 * max(preperiod, 1) + 2 * period + len(self.digits) - 1
