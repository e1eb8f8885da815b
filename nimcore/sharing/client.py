"""A store on another machine, read through `nimcore serve` as a local one is."""

import io
import json
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from nimcore.answers import DEFAULT_MOVES, Answer
from nimcore.answers.many import ManyAnswers, naming_rows, position_array
from nimcore.answers.many.blocks import AnswerBlock, in_blocks, largest_heap, with_kinds
from nimcore.answers.many.kinds import kinds_array
from nimcore.answers.results import ChanceAnswer
from nimcore.base.arrays import Values
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, Sizes, positive, seconds, size
from nimcore.errors import StoreError, TooLarge
from nimcore.games import Game, Move, Position, parse_spec
from nimcore.games import game as parse_game
from nimcore.render.ranges import arrays_json
from nimcore.sharing.connections import Connections
from nimcore.theory.effort import OutOfReach
from nimcore.theory.periods import Period, marked
from nimcore.values.sources import Source
from nimcore.values.tables import Table

# One request asks for this many values, well inside the server's limits.
_VALUES = 1 << 18
# One request has positions of this many heaps in all, so that even a slow game is answered in time.
_HEAPS_ANSWERED = 1 << 15


def connect(url: str, timeout: float | str = 60) -> "Client":
    """A client of the server at `url`, with a local store's `lookup`, `period` and `load`."""
    return Client(url, timeout)


class Client:
    """Keeps connections open between calls. Threads may share one."""

    def __init__(self, url: str, timeout: float | str = 60) -> None:
        self._connections = Connections(url, seconds(timeout))
        self.url = self._connections.url

    def __repr__(self) -> str:
        return f"nimcore.connect({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connections.close()

    def lookup(self, game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES) -> Answer:
        game = parse_game(game)
        query = {
            "game": game.spec,
            "position": game.position_text(game.position(position)),
            "moves": size(moves, "number of moves"),
        }
        return _answer(game, self._answers(query))

    def lookup_many(
        self,
        game: str | Game,
        positions: Any,
        threads: int | None = None,
        *,
        moves: bool = True,
        kinds: Any = None,
    ) -> ManyAnswers:
        """The rows go to the server in pieces. A second thread reads one reply during the next."""
        game = parse_game(game)
        with naming_rows():
            largest_heap(rows := position_array(positions))
            kinds = kinds_array(game, kinds, rows.shape)
        step, trust = max(_HEAPS_ANSWERED // rows.shape[1], 1), set[bool]()

        def ask(first: int) -> AnswerBlock:
            arrays = {"positions": rows} | ({} if kinds is None else {"kinds": kinds})
            asked = {"game": game.spec, "moves": bool(moves), "first_row": first}
            body = arrays_json(asked, {name: one[first:][:step] for name, one in arrays.items()})
            found = self._answers({}, body.encode())
            grundy, to = (
                None if found[name] is None else position_array(found[name])
                for name in ("grundy", "to")
            )
            grundy = None if grundy is None else grundy.ravel()
            if to is not None and kinds is not None:
                to = with_kinds(to, np.array(found["to_kinds"], np.int8).reshape(to.shape))
            trust.add(found.get("checked", True))
            return AnswerBlock(np.array(found["wins"], bool), grundy, to)

        found = in_blocks(ask, range(0, len(rows) or 1, step), rows, min(thread_count(threads), 2))
        return ManyAnswers.of(game, rows, found, all(trust), kinds is not None)

    def _answers(self, query: dict[str, Any], body: bytes = b"") -> Any:
        try:
            return self._connections.json("lookup", query, body)
        except TooLarge as limit:  # `OutOfReach` is also `NotKnown`, as for a local search.
            raise OutOfReach(*limit.args) from None

    def period(self, game: str | Game, upto: Size | None = None) -> Period | None:
        """The stored proof, or None. The server computes nothing, whatever `upto` is."""
        return period_in(self._connections.json("period", {"game": parse_game(game).spec}))

    def load(self, game: str | Game, piles: int | None = None) -> "RemoteTable":
        query: dict[str, Any] = {"game": parse_game(game).spec}
        if piles is not None:
            query["piles"] = positive(piles, "number of piles")
        return RemoteTable(self._connections, self._connections.json("table", query))

    def tables(self) -> "list[RemoteTable]":
        records = self._connections.json("tables", {})["tables"]
        return [RemoteTable(self._connections, record) for record in records]


def _answer(game: Game, record: dict[str, Any]) -> Answer:
    def read(text: str) -> Position:
        if text == "0" and game.drops_empty:
            return ()
        # A sum of heaps needs no checks, which would take as long as the request.
        return tuple(map(int, text.split(","))) if is_heaps else game.position(text)

    is_heaps = game.is_sum and game.heap_game() is not None
    moves = [
        Move(
            move["to"],
            move["text"],
            read(move["to"]),
            move.get("part"),
            tuple(int(heap) if str(heap).isdigit() else heap for heap in move.get("leaves", ())),
        )
        for move in record["moves"]
    ]
    checked = record.get("checked", True)
    grundy = None if record["grundy"] is None else int(record["grundy"])
    common = game.spec, record["position"], record["outcome"], grundy, moves, record["more_moves"]
    if "probability" not in record:
        return Answer(*common, checked=checked)
    strategies = {
        role: {int(number): share for number, share in shares.items()}
        for role, shares in record["strategies"].items()
    }
    return ChanceAnswer(*common, record["probability"], record["pile"], strategies, checked=checked)


class RemoteTable(Table):
    """Each index is a request, so ask for arrays, not heap by heap."""

    def __init__(self, connections: Connections, record: dict[str, Any]) -> None:
        game, source = parse_spec(record["game"]), _RemoteSource(connections, record)
        marks = {name: record[name] for name in ("sha256", "invalid")}
        marks["checked"] = record.get("checked", True)
        super().__init__(game, source, period_in(record), **marks)


class _RemoteSource(Source):
    def __init__(self, connections: Connections, record: dict[str, Any]) -> None:
        self._connections = connections
        self._spec, self._invalid = record["game"], record["invalid"]
        self.shape = tuple(int(last) + 1 for last in np.atleast_1d(record["upto"]))
        self.dtype = np.dtype(record["type"])

    def read(self, start: int, stop: int) -> Values:
        return self._fetch(
            ({"game": self._spec, "from": first, "upto": min(first + _VALUES, stop) - 1}, b"")
            for first in range(start, stop, _VALUES)
        )

    def take(self, cells: tuple[Values, ...]) -> Values:
        flat, step = np.reshape(cells, (len(cells), -1)), _VALUES // len(cells)
        pieces = (flat[:, at : at + step].tolist() for at in range(0, cells[0].size, step))
        bodies = (json.dumps({"game": self._spec, "piles": piles}).encode() for piles in pieces)
        return self._fetch(({}, body) for body in bodies).reshape(cells[0].shape)

    def _fetch(self, requests: Iterable[tuple[dict[str, Any], bytes]]) -> Values:
        pieces = [np.empty(0, self.dtype)]
        for query, body in requests:
            reply = self._connections.request("values", query | {"format": "npy"}, body)
            if reply.headers.get("nimcore-invalid", "None") != str(self._invalid):
                raise StoreError(f"The table of {self._spec} has changed its type. Load it again.")
            pieces.append(np.load(io.BytesIO(reply.data), allow_pickle=False))
        return np.concatenate(pieces)


def period_in(record: dict[str, Any]) -> Period | None:
    figures = (record[name] for name in ("preperiod", "period", "saltus"))
    period = Period(*map(int, figures)) if record["proved"] else None
    return marked(period, record.get("checked", True))
