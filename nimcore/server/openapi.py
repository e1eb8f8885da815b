"""The OpenAPI description. A test holds it against the real replies."""

from typing import Any, TypeAlias

from nimcore.base.sizes import MAX_DIGITS
from nimcore.server import limits
from nimcore.version import VERSION

Schema: TypeAlias = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_FLAG: Schema = {"type": "boolean"}
_COUNT: Schema = {"type": "integer", "minimum": 0}
_SHARE: Schema = {"type": "number", "minimum": 0, "maximum": 1}
_NULL: Schema = {"type": "null"}
_BINARY: Schema = {"schema": {"type": "string", "format": "binary"}}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _either(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def _list(items: Schema, meaning: str = "") -> Schema:
    return {"type": "array", "items": items} | ({"description": meaning} if meaning else {})


def _mapping(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def _record(required: Schema, optional: Schema | None = None) -> Schema:
    properties = required | (optional or {})
    return {"type": "object", "required": list(required), "properties": properties}


def _schemas() -> Schema:
    whole, value = _ref("Whole"), _ref("Value")
    maybe = _either(whole, _NULL)
    period = {"game": _TEXT, "proved": _FLAG, "preperiod": maybe, "period": maybe, "saltus": maybe}
    moves = {"game": _TEXT, "position": _TEXT, "moves": _list(_ref("Move")), "more_moves": _FLAG}
    heaps = _list(_either(_COUNT, _TEXT)) | {"maxItems": limits.VALUES}
    return {
        "Whole": _either(_COUNT | {"maximum": 2**53}, _TEXT | {"pattern": "^[0-9]+$"})
        | {"description": "An integer, written as a string past 2^53."},
        "Value": _either(whole, _SHARE, _NULL)
        | {"description": "A Grundy value, outcome (1 = win) or probability. Null: no position."},
        "Values": _list(_either(value, _ref("Values")), "Nested once for each further axis."),
        "Error": _record({"error": _TEXT}),
        "Health": _record({"status": {"const": "ok"}, "version": _TEXT}),
        "Move": _record({"to": _TEXT, "text": _TEXT}),
        "Moves": _record(moves),
        "Answer": _record(
            moves | {"outcome": {"enum": ["win", "loss", None]}, "grundy": maybe},
            {
                "probability": _SHARE,
                "pile": _either(_COUNT, _NULL)
                | {"description": "In coin, the pile to name, from 1."},
                "strategies": _mapping(_mapping(_SHARE))
                | {"description": "In coin, how often each role should pick each number."},
            },
        ),
        "Period": _record(period),
        "Table": _record(
            period
            | {"upto": _either(whole, _list(whole)), "piles": _COUNT}
            | {"dataset": {"enum": ["grundy", "outcome", "probability"]}}
            | {"type": _TEXT, "bytes": _COUNT, "sha256": _TEXT}
            | {"invalid": _either(whole, {"type": "number"}, _NULL)}
        ),
        "Tables": _record(
            {"tables": _list(_ref("Table")), "problems": _list(_TEXT, "Files that do not open.")}
        ),
        "Game": _record({"game": _TEXT, "playable": _FLAG}, {"position": _either(_TEXT, _NULL)}),
        "Games": _record(
            {
                "families": _list(_record({"spec": _TEXT, "rules": _TEXT})),
                "names": _mapping(_TEXT),
            }
        ),
        "Range": _record(
            {"game": _TEXT, "from": _either(whole, _list(whole)), "values": _ref("Values")}
        ),
        "BatchRequest": _record(
            {"game": _TEXT},
            {
                "heaps": heaps,
                "piles": _list(heaps, "Instead of heaps: a list of indices for each axis."),
                "format": {"enum": ["json", "npy"]},
            },
        )
        | {"examples": [{"game": "0.77", "heaps": [7, "1000000000000000000"]}]},
        "Batch": _record({"game": _TEXT, "values": _list(value)}),
        "Overview": _record(
            {
                "game": _TEXT,
                "edges": _list(_COUNT, "Column i has the heaps from edges[i] to edges[i + 1] - 1."),
                "low": _list(value, "The least value of each column."),
                "high": _list(value, "The greatest value of each column."),
                "exact": _FLAG | {"description": "False if low and high come from a sample."},
                "bottom": value,
                "row_height": value,
                "counts": _list(
                    _list(_COUNT),
                    "For each column, a histogram of up to 1,024 of its heaps. "
                    "Row r starts at the value bottom + r * row_height.",
                ),
            }
        ),
        "Grid": _record(
            {
                "game": _TEXT,
                "from": _list(_COUNT),
                "upto": _list(_COUNT),
                "steps": _list(_COUNT, "A block's length along the first two axes."),
                "least": _list(_list(value), "The least value of each block."),
            }
        ),
    }


def _parameter(name: str, meaning: str, example: Any = None, schema: Schema = _TEXT) -> Schema:
    """A parameter with an example is required."""
    given = {"name": name, "in": "query", "description": meaning, "schema": schema}
    return given if example is None else given | {"required": True, "example": example}


def _reply(meaning: str, schema: str) -> Schema:
    return {"description": meaning, "content": {"application/json": {"schema": _ref(schema)}}}


def _operation(name: str, summary: str, schema: str | None, *parameters: Schema) -> Schema:
    replies = {"200": _reply(summary, schema) if schema else {"description": summary}}
    if parameters:
        replies["400"] = _reply("Bad input.", "Error")
        replies["404"] = _reply("Not known yet. The error names the command to run.", "Error")
        replies["413"] = _reply("Past a limit.", "Error")
        replies["500"] = _reply("This game's file is damaged or cannot be read.", "Error")
    return {
        "operationId": name,
        "summary": summary,
        "parameters": list(parameters),
        "responses": replies,
    }


def _paths() -> Schema:
    game = _parameter("game", "A spec, in any spelling.", "kayles")
    position = _parameter("position", "Its parts, joined by commas.", "5,8,11")
    moves = _parameter(
        "moves", "The most to list.", schema=_COUNT | {"maximum": limits.MOVES, "default": 20}
    )
    piles = _parameter("piles", "Picks a table by its number of axes.", schema=_COUNT)
    first = _parameter("from", "The first heap, or the first of each pile. Default: 0.")
    upto = _parameter("upto", "The last heap, or the last of each pile.", "99")
    form = _parameter("format", "npy is NumPy's format.", schema={"enum": ["json", "npy"]})
    columns = _parameter(
        "columns",
        "Default: 512.",
        schema=_COUNT | {"minimum": 1, "maximum": limits.OVERVIEW_COLUMNS},
    )
    cell = _parameter("cell", "Also give the position that a table keeps at these indices.")
    to = _parameter("to", "List only the move to this position, if there is one.")
    gets = {
        "/v1/tables": _operation("tables", "What is served.", "Tables"),
        "/v1/table": _operation("table", "One table's extent and period.", "Table", game, piles),
        "/v1/game": _operation("game", "A game's canonical spec.", "Game", game, cell),
        "/v1/games": _operation("games", "The families of games and their names.", "Games"),
        "/v1/lookup": _operation(
            "lookup", "Outcome, value and winning moves.", "Answer", game, position, moves
        ),
        "/v1/moves": _operation("moves", "Legal moves.", "Moves", game, position, moves, to),
        "/v1/values": _operation("range", "A range of values.", "Range", game, first, upto, form),
        "/v1/period": _operation("period", "The stored table's period.", "Period", game),
        "/v1/overview": _operation(
            "overview", "A range reduced to columns.", "Overview", game, first, upto, columns
        ),
        "/v1/grid": _operation(
            "grid",
            "Two piles of a table reduced to blocks.",
            "Grid",
            game | {"example": "nim"},
            first,
            upto | {"example": "3,3,0"},
        ),
        "/v1/file": _operation("file", "The HDF5 file, with Range and ETag.", None, game, piles),
        "/v1/openapi.json": _operation("openapi", "This description.", None),
        "/healthz": _operation("health", "Whether the server is up.", "Health"),
        "/": _operation("page", "The explorer page.", None),
    }
    batch = _operation("batch", "The values of many heaps.", "Batch", form)
    batch["requestBody"] = {"required": True} | _reply("Heaps or piles.", "BatchRequest")
    invalid = {"description": "In npy, the value of a cell that is no position.", "schema": _TEXT}
    for operation in (gets["/v1/values"], batch):
        operation["responses"]["200"]["content"]["application/octet-stream"] = _BINARY
        operation["responses"]["200"]["headers"] = {"Nimcore-Invalid": invalid}
    file = {"content": {"application/x-hdf5": _BINARY}}
    gets["/v1/file"]["responses"] |= {
        "200": {"description": "The whole file."} | file,
        "206": {"description": "The bytes that Range names."} | file,
        "304": {"description": "If-None-Match names this version."},
        "412": _reply("If-Match names another version.", "Error"),
        "416": _reply("Range lies outside the file.", "Error"),
    }
    gets["/"]["responses"]["200"]["content"] = {"text/html": {"schema": _TEXT}}
    described = {"application/json": {"schema": {"type": "object"}}}
    gets["/v1/openapi.json"]["responses"]["200"]["content"] = described
    paths = {path: {"get": operation} for path, operation in gets.items()}
    paths["/v1/values"]["post"] = batch
    return paths


def description() -> Schema:
    stated = {
        "body_bytes": limits.BODY_BYTES,
        "query_bytes": limits.QUERY_BYTES,
        "spec_characters": limits.SPEC_CHARACTERS,
        "values_in_a_range_or_batch": limits.VALUES,
        "digits_in_a_heap": MAX_DIGITS,
        "digits_in_a_range_or_batch": limits.BATCH_DIGITS,
        "digits_in_a_position": limits.POSITION_DIGITS,
        "parts_in_a_position": limits.POSITION_PARTS,
        "moves": limits.MOVES,
        "seconds_for_a_lookup": limits.SECONDS,
        "seconds_for_a_range_or_batch": limits.BULK_SECONDS,
    }
    in_words = "; ".join(f"{name.replace('_', ' ')}: {most:,.0f}" for name, most in stated.items())
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "nimcore",
            "version": VERSION,
            "description": f"Sprague-Grundy tables of impartial games. Limits: {in_words}.",
            "x-limits": stated,
        },
        "paths": _paths(),
        "components": {"schemas": _schemas()},
    }
