"""The answer for one position, from a formula, a table or a search."""

from collections.abc import Iterator
from contextlib import suppress

from nimcore.answers import rings, sums, whole_positions
from nimcore.answers.results import Answer
from nimcore.answers.sources import Source
from nimcore.base.sizes import Sizes, size
from nimcore.games import Game, HeapGame, Move, Position
from nimcore.games.custom import RulesAbsent
from nimcore.games.families.circular import Circular
from nimcore.theory.effort import Effort, OutOfReach, Watch, unwatched

DEFAULT_MOVES = 20
MOST_MOVES = 1_000_000
# A search for a value may take this many steps, under a second, unless told otherwise.
DEFAULT_STEPS = 200_000
# The search for winning moves gets this many, and more for each move that is asked for.
_LISTING_STEPS, _STEPS_PER_MOVE = 1_000_000, 1000


def answer(
    game: Game,
    given: Sizes,
    source: Source,
    moves: int = DEFAULT_MOVES,
    watch: Watch = unwatched,
    *,
    steps: int = DEFAULT_STEPS,
) -> Answer:
    """Answer for the position `given`, listing at most `moves` winning moves.

    `watch` is called about every millisecond of work, and may raise to stop it.
    """
    position, moves = game.position(given), min(size(moves, "number of moves"), MOST_MOVES)
    if game.dataset == "probability":
        from nimcore.answers.chances import chance_answer

        return chance_answer(game, position, source, Effort(steps, watch))
    listing = Effort(_LISTING_STEPS + moves * _STEPS_PER_MOVE, watch)
    grundy: int | None
    ready = None
    if (grundy := game.formula(position)) is not None:
        wins, winning = grundy > 0, game.formula_moves(position)
    elif isinstance(game, HeapGame):
        table = source(game, (max(position, default=0),))
        grundy = sums.value(table, position)
        wins, winning = grundy > 0, sums.winning_moves(game, table, position, grundy, listing)
        if wins:
            with suppress(OutOfReach, RulesAbsent):
                ready = sums.remembered_moves(game, table, position, grundy, moves + 1, listing)
    elif isinstance(game, Circular):
        grundy = rings.value(game, position)
        wins, winning = grundy > 0, rings.winning_moves(game, position, listing)
    else:
        wins, grundy, winning = whole_positions.solve(
            game, position, source, Effort(steps, watch), listing
        )
    if ready is not None:
        listed, is_cut = ready[:moves], len(ready) > moves
    else:
        listed, is_cut = _first(winning, moves, position, listing) if wins else ([], False)
    return Answer(
        game.spec,
        game.position_text(position),
        "win" if wins else "loss",
        grundy if game.dataset == "grundy" else None,
        listed,
        is_cut,
    )


def _first(
    winning: Iterator[Move], most: int, position: Position, effort: Effort
) -> tuple[list[Move], bool]:
    """Up to `most` moves with different results, and whether the list was cut."""
    listed: dict[Position, Move] = {}
    cost = 2 + len(position) // 8
    try:
        for move in winning:
            if move.position not in listed:
                if len(listed) == most:
                    return list(listed.values()), True
                listed[move.position] = move
            effort.spend(cost)
    except (OutOfReach, RulesAbsent):
        return list(listed.values()), True
    return list(listed.values()), effort.has_skipped
