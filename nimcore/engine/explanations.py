"""Why a position wins or loses."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

from nimcore.answers import DEFAULT_MOVES, Answer, rings
from nimcore.base.sizes import Sizes
from nimcore.engine.lookups import quick_answer, quick_source
from nimcore.errors import NotKnown
from nimcore.games import Game, HeapGame, Move, Position
from nimcore.games import game as parse_game
from nimcore.games.families.circular import Circular
from nimcore.games.families.moore import Moore
from nimcore.games.families.nim import Nim
from nimcore.games.misere import normal_play
from nimcore.storage.folder import Folder, Location

MAX_OPTIONS = 40


class Part(NamedTuple):
    """A heap or pile, and the number that it puts into the binary columns."""

    name: str
    value: int


@dataclass(frozen=True)
class Explanation:
    """An answer, and the reason for it.

    `method` is "columns" or "misere-columns" where the binary columns of the `parts` decide:
    one is balanced if it adds up to a multiple of `modulus`. `after` holds the parts after the
    first winning move. Otherwise `options` holds the first moves, with the answer after each.
    """

    answer: Answer
    method: Literal["columns", "misere-columns", "options"]
    parts: tuple[Part, ...] = ()
    after: tuple[Part, ...] | None = None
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


def column_totals(parts: tuple[Part, ...]) -> list[int]:
    """How many parts have each bit, from the lowest."""
    bits = max((part.value for part in parts), default=0).bit_length()
    return [sum(part.value >> bit & 1 for part in parts) for bit in range(bits)]


def unbalanced(parts: tuple[Part, ...], modulus: int) -> list[int]:
    """The bits whose columns are not balanced, highest first."""
    return [bit for bit, total in enumerate(column_totals(parts)) if total % modulus][::-1]


def explain(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Explanation:
    """What `lookup` gives, with the reason."""
    game, folder = parse_game(game), Folder(store)
    position, rules = game.position(position), normal_play(game)
    answer = quick_answer(game, position, folder, moves)
    if not isinstance(rules, Nim) and not isinstance(game, HeapGame | Circular | Moore):
        return _by_options(game, position, answer, folder)
    winning = answer.moves or quick_answer(game, position, folder, 1).moves
    return Explanation(
        answer,
        "misere-columns" if game.is_misere else "columns",
        _parts(rules, position, folder),
        _parts(rules, winning[0].position, folder) if winning else None,
        rules.most + 1 if isinstance(rules, Moore) else 2,
        tuple((move, quick_answer(game, move.position, folder, 0)) for move in winning[:1]),
    )


def _parts(rules: Game, position: Position, folder: Folder) -> tuple[Part, ...]:
    match rules:
        case HeapGame():
            table = quick_source(folder)(rules, (max(position, default=0),))
            return tuple(Part(f"heap {heap}", table.value(heap)) for heap in position)
        case Circular():
            names = (f"row {-part}" if part < 0 else f"ring {part}" for part in position)
            return tuple(map(Part, names, (rings.part_value(rules, part) for part in position)))
        case Nim():
            return tuple(Part(f"{rules.noun} {pile}", rules.pile_value(pile)) for pile in position)
    return tuple(Part(f"pile {pile}", pile) for pile in position)


def _by_options(game: Game, position: Position, answer: Answer, folder: Folder) -> Explanation:
    moves = list(islice(game.distinct(game.moves(position)), MAX_OPTIONS + 1))
    options = []
    for move in moves[:MAX_OPTIONS]:
        try:
            options.append((move, quick_answer(game, move.position, folder, 0)))
        except NotKnown:
            break
    return Explanation(
        answer,
        "options",
        options=tuple(options),
        more_options=len(options) < len(moves),
        blocks=game.blocks,
    )
