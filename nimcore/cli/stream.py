"""Lookups through a pipe: a position on each line in, an answer on each line out."""

import codecs
import csv
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from time import monotonic
from types import SimpleNamespace
from typing import Any, TypeAlias

from nimcore.answers import Answer
from nimcore.answers.positions import MOST_MOVES
from nimcore.base.sizes import size
from nimcore.base.text import ungrouped
from nimcore.engine.supply import Supply, quick_answer
from nimcore.errors import BadInput, NimcoreError, StoreError, TooLarge
from nimcore.games import Game, Position
from nimcore.games import game as parse_game
from nimcore.games.value_kinds import CHANCE
from nimcore.render.lines import answer_json, plain_sum, sum_json
from nimcore.render.records import to_json
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table, TableFinder

MAX_LINE = 1 << 20
_READ = 1 << 16
_ECHOED = 200
# A line this short, with heaps this small, has a short answer, which is written in a quicker way.
_SHORT_LINE, _SMALL_HEAP = 40, 1 << 64
_MOVES_REMEMBERED = 1 << 19
_COMMA_IN_CELL = "A cell has a comma in it. Write numbers without, as in 1500."
_FLAGS = ("false", "true")
# While more lines wait, answers are written in bunches, of about what a pipe holds.
_HELD_REPLIES, _HELD_SECONDS = 32, 0.02

_Solve: TypeAlias = Callable[[str], Answer]


