"""Octal codes that share one sequence. Each rule here is a theorem, not a match of values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeGuard

import numpy as np

from nimcore.base.arrays import Values
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.families.codes import Octal

# Longer codes keep the moves that cannot change a value, since finding those takes cubic time.
_LONGEST_PRUNED = 48


@dataclass(frozen=True)
class StandardForm:
    """Heap n + `shift` of `game` has the value of heap n of `standard`; smaller heaps have 0."""

    game: str
    standard: str
    shift: int

    def __str__(self) -> str:
        if not self.shift:
            return f"{self.game} is in standard form"
        return (
            f"{self.game} has the standard form {self.standard}: "
            f"G(n + {self.shift}) of {self.game} is G(n) of {self.standard}"
        )


def has_cousins(game: Game) -> TypeGuard[Octal]:
    return isinstance(game, Octal)


def standard_form(game: str | Game) -> StandardForm:
    """Guy and Smith's standard form of an octal code: the cousin in which heap 1 has a move."""
    game = parse_game(game)
    if not has_cousins(game):
        raise BadInput(f"{game} has no standard form. Give a finite octal code, such as 0.07.")
    digits, shift = _standard(game.prefix)
    return StandardForm(game.spec, Octal(digits).spec, shift)


def representative(game: Game) -> tuple[Game, int]:
    """The game that stands for all with this sequence, and how many more zeros `game` starts with.

    It is the standard form without the moves that cannot change a value.
    """
    if not has_cousins(game):
        return game, 0
    digits, shift = _standard(game.prefix)
    return Octal(_pruned(digits) if len(digits) <= _LONGEST_PRUNED else digits), shift


def cousin_classes(games: Iterable[Game]) -> dict[Game, dict[Game, int]]:
    """For each representative, those of `games` that it stands for, each with its shift."""
    classes: dict[Game, dict[Game, int]] = {}
    for game in games:
        chosen, shift = representative(game)
        classes.setdefault(chosen, {})[game] = shift
    return classes


def distinct_games(games: Iterable[Game]) -> list[Game]:
    """The first of `games` with each representative, in their order."""
    return [next(iter(members)) for members in cousin_classes(games).values()]


def shifted(table: Any, heaps: range, shift: int) -> Values:
    """The values at `heaps` of the cousin that starts with `shift` more zeros than `table`."""
    values = table[max(heaps.start - shift, 0) : max(heaps.stop - shift, 0)]
    return np.concatenate([np.zeros(len(heaps) - len(values), values.dtype), values])


def _standard(digits: Sequence[int]) -> tuple[tuple[int, ...], int]:
    """While heap 1 has no move it is as good as empty, so every heap can be counted one smaller.

    A move that leaves k heaps then takes k - 1 more, and may also leave fewer heaps.
    """
    # Bit t of `none`, `one` or `two` is set if taking t may leave that many heaps.
    none, one, two = (
        int("".join(str(digit >> parts & 1) for digit in reversed(digits)), 2) for parts in range(3)
    )
    shift = 0
    while (none or one or two) and not none & 2:
        two <<= 1
        one |= two
        none = none >> 1 | one
        shift += 1
    length = max((none | one | two).bit_length(), 1)
    places = zip(*(f"{moves:0{length}b}"[::-1] for moves in (two, one, none)), strict=True)
    return tuple(int("".join(bits), 2) for bits in places), shift


def _pruned(code: Sequence[int]) -> tuple[int, ...]:
    """The code without the moves whose value some other move always offers too."""
    digits, values = list(code), [0]
    splits = [place for place, digit in enumerate(digits) if digit & 4]
    for heap in range(1, len(digits)):
        options = {values[heap - take] for take in range(1, heap) if digits[take] & 2}
        for rest in (heap - take for take in splits):
            options |= {values[part] ^ values[rest - part] for part in range(1, rest // 2 + 1)}
        if 0 in options:  # Taking the whole heap would offer nothing new.
            digits[heap] &= ~1
        elif digits[heap] & 1:
            options.add(0)
        values.append(next(value for value in count() if value not in options))
        # Splitting off a heap of value 0 is as good as taking it.
        if any(take < heap and not values[heap - take] for take in splits):
            digits[heap] &= ~2
    while len(digits) > 1 and not digits[-1]:
        digits.pop()
    return tuple(digits)
