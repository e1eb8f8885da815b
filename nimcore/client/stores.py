"""A server, asked as a local store is."""

from typing import Any, Self

from nimcore.answers import DEFAULT_MOVES, Answer
from nimcore.answers.results import ChanceAnswer
from nimcore.base.sizes import Size, Sizes, positive, seconds, size
from nimcore.client.connections import Connections
from nimcore.client.tables import RemoteTable, period_in
from nimcore.errors import TooLarge
from nimcore.games import Game, Move, Position
from nimcore.games import game as parse_game
from nimcore.theory.effort import OutOfReach
from nimcore.theory.periods import Period


# A user's rules may call this, so any change to it, even to its docstring, renames their tables.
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
        try:
            return _answer(game, self._connections.json("lookup", query))
        except TooLarge as limit:  # which is also NotKnown, as for a local search
            raise OutOfReach(*limit.args) from None

    def period(self, game: str | Game, upto: Size | None = None) -> Period | None:
        """The stored proof, or None. The server computes nothing, whatever `upto` is."""
        return period_in(self._connections.json("period", {"game": parse_game(game).spec}))

    def load(self, game: str | Game, piles: int | None = None) -> RemoteTable:
        query: dict[str, Any] = {"game": parse_game(game).spec}
        if piles is not None:
            query["piles"] = positive(piles, "number of piles")
        return RemoteTable(self._connections, self._connections.json("table", query))

    def tables(self) -> list[RemoteTable]:
        records = self._connections.json("tables", {})["tables"]
        return [RemoteTable(self._connections, record) for record in records]


def _answer(game: Game, record: dict[str, Any]) -> Answer:
    def read(text: str) -> Position:
        if text == "0" and game.drops_empty:
            return ()
        # A sum of heaps needs no checks, which would take as long as the request.
        return tuple(map(int, text.split(","))) if is_heaps else game.position(text)

    is_heaps = game.is_sum and game.by_heap
    moves = [Move(move["to"], move["text"], read(move["to"])) for move in record["moves"]]
    grundy = None if record["grundy"] is None else int(record["grundy"])
    common = game.spec, record["position"], record["outcome"], grundy, moves, record["more_moves"]
    if "probability" not in record:
        return Answer(*common)
    strategies = {
        role: {int(number): share for number, share in shares.items()}
        for role, shares in record["strategies"].items()
    }
    return ChanceAnswer(*common, record["probability"], record["pile"], strategies)
