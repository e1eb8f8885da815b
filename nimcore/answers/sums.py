"""Sums of heaps: the value is an XOR, and a winning move brings it to 0."""

from collections.abc import Iterator
from itertools import islice
from weakref import WeakKeyDictionary

from nimcore.answers.splits import parts_worth
from nimcore.games import HeapGame, Move, Position
from nimcore.games.custom import HeapRules
from nimcore.theory.effort import Effort
from nimcore.values.tables import Table

# The first few moves to each value are remembered for small heaps, which come up again and again.
_SMALL_HEAP, _FEW_HEAPS = 2048, 64
_MOVES_REMEMBERED = 24
_ENTRIES_REMEMBERED = 1 << 14
_remembered: WeakKeyDictionary[Table, dict[tuple[int, int], list[Move]]] = WeakKeyDictionary()
# Twice as quick as calling a named tuple's class.
_new = tuple.__new__


def value(table: Table, position: Position) -> int:
    total = 0
    for heap in position:
        total ^= table.value(heap)
    return total


def winning_moves(
    game: HeapGame, table: Table, position: Position, total: int, effort: Effort
) -> Iterator[Move]:
    """The moves to 0 from `position`, whose value is `total`."""
    for index, heap in enumerate(position):
        effort.spend()
        for parts in options_worth(table.value(heap) ^ total, game, table, heap, effort):
            yield game.replace(position, index, parts)


def remembered_moves(
    game: HeapGame, table: Table, position: Position, total: int, count: int, effort: Effort
) -> list[Move] | None:
    """The first `count` different `winning_moves`, quickly; None unless all is small."""
    heaps = tuple(filter(None, position))
    if count > _MOVES_REMEMBERED or len(heaps) > _FEW_HEAPS or max(heaps) > _SMALL_HEAP:
        return None
    known = _remembered.get(table) or _remembered.setdefault(table, {})
    texts = list(map(str, heaps))
    moves: list[Move] = []
    for index, heap in enumerate(heaps):
        wanted = table.value(heap) ^ total
        if (own := known.get((heap, wanted))) is None:
            if len(known) >= _ENTRIES_REMEMBERED:
                known.clear()
            options = options_worth(wanted, game, table, heap, effort)
            found = game.distinct(game.replace((heap,), 0, parts) for parts in options)
            own = known[heap, wanted] = list(islice(found, _MOVES_REMEMBERED))
        if len(heaps) == 1:
            return own[:count]
        if not own:
            continue
        before, after = heaps[:index], heaps[index + 1 :]
        head, tail = ",".join([*texts[:index], ""]), ",".join(["", *texts[index + 1 :]])
        for to, text, parts in own:
            if parts:
                moves.append(_new(Move, (f"{head}{to}{tail}", text, before + parts + after)))
            elif before[-1:] != (heap,):  # removing either of two equal neighbours is one move
                moves.append(game.move(before + after, text))
            if len(moves) == count:
                return moves
    return moves


def options_worth(
    wanted: int, game: HeapGame, table: Table, heap: int, effort: Effort
) -> Iterator[Position]:
    """What the moves from one heap can leave of it with the value `wanted`."""
    if isinstance(game, HeapRules):
        for parts in game.heap_options(heap):
            effort.spend(2)
            if value(table, parts) == wanted:
                yield parts
        return
    for cut in game.cuts(heap):
        effort.spend(2)
        yield from parts_worth(wanted, table, heap, cut, effort)
