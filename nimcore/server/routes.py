"""The table of routes, and the replies that they give."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from starlette.responses import Response

from nimcore.render.records import to_json
from nimcore.server import limits
from nimcore.server.queries import Query
from nimcore.server.schemas import COUNT, ERROR, TEXT, Schema, content
from nimcore.storage.file_kinds import KINDS

# A handler may be stopped and run again in a slower lane, so it must change nothing.
Handler: TypeAlias = Callable[[Query], Response]

# The Cache-Control header of a reply that no later computation can change, and of any other.
SETTLED = "public, max-age=31536000, immutable"
CHANGING = "no-cache"

_REFUSALS = {
    "400": content("Bad input.", ERROR),
    "404": content("Not known yet. The error names the command to run.", ERROR),
    "413": content("Past a limit.", ERROR),
    "500": content("This game's file is damaged or cannot be read.", ERROR),
}


class Route(NamedTuple):
    handler: Handler
    parameters: tuple[str, ...]
    operation: Schema  # The route's entry in the OpenAPI description.


# Routes are keyed by their path, and then by their HTTP method.
ROUTES: dict[str, dict[str, Route]] = {}


def route(
    path: str,
    summary: str,
    reply: Schema | None,
    *parameters: Schema,
    name: str = "",
    body: Schema | None = None,
    replies: Schema | None = None,
) -> Callable[[Handler], Handler]:
    """Enter a handler in ROUTES: as a POST if it takes a `body`, and else as a GET.

    `reply` is the schema of its JSON. `replies` describes any others, by status.
    """

    def enter(handler: Handler) -> Handler:
        success = {"200": content(summary, reply)} if reply else {}
        operation = {
            "operationId": name or handler.__name__,
            "summary": summary,
            "parameters": list(parameters),
            "responses": success | (_REFUSALS if parameters else {}) | (replies or {}),
        }
        if body:
            operation["requestBody"] = body | {"required": True}
        names = tuple(given["name"] for given in parameters)
        ROUTES.setdefault(path, {})["POST" if body else "GET"] = Route(handler, names, operation)
        return handler

    return enter


def parameter(name: str, meaning: str, example: str = "", schema: Schema = TEXT) -> Schema:
    """Describe a query parameter. Giving it an example also makes it required."""
    given = {"name": name, "in": "query", "description": meaning, "schema": schema}
    return given | {"required": True, "example": example} if example else given


GAME = parameter("game", "A spec, in any spelling.", "kayles")
_AXES = COUNT | {"minimum": 1, "maximum": limits.AXES}
PILES = parameter("piles", "Picks a table by its number of axes.", schema=_AXES)
KIND = parameter(
    "kind", "Default: the table, or else the hunt or quotient.", schema={"enum": list(KINDS)}
)
FROM = parameter("from", "The first heap, or the first of each pile. Default: 0.")
UPTO = parameter("upto", "The last heap, or the last of each pile.", "99")


def caching(is_final: object) -> str:
    """The Cache-Control header. Nothing is final that rests on an unchecked file."""
    return SETTLED if is_final else CHANGING


def reply(content: str | bytes, media_type: str, cache: str, status: int = 200) -> Response:
    headers = {"cache-control": cache, "x-content-type-options": "nosniff"}
    return Response(content, status, headers, media_type)


def json_reply(record: Any, cache: str, status: int = 200) -> Response:
    return reply(to_json(record), "application/json", cache, status)


def error_reply(message: str, status: int) -> Response:
    return json_reply({"error": message}, "no-store", status)
