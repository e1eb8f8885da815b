"""Reading a take-and-break code: octal, hexadecimal or repeating."""

import re

from nimcore.base.text import quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games.families.hexadecimal import Hexadecimal
from nimcore.games.families.octal import Octal
from nimcore.games.families.repeating import Repeating

MAX_CODE_DIGITS = 100_000


def parse(text: str) -> Octal | Hexadecimal | Repeating | None:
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
    """The same endless digits, with the shortest cycle, begun as early as it can be."""
    cycle = cycle[: (cycle + cycle).index(cycle, 1)]
    absorbed = 0
    while absorbed < len(rest) and rest[-1 - absorbed] == cycle[(-1 - absorbed) % len(cycle)]:
        absorbed += 1
    turn = -absorbed % len(cycle)
    return rest[: len(rest) - absorbed], cycle[turn:] + cycle[:turn]


def _digits(text: str) -> tuple[int, ...]:
    return tuple(int(digit, 16) for digit in text)
