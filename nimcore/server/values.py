"""The routes that give many values: a range, or a batch of heaps."""

import io
import json
import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import Response

from nimcore.base.arrays import Values
from nimcore.base.sizes import MAX_DIGITS, size
from nimcore.errors import BadInput, NotKnown, TooLarge
from nimcore.games import Game, Position
from nimcore.render.ranges import Box, array_json, json_head, narrowed
from nimcore.server import limits
from nimcore.server.catalog import Catalog
from nimcore.server.lanes import Budget, Lanes
from nimcore.server.questions import Query, check_name, read_body, read_cell, read_format, read_game
from nimcore.server.replies import SETTLED, reply

# Heaps read between two looks at the clock. Requests no larger start on the event loop.
_PIECE = 1 << 12
_IN_PIECES = "Ask for them in pieces."
_BODY = 'Send JSON such as {"game": "0.77", "heaps": [7, "1000000000000000000"]}.'


async def value_range(request: Request, catalog: Catalog, lanes: Lanes) -> Response:
    query = Query(request, ("game", "from", "upto", "format"))
    game, form = query.game(), read_format(query.text("format", "json"))
    box = query.box(game)
    count = math.prod(axis.stop - axis.start for axis in box)
    limits.check(count, limits.VALUES, "values in a range", _IN_PIECES)
    digits = count * limits.digits(box[0].stop)
    limits.check(digits, limits.BATCH_DIGITS, "digits of heaps", _IN_PIECES)

    def work(budget: Budget) -> Response:
        values, invalid = _range(game, box, catalog, budget)
        return _values_reply(json_head(game, box), values, invalid, form, SETTLED)

    return await (lanes.run if count <= _PIECE else lanes.run_bulk)(work)


async def value_batch(request: Request, catalog: Catalog, lanes: Lanes) -> Response:
    query = Query(request, ("format",))
    body = await read_body(request)

    def work(budget: Budget) -> Response:
        given = _parse(body)
        game = read_game(given["game"])
        form = read_format(given.get("format", query.text("format", "json")))
        axes = _axes(given, budget)
        values, invalid = _batch(game, axes, catalog, budget)
        head = f'{{"game": {json.dumps(game.spec)}, "values": '
        return _values_reply(head, values, invalid, form, "no-store")

    return await (lanes.run if len(body) <= 4 * _PIECE else lanes.run_bulk)(work)


def _range(game: Game, box: Box, catalog: Catalog, budget: Budget) -> tuple[Values, Any]:
    try:
        table = catalog.source(budget)(game, tuple(axis[-1] for axis in box))
    except NotKnown as unknown:
        values, invalid = _by_formula(game, product(*box), budget, unknown)
        return values.reshape([len(axis) for axis in box]), invalid
    return table[tuple(slice(axis.start, axis.stop) for axis in box)], table.invalid


def _batch(game: Game, axes: list[Values], catalog: Catalog, budget: Budget) -> tuple[Values, Any]:
    bounds = read_cell(game, [int(axis.max(initial=0)) for axis in axes])
    if len(bounds) != len(axes):
        raise BadInput(f"A table of {game} has {len(bounds)} axes. Send piles, a list for each.")
    try:
        table = catalog.source(budget)(game, bounds)
    except NotKnown as unknown:
        cells = zip(*(axis.tolist() for axis in axes), strict=True)
        return _by_formula(game, cells, budget, unknown)
    return table[tuple(axes)], table.invalid


def _by_formula(
    game: Game, cells: Iterable[Position], budget: Budget, unknown: NotKnown
) -> tuple[Values, Any]:
    values: list[int] = []
    for cell in cells:
        budget.watch()
        position = game.at(cell)
        if (value := -1 if position is None else game.formula(position)) is None:
            raise unknown
        values.append(value)
    top = max(values, default=0)
    if -1 not in values:
        return np.array(values, np.min_scalar_type(top)), None
    invalid = max(top, 0) + 1
    return np.array([invalid if value < 0 else value for value in values], object), invalid


def _parse(body: bytearray) -> dict[str, Any]:
    # Counted first, since parsing takes many times the memory of the text.
    spare = limits.SPEC_CHARACTERS
    limits.check(body.count(b",") - spare, limits.VALUES, "values in a batch", _IN_PIECES)
    if body.count(b"[") + body.count(b"{") > spare:
        raise BadInput(f"The body nests too many lists. {_BODY}")
    try:
        given = json.loads(body)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"The body is not JSON ({error}). {_BODY}") from None
    except ValueError:
        raise TooLarge(f"A heap has more than {MAX_DIGITS:,} digits, the limit.") from None
    if not isinstance(given, dict) or "game" not in given:
        raise BadInput(f"The body names no game. {_BODY}")
    for name in given:
        check_name(name, ("game", "heaps", "piles", "format"))
    return given


def _axes(given: dict[str, Any], budget: Budget) -> list[Values]:
    """The indices along each axis: `heaps` is one list, and `piles` a list for each axis."""
    if ("heaps" in given) == ("piles" in given):
        raise BadInput(f"The body needs either heaps or piles. {_BODY}")
    lists = [given["heaps"]] if "heaps" in given else given["piles"]
    if not (isinstance(lists, list) and lists and all(isinstance(each, list) for each in lists)):
        raise BadInput(f"heaps must be a list, and piles a list of lists. {_BODY}")
    if len(set(map(len, lists))) > 1:
        raise BadInput("The lists in piles differ in length. Give each one entry for each cell.")
    limits.check(len(lists), limits.AXES, "piles", "No table has so many.")
    limits.check(sum(map(len, lists)), limits.VALUES, "values in a batch", _IN_PIECES)
    pieces: list[list[Values]] = [[np.empty(0, np.int64)] for _ in lists]
    digits = 0
    for axis, heaps in zip(pieces, lists, strict=True):
        for start in range(0, len(heaps), _PIECE):
            axis.append(piece := _indices(heaps[start : start + _PIECE], budget))
            if piece.dtype == object:
                digits += sum(map(limits.digits, piece))
                limits.check(digits, limits.BATCH_DIGITS, "digits of heaps", _IN_PIECES)
    return [np.concatenate(axis) for axis in pieces]


def _indices(heaps: list[Any], budget: Budget) -> Values:
    budget.watch()
    if set(map(type, heaps)) == {int}:
        with suppress(OverflowError):
            indices = np.array(heaps, np.int64)
            size(indices.min().item(), "heap")
            return indices
    checked = []
    for heap in heaps:
        if type(heap) is str and len(heap) < 19 and heap.isascii() and heap.isdigit():
            checked.append(int(heap))
        else:
            budget.watch()
            checked.append(size(heap, "heap"))
    return np.array(checked, np.int64 if max(checked) < 1 << 63 else object)


def _values_reply(head: str, values: Values, invalid: Any, form: str, cache: str) -> Response:
    if form == "json":
        return reply(f"{head}{array_json(values, invalid)}}}", "application/json", cache)
    file = io.BytesIO()
    np.save(file, narrowed(values), allow_pickle=False)
    response = reply(file.getvalue(), "application/octet-stream", cache)
    if invalid is not None:
        response.headers["nimcore-invalid"] = str(invalid)
    return response
