"""Why a position wins or loses."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from nimcore.answers import DEFAULT_MOVES, Answer
from nimcore.base.sizes import Sizes
from nimcore.engine.lookups import quick_answer
from nimcore.engine.supply import Supply
from nimcore.errors import NotKnown
from nimcore.games import Game, Move, Position
from nimcore.games import game as parse_game
from nimcore.games.base import Summand
from nimcore.storage.folder import Location

MAX_OPTIONS = 40


@dataclass(frozen=True)
class Explanation:
    """An answer, and the reason for it.

    `method` is "columns" or "misere-columns" where the binary columns of the `parts` decide:
    one is balanced if it adds up to a multiple of `modulus`. `after` holds the parts after the
    first winning move. Otherwise `options` holds the first moves, with the answer after each.
    """

    answer: Answer
    method: Literal["columns", "misere-columns", "options"]
    parts: tuple[Summand, ...] = ()
    after: tuple[Summand, ...] | None = None
    modulus: int = 2
    options: tuple[tuple[Move, Answer], ...] = ()
    more_options: bool = False
    blocks: int = 0

    def record(self) -> dict[str, Any]:
        reason: dict[str, Any] = {"method": self.method}
        if self.method == "options":
            reason["options"] = [
                {"to": move.to, "text": move.text, "outcome": then.outcome, "grundy": then.grundy}
                for move, then in self.options
            ]
            reason["more_options"] = self.more_options
        else:
            reason["parts"] = [part._asdict() for part in self.parts]
            reason["unbalanced"] = [1 << bit for bit in unbalanced(self.parts, self.modulus)]
            reason["after"] = None if self.after is None else [p._asdict() for p in self.after]
        return self.answer.record() | {"explanation": reason}


def column_totals(parts: tuple[Summand, ...]) -> list[int]:
    """How many parts have each bit, from the lowest."""
    bits = max((part.value for part in parts), default=0).bit_length()
    return [sum(part.value >> bit & 1 for part in parts) for bit in range(bits)]


def unbalanced(parts: tuple[Summand, ...], modulus: int) -> list[int]:
    """The bits whose columns are not balanced, highest first."""
    return [bit for bit, total in enumerate(column_totals(parts)) if total % modulus][::-1]


def explain(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Explanation:
    """What `lookup` gives, with the reason."""
    game, supply = parse_game(game), Supply(store)
    position = game.position(position)
    answer = quick_answer(game, position, supply, moves)
    if not game.column_modulus:
        return _by_options(game, position, answer, supply)

    def summands(parts: Position) -> tuple[Summand, ...]:
        return tuple(game.summands(parts, lambda rules, heap: supply.quick(rules, (heap,))[heap]))

    winning = answer.moves or quick_answer(game, position, supply, 1).moves
    return Explanation(
        answer,
        "misere-columns" if game.is_misere else "columns",
        summands(position),
        summands(winning[0].position) if winning else None,
        game.column_modulus,
        tuple((move, quick_answer(game, move.position, supply, 0)) for move in winning[:1]),
    )


def _by_options(game: Game, position: Position, answer: Answer, supply: Supply) -> Explanation:
    moves = list(islice(game.distinct(game.moves(position)), MAX_OPTIONS + 1))
    options = []
    for move in moves[:MAX_OPTIONS]:
        try:
            options.append((move, quick_answer(game, move.position, supply, 0)))
        except NotKnown:
            break
    return Explanation(
        answer,
        "options",
        options=tuple(options),
        more_options=len(options) < len(moves),
        blocks=game.blocks,
    )