def answer_stream(game: str, moves: int, store: str | None, form: str) -> None:
    """Write exactly one line for each line read, so that a program may wait for it."""
    rules, moves = parse_game(game), min(size(moves, "number of moves"), MOST_MOVES)
    if sys.stdin is None:
        raise BadInput("There is no stdin to read positions from. Give a position instead of -.")
    replies: list[str] = []

    def flush() -> None:
        sys.stdout.write("".join(replies))
        sys.stdout.flush()
        replies.clear()

    supply = _PipeSupply(store, flush)
    source = supply.table_for

    def solve(position: str) -> Answer:
        return quick_answer(rules, position, supply, moves)

    lines = _CsvLines(rules, solve) if form == "csv" else _JsonLines(rules, solve, source, moves)
    # Programs that search ask about the same positions again and again.
    remembered = lru_cache(_MOVES_REMEMBERED // (moves + 20))(lines.answer)
    replies.append(lines.header)
    flush()
    number = 0
    for arrived in _arrivals(sys.stdin.buffer):
        flushed = monotonic()
        for line in arrived:
            number += 1
            try:
                reply = (remembered if len(line) < _SHORT_LINE else lines.answer)(line)
            except NimcoreError as error:
                if isinstance(error, StoreError):  # The next line opens the file afresh.
                    supply.forget()
                reply = lines.error(str(error), number, line)
            replies.append(reply)
            if len(replies) >= _HELD_REPLIES or monotonic() - flushed > _HELD_SECONDS:
                flush()
                flushed = monotonic()
        flush()


class _JsonLines:
    header = ""

    def __init__(self, game: Game, solve: _Solve, source: TableFinder, moves: int) -> None:
        self._game, self._solve, self._source, self._moves = game, solve, source, moves
        self._sum = plain_sum(game)

    def answer(self, line: str) -> str:
        game, given = self._game, _position(line)
        if self._sum and len(line) < _SHORT_LINE:
            heaps = game.position(given)
            if min(heaps) and (largest := max(heaps)) < _SMALL_HEAP:
                table = self._source(game, (largest,))
                return sum_json(self._sum, table, heaps, self._moves)[0] + "\n"
        return answer_json(self._solve(given)) + "\n"

    def error(self, message: str, number: int, line: str) -> str:
        return to_json({"error": message, "line": number, "input": line[:_ECHOED]}) + "\n"


class _CsvLines:
    def __init__(self, game: Game, solve: _Solve) -> None:
        self._game, self._solve = game, solve
        chance = ["probability", "pile", "mover", "other"] if game.value_kind is CHANCE else []
        self._columns = ["game", "position", "outcome", "grundy", "moves", "more_moves", *chance]
        self._columns.append("error")
        # `writerow` returns what its file's `write` does.
        self._row = csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow
        self.header: str = self._row(self._columns)

    def answer(self, line: str) -> str:
        found = self._solve(_position(line))
        moves = " ".join([move.to for move in found.moves])
        record: dict[str, Any] = dict(vars(found), moves=moves, more_moves=_FLAGS[found.more_moves])
        for role, shares in record.get("strategies", {}).items():
            record[role] = " ".join(f"{number}={share}" for number, share in shares.items())
        return self._cells(record)

    def error(self, message: str, number: int, line: str) -> str:
        # The line gets no cell of its own: a spreadsheet would run one that starts with =.
        message = message.encode("ascii", "backslashreplace").decode()
        return self._cells({"game": self._game.spec, "error": f"Line {number}: {message}"})

    def _cells(self, record: dict[str, Any]) -> str:
        return str(self._row(map(record.get, self._columns)))


class _PipeSupply(Supply):
    """Goes back to the store only for what its last table or quotient lacks.

    That may take seconds, so it first calls `flush` for the answers that are waiting.
    """

    def __init__(self, store: str | None, flush: Callable[[], None]) -> None:
        super().__init__(store)
        self._flush = flush
        self._tables: dict[tuple[str, int], Table] = {}  # A key is a spec and a count of axes.
        self._quotient: Quotient | None = None

    def table_for(self, game: Game, bounds: tuple[int, ...]) -> Table:
        table = self._tables.get((game.spec, len(bounds)))
        if table is None or not table.covers(bounds):
            self._flush()
            table = self._tables[game.spec, len(bounds)] = super().table_for(game, bounds)
        return table

    def quotient_for(self, game: Game, position: Position) -> Quotient | None:
        if self._quotient is None or not self._quotient.covers(max(position, default=0)):
            self._flush()
            self._quotient = super().quotient_for(game, position)
        return self._quotient

    def forget(self) -> None:
        self._tables.clear()


def _arrivals(stdin: Any) -> Iterator[list[str]]:
    """The whole lines that each read brings, whatever their ends, in UTF-8 or UTF-16."""
    data = stdin.read1(_READ)
    if data in (b"\xff", b"\xfe"):
        data += stdin.read1(_READ)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf-16" if is_wide else "utf-8-sig")("replace")
    unended, after_return = "", False
    while data:
        if text := decoder.decode(data):
            fresh = text.removeprefix("\n") if after_return else text
            after_return = text.endswith("\r")
            fresh = fresh.replace("\r\n", "\n").replace("\r", "\n")
            *lines, unended = (unended + fresh).split("\n")
            unended = unended[: MAX_LINE + 1]
            yield lines
        data = stdin.read1(_READ)
    if unended := unended + decoder.decode(b"", final=True):
        yield [unended]


def _position(line: str) -> str:
    """A line as typed, or as a spreadsheet saves a row: quoted, padded, or with semicolons."""
    if len(line) > MAX_LINE:
        raise TooLarge(f"The line has more than {MAX_LINE:,} characters. Give a smaller position.")
    if '"' in line or ";" in line:
        line, parting = line.strip(), ";" if ";" in line else ","
        with suppress(csv.Error):  # Stray quotes stay, and the position's error shows them.
            (cells,) = csv.reader([line], delimiter=parting, strict=True, skipinitialspace=True)
            if any(cells[1:]) and any("," in cell for cell in cells):
                raise BadInput(_COMMA_IN_CELL)
            line = ",".join(cells)
    elif "\t" in line and "," in line and any(ungrouped(cell, ",") for cell in line.split("\t")):
        raise BadInput(_COMMA_IN_CELL)
    return line.rstrip(", \t")
