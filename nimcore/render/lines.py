"""Answers as JSON, for callers that write thousands a second. The text is that of `to_json`."""

from functools import lru_cache
from json.encoder import encode_basestring_ascii as string

from nimcore.answers import Answer, sums
from nimcore.answers.splits import first_smaller_parts
from nimcore.games import HeapGame, Position
from nimcore.games.families.grundy import Grundy
from nimcore.games.families.octal import Octal
from nimcore.render.records import to_json
from nimcore.theory.effort import Effort, unwatched
from nimcore.values.tables import Table

# Larger heaps seldom come twice.
_SMALL_HEAP = 2048
_MOVES_REMEMBERED = 1 << 19
# Stand for the heaps on either side of the one that changes. JSON never holds them bare.
_BEFORE, _AFTER = "\0", "\1"


def answer_json(found: Answer) -> str:
    if type(found) is not Answer or found.grundy is None or found.grundy >> 53:
        return to_json(found.record())
    moves = [f'{{"to": {string(to)}, "text": {string(text)}}}' for to, text, _ in found.moves]
    return _line(found.game, found.position, found.grundy, moves, found.more_moves)


class QuickSums:
    """Writes the answers for sums of heaps, with no object made for a move."""

    def __init__(self, game: HeapGame, moves: int) -> None:
        self._game, self._most = game, moves
        self._is_octal = isinstance(game, Octal | Grundy)
        self._parts_of = lru_cache(_MOVES_REMEMBERED // (moves + 1))(first_smaller_parts)
        self._moves_to = lru_cache(_MOVES_REMEMBERED // (moves + 1))(self._write_moves)

    def suits(self, heaps: Position) -> bool:
        is_cheap = self._is_octal or max(heaps) <= _SMALL_HEAP
        return min(heaps) > 0 and is_cheap and self._game.formula(heaps) is None

    def json(self, table: Table, heaps: Position) -> str | None:
        """None where the answer needs the general way, as where a move takes a whole heap."""
        if type(table) is not Table:  # a hunt's is too slow to scan
            return None
        values, total = list(map(table.value, heaps)), 0
        for value in values:
            total ^= value
        position, room, start = ",".join(map(str, heaps)), self._most, 0
        listed: list[str] = []
        for heap, value in zip(heaps, values, strict=True) if total else ():
            write = self._moves_to if heap <= _SMALL_HEAP else self._write_large
            if (moves := write(table, heap, value ^ total)) is None:
                return None
            end = start + len(str(heap))
            if moves and room:
                joined = ", ".join(moves[:room]).replace(_BEFORE, position[:start])
                listed.append(joined.replace(_AFTER, position[end:]))
            room, start = room - len(moves), end + 1
            if room < 0:
                break
        return _line(self._game.spec, position, total, listed, room < 0)

    def _write_moves(self, table: Table, heap: int, wanted: int) -> list[str] | None:
        written: dict[Position, str] = {}
        for parts in sums.options_worth(
            wanted, self._game, table, heap, Effort(1 << 62, unwatched)
        ):
            if not parts:
                return None
            written.setdefault(parts, self._write(heap, parts))
            if len(written) > self._most:
                break
        return list(written.values())

    def _write_large(self, table: Table, heap: int, wanted: int) -> list[str] | None:
        written: list[str] = []
        for takes, parts, unequal in self._game.cuts(heap):
            rest, room = heap - takes.start, self._most + 1 - len(written)
            if not rest:
                return None
            if parts == 1 and room > 0 and table.value(rest) == wanted:
                written.append(self._write(heap, (rest,)))
            elif parts == 2 and room > 0 and (found := self._splits(table, rest, wanted, unequal)):
                # The texts of one cut differ only in the two numbers at their end.
                opening = self._game.replace((heap,), 0, (1, rest - 1)).text.rsplit(" ", 3)[0]
                written += [
                    f'{{"to": "{_BEFORE}{small},{large}{_AFTER}", '
                    f'"text": "{opening} {small} + {large}"}}'
                    for part in found[:room]
                    for small, large in ((str(part), str(rest - part)),)
                ]
        return written

    def _splits(self, table: Table, rest: int, wanted: int, unequal: bool) -> list[int]:
        if (period := table.period) is None:
            return first_smaller_parts(wanted, table, rest, unequal, self._most + 1)
        # From here on, the parts that are listed depend only on the place in the period.
        large = 2 * (period.preperiod + (self._most + 2) * period.period)
        rest = min(rest, large + (rest - large) % period.period)
        return self._parts_of(wanted, table, rest, unequal, self._most + 1)

    def _write(self, heap: int, parts: Position) -> str:
        to, text, _ = self._game.replace((heap,), 0, parts)
        return f'{{"to": "{_BEFORE}{to}{_AFTER}", "text": {string(text)}}}'


def _line(spec: str, position: str, grundy: int, moves: list[str], is_cut: bool) -> str:
    return (
        f'{{"game": {string(spec)}, "position": {string(position)}, '
        f'"outcome": "{"win" if grundy else "loss"}", "grundy": {grundy}, '
        f'"moves": [{", ".join(moves)}], "more_moves": {"true" if is_cut else "false"}}}'
    )
