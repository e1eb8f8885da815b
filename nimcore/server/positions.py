"""The routes about positions: the answer for one or for many, and the legal moves."""

from collections.abc import Iterator
from itertools import islice

from starlette.responses import Response

from nimcore.answers import DEFAULT_MOVES, answer
from nimcore.answers.many import answer_many, naming_rows, position_array
from nimcore.answers.many.blocks import row_name
from nimcore.base.displays import unchecked_mark
from nimcore.base.sizes import size
from nimcore.errors import BadInput
from nimcore.games import Move
from nimcore.games.value_kinds import CHANCE
from nimcore.render.lines import answer_json, plain_sum, sum_json
from nimcore.render.ranges import arrays_json
from nimcore.server import limits
from nimcore.server.lanes import Budget
from nimcore.server.queries import Query, read_game
from nimcore.server.routes import CHANGING, GAME, SETTLED, json_reply, parameter, reply, route
from nimcore.server.schemas import (
    COUNT,
    FLAG,
    NULL,
    SHARE,
    TEXT,
    WHOLE,
    content,
    either,
    fields,
    list_of,
    mapping,
    named,
)
from nimcore.server.values import read_batch

_MOVE = named(
    "Move",
    fields(
        {"to": TEXT, "text": TEXT},
        {
            "part": COUNT | {"description": "In a game of heaps, the heap changed, from 0."},
            "leaves": list_of(either(WHOLE, TEXT), "What remains of it. With kinds: as in b3."),
        },
    ),
)
_LISTED = {"game": TEXT, "position": TEXT, "moves": list_of(_MOVE), "more_moves": FLAG}
_ANSWER = fields(
    _LISTED | {"outcome": {"enum": ["win", "loss", None]}, "grundy": either(WHOLE, NULL)},
    {
        "checked": FLAG | {"description": "Given, as false, if a file was taken on trust."},
        "probability": SHARE,
        "pile": either(COUNT, NULL) | {"description": "In coin, the pile to name, from 1."},
        "strategies": mapping(mapping(SHARE))
        | {"description": "In coin, how often each role should pick each number."},
    },
)
_MOST_MOVES = COUNT | {"maximum": limits.MOVES, "default": DEFAULT_MOVES}
_ASKED = (
    GAME,
    parameter("position", "Its parts, joined by commas.", "5,8,11"),
    parameter("moves", "The most to list.", schema=_MOST_MOVES),
)
_TO = parameter("to", "List only the move to this position, if there is one.")
_POSITION = list_of(either(COUNT, TEXT)) | {"maxItems": limits.POSITION_PARTS}
_KINDS = list_of(list_of({"type": "integer"}), "Of each heap: 0 for a, 1 for b, -1 for no heap.")
_REQUEST = fields(
    {"game": TEXT, "positions": list_of(_POSITION, "All of one length, with 0 for no heap.")},
    {
        "kinds": _KINDS,
        "moves": FLAG | {"default": True, "description": "False leaves `to` null."},
        "first_row": COUNT | {"default": 0, "description": "What an error calls the first row."},
    },
)
_REQUEST["examples"] = [{"game": "kayles", "positions": [[5, 8, 11], [3, 4, 0]]}]
_MANY_ANSWERS = fields(
    {
        "game": TEXT,
        "wins": list_of(FLAG),
        "grundy": either(list_of(WHOLE), NULL),
        "to": either(list_of(list_of(WHOLE), "Each position after a winning move, if any."), NULL),
    },
    {"to_kinds": _KINDS, "checked": FLAG},
)


@route("/v1/lookup", "Outcome, value and winning moves.", named("Answer", _ANSWER), *_ASKED)
def lookup(query: Query) -> Response:
    most = query.count("moves", DEFAULT_MOVES, limits.MOVES)
    game, budget = query.game(), query.budget
    position = query.position(game)
    if (rules := plain_sum(game)) and min(position):
        table = query.table_for(game, (max(position),))
        line, is_cut_short = sum_json(rules, table, position, most, budget.watch)
        return reply(
            line, "application/json", CHANGING if is_cut_short or not table.checked else SETTLED
        )
    # A game of chance may have to import the solver of matrix games, which is slow.
    if game.value_kind is CHANCE:
        budget.leave_loop()
    found = answer(game, position, query, most, budget.watch)
    # An answer found by search is not final. A table that is computed later may add its Grundy
    # value, find more moves, or list them in another order.
    is_final = game.is_sum or (game.value_kind is not CHANCE and game.formula(position) is not None)
    is_cut_short = found.more_moves and len(found.moves) < most
    cache = SETTLED if is_final and found.checked and not is_cut_short else CHANGING
    return reply(answer_json(found), "application/json", cache)


@route(
    "/v1/lookup",
    "Outcomes, values and a winning move each, for many positions.",
    named("ManyAnswers", _MANY_ANSWERS),
    name="lookup_many",
    body=content("Positions of one game.", named("ManyPositions", _REQUEST)),
)
def lookup_many(query: Query) -> Response:
    query.budget.leave_loop()  # Even a few positions may first need the game's moves listed.
    given = read_batch(query, _REQUEST, limits.VALUES)
    game, positions = read_game(given["game"]), given.get("positions")
    moves, first = given.get("moves", True), size(given.get("first_row", 0), "first_row")
    if not isinstance(positions, list) or not isinstance(moves, bool):
        raise BadInput("positions must be a list of lists, and moves true or false.")
    with naming_rows(lambda row: row_name(first + row)):
        rows = position_array(positions)
        limits.check(rows.size, limits.VALUES, "values in a batch", "Ask for them in pieces.")
        limits.check(rows.shape[1], limits.POSITION_PARTS, "parts", "Use the `nimcore` command.")
        found = answer_many(game, rows, query, moves, query.budget.watch, kinds=given.get("kinds"))
    arrays = {name: array for name, array in found.arrays().items() if name != "pile"}
    facts = {"game": game.spec} | {name: None for name in ("grundy", "to") if name not in arrays}
    text = arrays_json(facts | unchecked_mark(found.checked), arrays)
    return reply(text, "application/json", "no-store")


@route("/v1/moves", "Legal moves.", named("Moves", fields(_LISTED)), *_ASKED, _TO, name="moves")
def legal_moves(query: Query) -> Response:
    most = query.count("moves", DEFAULT_MOVES, limits.MOVES)
    game = query.game()
    position = query.position(game)
    if not game.playable:
        raise BadInput(f"A turn of {game} is more than a move, so it has no list of moves.")
    # The spec of a very large set has only its digest. Opening the table loads its members.
    if game.argument is None:
        query.catalog.library(query.budget).known(game)
    if "to" in query:
        found = game.move_between(position, query.position(game, "to"), query.budget.watch)
        listed = [found] if found else []
    else:
        moves = _watched(game.moves(position), query.budget)
        listed = list(islice(game.distinct(moves), most + 1))
    record = {
        "game": game.spec,
        "position": game.position_text(position),
        "moves": [move.record() for move in listed[:most]],
        "more_moves": len(listed) > most,
    }
    return json_reply(record, SETTLED)


def _watched(moves: Iterator[Move], budget: Budget) -> Iterator[Move]:
    for move in moves:
        budget.watch()
        yield move
