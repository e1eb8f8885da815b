"""The ASGI application, and its own routes: the page, health and metrics."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from time import perf_counter

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from nimcore.errors import BadInput, NimcoreError, NotKnown, TooLarge

# Importing a module enters its routes in ROUTES.
from nimcore.server import contents, downloads, openapi, overviews, positions, values  # noqa: F401
from nimcore.server.catalog import Catalog
from nimcore.server.lanes import Budget, Lanes, NeedsLane
from nimcore.server.metrics import METRICS_MEDIA_TYPE
from nimcore.server.queries import Query, read_body
from nimcore.server.replays import Replays
from nimcore.server.routes import CHANGING, ROUTES, error_reply, json_reply, reply, route
from nimcore.server.schemas import TEXT, content, fields, named
from nimcore.storage.folder import Location
from nimcore.values.advice import store_alias
from nimcore.values.hunts import Replayer
from nimcore.version import VERSION

_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_STATUSES = (TooLarge, 413), (BadInput, 400), (NotKnown, 404)
_HEALTH = named("Health", fields({"status": {"const": "ok"}, "version": TEXT}))
_PAGE = files("nimcore.server") / "page"
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def create_app(
    store: Location = None, origins: Sequence[str] = (), replayer: Replayer | None = None
) -> Starlette:
    """The ASGI application for a store. Pages from `origins` may call it from a browser.

    With `nimcore.hunts.replayer`, it answers for every heap that a hunt has passed.
    """
    catalog, lanes = Catalog(store, replayer), Lanes()
    # Starlette tries the routes in order, so the most used one comes first.
    routes = [
        Route(path, partial(_counted, path, catalog, lanes), methods=list(ROUTES[path]))
        for path in sorted(ROUTES, key=lambda path: path != "/v1/lookup")
    ]
    # Each file of the page has its own route, so that no address is ever turned into a path.
    for file in _PAGE.iterdir():
        if file.name.rpartition(".")[2] in _MEDIA_TYPES:
            routes.append(Route(f"/page/{file.name}", partial(_page_file, file.name)))
    cors = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=("GET", "HEAD", "POST"),
        allow_headers=("Range", "If-Range", "If-Match", "If-None-Match"),
        expose_headers=("ETag", "Content-Range", "Accept-Ranges", "Nimcore-Invalid"),
    )
    app = Starlette(
        routes=routes,
        middleware=[cors] if origins else [],
        exception_handlers={HTTPException: _no_route, Exception: _failure},
    )
    app.router.redirect_slashes = False
    return app


async def _counted(path: str, catalog: Catalog, lanes: Lanes, request: Request) -> Response:
    began, status = perf_counter(), 500
    try:
        response = await _answer(path, catalog, lanes, request)
        status = response.status_code
        return response
    finally:
        catalog.metrics.count(path, status, perf_counter() - began)


async def _answer(path: str, catalog: Catalog, lanes: Lanes, request: Request) -> Response:
    entry = ROUTES[path]["GET" if request.method == "HEAD" else request.method]

    def attempt(budget: Budget) -> Response:
        query.budget = budget
        if query.lane == "replay":
            Replays.budget.set(budget)
        # Suggested commands name the store by its alias, since its path is the owner's business.
        before = store_alias.set(catalog.alias)
        try:
            return entry.handler(query)
        finally:
            store_alias.reset(before)

    try:
        query = Query(request, entry.parameters, catalog)
        if request.method == "POST":
            query.body = await read_body(request)
        while True:
            try:
                return await lanes.run(attempt, query.lane)
            except NeedsLane as need:
                query.lane = need.lane
    except NimcoreError as error:
        status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 500)
        return error_reply(catalog.without_paths(str(error)), status)
    except ClientDisconnect:
        return error_reply("The body was cut short. Send it again.", 400)


@route("/healthz", "Whether the server is up.", _HEALTH)
def health(query: Query) -> Response:
    return json_reply({"status": "ok", "version": VERSION}, "no-store")


@route(
    "/metrics",
    "Metrics for Prometheus.",
    None,
    replies={"200": content("Its text format.", TEXT, "text/plain")},
)
def metrics(query: Query) -> Response:
    query.budget.leave_loop()
    return reply(query.catalog.metrics.text(), METRICS_MEDIA_TYPE, "no-store")


@route("/", "The explorer page.", None, replies={"200": content("Its HTML.", TEXT, "text/html")})
def page(query: Query) -> Response:
    return _page_file("index.html", query.request)


def _page_file(name: str, request: Request) -> Response:
    response = reply((_PAGE / name).read_bytes(), _MEDIA_TYPES[name.rpartition(".")[2]], CHANGING)
    response.headers["content-security-policy"] = _PAGE_POLICY
    return response


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if error.status_code == 404 and path.endswith("/") and path[:-1] in ROUTES:
        # The redirect is relative, since only a proxy knows the public scheme, host and prefix.
        query = request.scope["query_string"].decode("latin-1")
        target = f"../{path.split('/')[-2]}"
        return RedirectResponse(f"{target}?{query}" if query else target)
    response = error_reply(f"{error.detail}. /v1/openapi.json lists the routes.", error.status_code)
    response.headers.update(error.headers or {})
    return response


async def _failure(request: Request, error: Exception) -> Response:
    return error_reply("The server failed. Its log says why.", 500)
