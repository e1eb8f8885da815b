"""Take-and-break games: octal, hexadecimal and repeating codes, and Grundy's game.

In a code, bit k of digit t allows taking t counters and leaving k non-empty heaps.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, takewhile

from nimcore.base.text import in_series, quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games.base import Game, SplittingCode
from nimcore.games.heaps import Cut, HeapGame
from nimcore.games.settings import settings

MAX_CODE_DIGITS = 100_000
# The rules of a code with more digits than this do not fit in a line.
_MOST_DIGITS_TOLD = 12


class Code(HeapGame):
    """`prefix[0]` stands before the point, and any `cycle` follows the prefix again and again.

    Without a cycle, the last digit is not 0 unless it is the only one.
    """

    has_fixed_cuts = True
    cycle: tuple[int, ...] = ()

    def __init__(self, prefix: tuple[int, ...]) -> None:
        self.prefix = prefix

    @cached_property
    def spec(self) -> str:
        cycle = f"[{_digits_text(self.cycle)}]" if self.cycle else ""
        return f"{self.prefix[0]:X}.{_digits_text(self.prefix[1:]) + cycle or 0}"

    def in_words(self) -> str:
        amounts: dict[int, list[str]] = {}
        for take, digit in enumerate(self.prefix + self.cycle):
            more = f", {take + len(self.cycle)}, ..." if take >= len(self.prefix) else ""
            amounts.setdefault(digit, []).append(f"{take}{more}")
        amounts.pop(0, None)
        if sum(map(len, amounts.values())) > _MOST_DIGITS_TOLD:
            return "Bit k of digit t: take t counters and leave k heaps."
        ways = [
            f"take {' or '.join(takes)} and leave {_heaps_left(digit)}"
            for digit, takes in amounts.items()
        ]
        return f"From one heap, {'; or '.join(ways)}." if ways else "There are no moves."

    def cuts(self, heap: int) -> Iterator[Cut]:
        if heap >= len(self.prefix):
            return iter(_cuts_of(self.prefix))
        # A search holds one of these iterators for each move in its line. The digits are cut at a
        # power of two, so that the heaps of a long code share a few lists of cuts.
        cuts = _cuts_of(self.prefix[: 1 << heap.bit_length()])
        return takewhile(lambda cut: cut.takes.start <= heap, cuts)


class Octal(Code):
    @property
    def splitting_code(self) -> SplittingCode:
        return SplittingCode(self.prefix)

    def proof_length(self, preperiod: int, period: int) -> int:
        """Guy and Smith: G(n + p) = G(n) for n0 <= n < 2 n0 + p + t proves the period.

        The proof shrinks the larger part of a split by p and needs it to stay non-empty,
        so n0 counts as at least 1.
        """
        return 2 * max(preperiod, 1) + 2 * period + len(self.prefix) - 1


class Hexadecimal(Code):
    """A code whose digits 8 to F may leave three heaps."""

    has_saltus_theorem = True

    def proof_length(self, preperiod: int, period: int) -> int:
        """This is Guy and Smith's bound for moves that leave three parts: see docs/games.md."""
        return 3 * (max(preperiod, 1) + period) + len(self.prefix) - 1


class Repeating(Code):
    has_saltus_theorem = True

    def __init__(self, prefix: tuple[int, ...], cycle: tuple[int, ...]) -> None:
        self.prefix, self.cycle = prefix, cycle
        self.is_subtraction = {*prefix, *cycle} <= {0, 3}
        self._most_parts = max(max(prefix + cycle).bit_length() - 1, 1)

    @property
    def splitting_code(self) -> SplittingCode | None:
        is_octal = self.cycle == (1,) and max(self.prefix) <= 7
        return SplittingCode(self.prefix, ends_in_ones=True) if is_octal else None

    def cuts(self, heap: int) -> Iterator[Cut]:
        yield from super().cuts(heap)
        for take, digit in enumerate(self.cycle[: heap + 1], len(self.prefix)):
            yield from _digit_cuts(digit, range(take, heap + 1, len(self.cycle)))

    def proof_length(self, preperiod: int, period: int) -> int:
        """Past this bound, a move leaves a large part or takes a large amount: docs/games.md."""
        common = math.lcm(period, len(self.cycle))
        return self._most_parts * (max(preperiod, 1) + period + common) + len(self.prefix) + common


class Grundy(HeapGame):
    spec = "grundy"
    has_fixed_cuts = True
    splitting_code = SplittingCode((4,), unequal=True)

    def in_words(self) -> str:
        return "Split a heap into two unequal heaps."

    def cuts(self, heap: int) -> Iterator[Cut]:
        yield Cut(range(1), 2, unequal=True)

    def proof_length(self, preperiod: int, period: int) -> int:
        """This needs one period more than an octal code, since lowering the larger part of a split
        may make the two parts equal. docs/games.md has the proof."""
        return 2 * max(preperiod, 1) + 3 * period


@lru_cache(maxsize=32)
def _cuts_of(digits: tuple[int, ...]) -> list[Cut]:
    takes = (range(take, take + 1) for take in range(len(digits)))
    return list(chain.from_iterable(map(_digit_cuts, digits, takes)))


def _heaps_left(digit: int) -> str:
    counts = [str(parts) for parts in range(4) if digit >> parts & 1]
    listed = in_series(counts, "or")
    return {"0": "nothing", "1": "1 heap"}.get(listed, f"{listed} heaps")


def _digit_cuts(digit: int, takes: range) -> Iterator[Cut]:
    """Bit k of a code's digit allows leaving k heaps."""
    return (Cut(takes, parts) for parts in range(4) if digit >> parts & 1)


def _digits_text(digits: tuple[int, ...]) -> str:
    return "".join(["0123456789ABCDEF"[digit] for digit in digits])


def parse(text: str) -> Game | None:
    if settings(text, Grundy.spec, ()) is not None:
        return Grundy()
    code = re.fullmatch(r"([0-9a-f]?)[.,]([0-9a-f]*)(?:\[([0-9a-f]+)\])?", text)
    if not code or not any(code.groups()):
        return None
    first, rest, cycle = code[1] or "0", code[2], code[3] or "0"
    if (count := len(rest) + len(code[3] or "")) > MAX_CODE_DIGITS:
        raise TooLarge(f"The code has {count:,} digits. The most is {MAX_CODE_DIGITS:,}.")
    if first not in "048c":
        raise BadInput(
            f"The code {quoted(text)} starts with {first}, but a move that takes nothing "
            "can only split a heap. Start it with 0 or 4, or with 8 or C for three heaps."
        )
    rest, cycle = _shortest(rest, cycle)
    digits = _digits(first + rest)
    if cycle != "0":
        return Repeating(digits, _digits(cycle))
    return Hexadecimal(digits) if max(digits) > 7 else Octal(digits)


def _shortest(rest: str, cycle: str) -> tuple[str, str]:
    """Rewrite a repeating code so that its cycle is shortest and starts as early as it can."""
    cycle = cycle[: (cycle + cycle).index(cycle, 1)]
    absorbed = 0
    while absorbed < len(rest) and rest[-1 - absorbed] == cycle[(-1 - absorbed) % len(cycle)]:
        absorbed += 1
    turn = -absorbed % len(cycle)
    return rest[: len(rest) - absorbed], cycle[turn:] + cycle[:turn]


def _digits(text: str) -> tuple[int, ...]:
    return tuple(int(digit, 16) for digit in text)
