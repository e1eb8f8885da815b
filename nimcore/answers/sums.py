"""Sums of heaps whose values add: Grundy values by XOR, or misère classes by their quotient.

A winning move leaves of one heap what loses beside the value of all the others.
"""

from collections.abc import Iterator
from itertools import chain, islice

from nimcore.answers.splits import distinct, losing_parts, remember
from nimcore.games import HeapGame, Move, Position
from nimcore.games.custom import RulesAbsent
from nimcore.games.heaps import in_words
from nimcore.theory.effort import Effort, OutOfReach
from nimcore.values.tables import Table

# The first few moves to each value are remembered for small heaps, which come up again and again.
_SMALL_HEAP, _FEW_MOVES = 2048, 32
# Twice as quick as calling a named tuple's class.
_new = tuple.__new__


class HeapMoves:
    """What some moves leave of one heap. Their words are made when they are first read."""

    __slots__ = ("_heap", "_words", "options")

    def __init__(self, heap: int, options: list[Position]) -> None:
        self._heap, self.options = heap, options
        self._words: list[tuple[str, str]] = []

    def words(self, count: int) -> list[tuple[str, str]]:
        """As `in_words` gives them, for the first `count` options."""
        if len(self._words) < count:
            self._words = in_words(self._heap, self.options[:count])
        return self._words[:count]


def value(table: Table, position: Position) -> int:
    return table.kind.combine(map(table.value, position))


def losing_options(
    beside: int, game: HeapGame, table: Table, heap: int, effort: Effort
) -> Iterator[Position]:
    """What the moves from one heap can leave of it that loses beside the value `beside`."""
    if game.has_cuts:
        cuts = game.cuts(heap)
        return chain.from_iterable(losing_parts(beside, table, heap, cut, effort) for cut in cuts)
    options = effort.spending(game.heap_options(heap), 2)
    loses = table.kind.loses_beside
    return distinct(parts for parts in options if loses(value(table, parts), beside))


def winning_options(
    game: HeapGame, table: Table, heaps: Position, total: int, most: int, effort: Effort
) -> Iterator[tuple[int, HeapMoves, int]]:
    """The first `most` winning moves from non-empty `heaps` that are worth `total`: a heap's
    index, its moves, and how many count. `effort.has_skipped` tells if there may be more."""
    room, memo = most, table.memo
    for index, others in enumerate(table.kind.rests(map(table.value, heaps), total)):
        heap = heaps[index]
        key = heap, others, most
        is_kept = heap <= _SMALL_HEAP and most <= _FEW_MOVES
        if not is_kept or (moves := memo.get(key)) is None:
            moves = _first_moves(others, game, table, heap, (most if is_kept else room) + 2, effort)
            if is_kept and not effort.has_skipped:
                remember(table, key, moves)
        if index and heap == heaps[index - 1] and () in moves.options:
            # Removing either of two equal neighbours is one move.
            moves = HeapMoves(heap, list(filter(None, moves.options)))
        if count := min(len(moves.options), room):
            yield index, moves, count
        room -= len(moves.options)
        if room < 0 or effort.is_spent:
            effort.has_skipped = True
            return


def _first_moves(
    beside: int, game: HeapGame, table: Table, heap: int, count: int, effort: Effort
) -> HeapMoves:
    found: list[Position] = []
    try:
        found.extend(islice(losing_options(beside, game, table, heap, effort), count))
    except (OutOfReach, RulesAbsent):  # what came before is in the list
        effort.has_skipped = True
    return HeapMoves(heap, found)


def winning_moves(
    game: HeapGame, table: Table, position: Position, total: int, most: int, effort: Effort
) -> list[Move]:
    """The `winning_options`, each as a move of the whole position."""
    heaps, listed = tuple(filter(None, position)), []
    texts = list(map(str, heaps))
    for index, moves, count in winning_options(game, table, heaps, total, most, effort):
        before, after = heaps[:index], heaps[index + 1 :]
        head, tail = ",".join([*texts[:index], ""]), ",".join(["", *texts[index + 1 :]])
        for parts, (to, text) in zip(moves.options, moves.words(count), strict=False):
            if parts:
                listed.append(_new(Move, (f"{head}{to}{tail}", text, before + parts + after)))
            else:
                listed.append(game.move(before + after, text))
    return listed
