"""Finding why a position wins or loses."""

from dataclasses import replace
from itertools import islice

from nimcore.answers import DEFAULT_MOVES, Answer
from nimcore.answers.explanations import Explanation
from nimcore.base.sizes import Sizes
from nimcore.engine.lookups import quick_answer
from nimcore.engine.quotients import is_worth_building
from nimcore.engine.supply import Supply
from nimcore.errors import NotKnown
from nimcore.games import Game, Position
from nimcore.games import game as parse_game
from nimcore.games.base import Summand
from nimcore.storage.folder import Location

MAX_OPTIONS = 40


def explain(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Explanation:
    """What `lookup` gives, with the reason."""
    game, supply = parse_game(game), Supply(store)
    position = game.position(position)
    answer = quick_answer(game, position, supply, moves)
    if not game.column_modulus:
        return _with_classes(_by_options(game, position, answer, supply), game, position, supply)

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


def _with_classes(
    plain: Explanation, game: Game, position: Position, supply: Supply
) -> Explanation:
    """A position that is small enough to search needs no quotient, whatever the store holds."""
    quotient = supply.quick_quotient(game, position) if is_worth_building(game, position) else None
    if quotient is None or not quotient.covers(max(position, default=0)):
        return plain

    def summands(heaps: Position) -> tuple[Summand, ...]:
        return tuple(game.summands(heaps, lambda _, heap: quotient.classes.value(heap)))

    winning = plain.answer.moves or quick_answer(game, position, supply, 1).moves
    after = summands(winning[0].position) if winning else None
    return replace(
        plain, method="quotient", quotient=quotient, parts=summands(position), after=after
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
