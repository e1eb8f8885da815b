"""The routes about the whole store: its status table, and its metrics."""

from starlette.responses import Response

from nimcore.server.metrics import MEDIA_TYPE
from nimcore.server.questions import Query
from nimcore.server.replies import CHANGING, json_reply, reply
from nimcore.server.routes import route
from nimcore.server.schemas import FLAG, NULL, TEXT, WHOLE, content, either, fields, list_of, named
from nimcore.studies.standings import COLUMNS

_KINDS = {"game": TEXT, "proved": FLAG, "by_parity": either(FLAG, NULL)}
_KINDS |= dict.fromkeys(("source", "via", "error"), either(TEXT, NULL))
_ROW = named("Standing", fields({name: _KINDS.get(name, either(WHOLE, NULL)) for name in COLUMNS}))


@route("/v1/status", "How far each stored game has come.", list_of(_ROW))
def status(query: Query) -> Response:
    query.enter_bulk_lane()
    return json_reply(query.catalog.status(query.budget), CHANGING)


@route(
    "/metrics",
    "Metrics for Prometheus.",
    None,
    replies={"200": content("Its text format.", TEXT, "text/plain")},
)
def metrics(query: Query) -> Response:
    query.budget.leave_loop()
    return reply(query.catalog.metrics.text(), MEDIA_TYPE, "no-store")
