"""The route that gives the file of a table, hunt or quotient, whole or in part."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from nimcore.base.atomic import reporting
from nimcore.errors import StoreError
from nimcore.server.queries import Query
from nimcore.server.routes import CHANGING, GAME, KIND, PILES, error_reply, route
from nimcore.server.schemas import BINARY, ERROR, content
from nimcore.storage.file_kinds import KINDS
from nimcore.storage.hunt_parts import files_with_parts
from nimcore.storage.open_files import stamp
from nimcore.values.holdings import Holding
from nimcore.version import VERSION

_CHUNK = 1 << 19
_MEDIA_TYPE = "application/x-hdf5"
_REPLIES = {
    "200": content("The whole file.", BINARY, _MEDIA_TYPE),
    "206": content("The bytes that Range names.", BINARY, _MEDIA_TYPE),
    "304": {"description": "If-None-Match names this version."},
    "412": content("If-Match names another version.", ERROR),
    "416": content("Range lies outside the file.", ERROR),
}


class _File:
    """A stored file, opened once, since `compute` may replace it during a download."""

    def __init__(self, path: Path) -> None:
        with reporting(f"read {path}"):
            self._file = path.open("rb")
        self._stamp = stamp(os.fstat(self._file.fileno()))
        # The version leaves out the file's ctime, which changes when the file is replaced.
        self.length, self.version = self._stamp.size, "{:x}-{:x}-{:x}".format(*self._stamp[:3])

    def chunks(self, wanted: range) -> Iterator[bytes]:
        self._file.seek(wanted.start)
        for start in wanted[::_CHUNK]:
            chunk = self._file.read(min(_CHUNK, wanted.stop - start))
            if self._stamp.was_rewritten(stamp(os.fstat(self._file.fileno()))):
                return  # The reply ends early, which tells the client that it is incomplete.
            yield chunk

    def close(self) -> None:
        self._file.close()


class _Packed:
    """A hunt and its parts, as the one file that `export` would write."""

    def __init__(self, held: Holding) -> None:
        self._image = KINDS[held.noun].image(held)
        self.length = self._image.length
        self.version = f"{VERSION}-{self._image.sha256}-{held.checked:d}"

    def chunks(self, wanted: range) -> Iterator[bytes]:
        left = len(wanted)
        # A running hunt may delete one of its parts meanwhile. The reply then ends early.
        with suppress(StoreError):
            for piece in self._image.pieces(wanted.start):
                piece = piece[:left]
                yield from (bytes(piece[at : at + _CHUNK]) for at in range(0, len(piece), _CHUNK))
                if not (left := left - len(piece)):
                    return

    def close(self) -> None:
        """Do nothing, since a packed hunt holds no file open."""


_Body: TypeAlias = _File | _Packed
# Packing reads every part for its checksum. One download may send many requests, so the last
# packed hunt is kept.
_packed = lru_cache(maxsize=1)(_Packed)


@route("/v1/file", "The HDF5 file, with Range and ETag.", None, GAME, PILES, KIND, replies=_REPLIES)
def file(query: Query) -> Response:
    held = query.holding()
    path = query.catalog.folder.place(held)
    body: _Body
    if files_with_parts(path)[1:]:
        query.enter_bulk_lane()
        body = query.budget.off_the_clock(lambda: _packed(held))
    else:
        body = _File(path)
    response = _respond(query.request, body, path.name)
    if not isinstance(response, _FileReply):
        body.close()
    return response


def _respond(request: Request, body: _Body, name: str) -> Response:
    length, tag = body.length, f'"{body.version}"'
    headers = {"etag": tag, "accept-ranges": "bytes", "cache-control": CHANGING}
    if not _names(request.headers.get("if-match", "*"), tag):
        return error_reply("The table has been extended since. Fetch it from the start.", 412)
    if _names(request.headers.get("if-none-match", "").replace("W/", ""), tag):
        return Response(status_code=304, headers=headers)
    wanted = None
    # RFC 9110 defines ranges for GET alone.
    if request.method == "GET" and request.headers.get("if-range", tag) == tag:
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
    return _FileReply(body, wanted, code, headers)


def _names(header: str, tag: str) -> bool:
    """Whether an If-Match or If-None-Match header matches this ETag."""
    return any(part.strip() in ("*", tag) for part in header.split(","))


def _byte_range(header: str, length: int) -> range | None:
    """The bytes that a Range header asks for.

    The result is None if the header is missing, is malformed or has several ranges. HTTP lets a
    server send the whole file then.
    """
    match = re.fullmatch(r"bytes=([0-9]{0,30})-([0-9]{0,30})", header.strip().lower())
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(length - int(last), 0), length)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, length) if last else length)


class _FileReply(StreamingResponse):
    def __init__(self, body: _Body, wanted: range, code: int, headers: dict[str, str]) -> None:
        self._body = body
        super().__init__(body.chunks(wanted), code, headers, _MEDIA_TYPE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._body):
            await super().__call__(scope, receive, send)
