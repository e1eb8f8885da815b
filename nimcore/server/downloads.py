"""The route that gives a table's file, whole or in part."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from nimcore.base.atomic import reporting
from nimcore.server.questions import Query
from nimcore.server.replies import CHANGING, error_reply
from nimcore.server.routes import GAME, PILES, route
from nimcore.server.schemas import BINARY, ERROR, content
from nimcore.storage.open_files import Stamp, stamp

_CHUNK = 1 << 19
_MEDIA_TYPE = "application/x-hdf5"
_REPLIES = {
    "200": content("The whole file.", BINARY, _MEDIA_TYPE),
    "206": content("The bytes that Range names.", BINARY, _MEDIA_TYPE),
    "304": {"description": "If-None-Match names this version."},
    "412": content("If-Match names another version.", ERROR),
    "416": content("Range lies outside the file.", ERROR),
}


@route("/v1/file", "The HDF5 file, with Range and ETag.", None, GAME, PILES, replies=_REPLIES)
def file(query: Query) -> Response:
    table = query.catalog.load(query.game(), query.piles(), query.budget)
    path = query.catalog.folder.file(table.game, table.ndim)
    # The headers and the bytes come from one handle, since `compute` may replace the path.
    with reporting(f"read {path}"):
        opened = path.open("rb")
    response = _respond(query.request, opened, path.name)
    if not isinstance(response, _Download):
        opened.close()
    return response


def _respond(request: Request, file: BinaryIO, name: str) -> Response:
    status = os.fstat(file.fileno())
    # Not the time of the last change of status, which moves when the file loses its name.
    length, tag = status.st_size, '"{:x}-{:x}-{:x}"'.format(*stamp(status)[:3])
    headers = {"etag": tag, "accept-ranges": "bytes", "cache-control": CHANGING}
    if not _names(request.headers.get("if-match", "*"), tag):
        return error_reply("The table has been extended since. Fetch it from the start.", 412)
    if _names(request.headers.get("if-none-match", "").replace("W/", ""), tag):
        return Response(status_code=304, headers=headers)
    wanted = None
    if request.headers.get("if-range", tag) == tag:
        wanted = _byte_range(request.headers.get("range", ""), length)
    if wanted is None:
        wanted, code = range(length), 200
    elif wanted:
        headers["content-range"], code = f"bytes {wanted.start}-{wanted[-1]}/{length}", 206
    else:
        refusal = error_reply(f"The range lies outside the file's {length:,} bytes.", 416)
        refusal.headers["content-range"] = f"bytes */{length}"
        return refusal
    headers["content-length"] = str(len(wanted))
    headers["content-disposition"] = f'attachment; filename="{name}"'
    if request.method == "HEAD":
        return Response(None, code, headers, _MEDIA_TYPE)
    return _Download(file, stamp(status), wanted, code, headers)


def _names(header: str, tag: str) -> bool:
    return any(part.strip() in ("*", tag) for part in header.split(","))


def _byte_range(header: str, length: int) -> range | None:
    """None for no range, or one that HTTP lets a server ignore: several, or a malformed one."""
    match = re.fullmatch(r"bytes=([0-9]{0,30})-([0-9]{0,30})", header.strip().lower())
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(length - int(last), 0), length)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, length) if last else length)


class _Download(StreamingResponse):
    def __init__(
        self, file: BinaryIO, version: Stamp, wanted: range, code: int, headers: dict[str, str]
    ) -> None:
        self._file, self._version = file, version
        super().__init__(self._chunks(wanted), code, headers, _MEDIA_TYPE)

    def _chunks(self, wanted: range) -> Iterator[bytes]:
        self._file.seek(wanted.start)
        for start in wanted[::_CHUNK]:
            chunk = self._file.read(min(_CHUNK, wanted.stop - start))
            if self._version.was_rewritten(stamp(os.fstat(self._file.fileno()))):
                return  # short of its length, so the client knows that it is not whole
            yield chunk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)
