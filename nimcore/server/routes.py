"""The table of routes. The application, its checks and the OpenAPI description all read it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from starlette.responses import Response

from nimcore.server import limits
from nimcore.server.questions import Query
from nimcore.server.schemas import COUNT, ERROR, TEXT, Schema, content
from nimcore.storage.holdings import KINDS

# A handler may be stopped and run again in a slower lane, so it must change nothing.
Handler: TypeAlias = Callable[[Query], Response]

_REFUSALS = {
    "400": content("Bad input.", ERROR),
    "404": content("Not known yet. The error names the command to run.", ERROR),
    "413": content("Past a limit.", ERROR),
    "500": content("This game's file is damaged or cannot be read.", ERROR),
}


class Route(NamedTuple):
    handler: Handler
    parameters: tuple[str, ...]
    operation: Schema  # as OpenAPI describes it


# By path, then by method.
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
    """A parameter with an example is required."""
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
