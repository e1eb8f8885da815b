"""Circular Nim: rings have a formula, rows are Kayles, and their values add by XOR."""

from collections.abc import Iterator
from functools import cache, reduce
from operator import xor

import numpy as np

from nimcore.answers import sums
from nimcore.games import Move, Position
from nimcore.games.families.circular import KAYLES, Circular
from nimcore.theory.effort import Effort
from nimcore.theory.proofs import find_period
from nimcore.values.tables import Table


def part_value(game: Circular, part: int) -> int:
    return game.ring_value(part) if part > 0 else _kayles().value(-part)


def value(game: Circular, position: Position) -> int:
    return reduce(xor, (part_value(game, part) for part in position), 0)


def winning_moves(game: Circular, position: Position, effort: Effort) -> Iterator[Move]:
    total, kayles = value(game, position), _kayles()
    for index, part in enumerate(position):
        effort.spend()
        wanted = part_value(game, part) ^ total
        if part < 0:
            found = sums.options_worth(wanted, KAYLES, kayles, -part, effort)
        else:
            found = (rows for rows in game.part_options(part) if sums.value(kayles, rows) == wanted)
        yield from (game.replace(position, index, rows) for rows in found)


@cache
def _kayles() -> Table:
    """Computed from the definition as far as its period, which needs no kernel."""
    values: list[int] = []
    while (period := find_period(KAYLES, np.array(values, np.uint8))) is None:
        options = KAYLES.heap_options(len(values))
        seen = {reduce(xor, (values[part] for part in parts), 0) for parts in options}
        values.append(min(set(range(len(seen) + 1)) - seen))
    return Table(KAYLES, np.array(values, np.uint8), period)
