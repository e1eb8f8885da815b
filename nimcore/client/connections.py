"""Requests to one server, over connections that stay open.

Replies are read by httptools, since `http.client` takes longer over one than a lookup does.
"""

import json
import os
import re
import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from nimcore.base.text import quoted
from nimcore.errors import BadInput, NotKnown, StoreError, TooLarge

_PORTS = {"http": 80, "https": 443}
_ERRORS = {400: BadInput, 404: NotKnown, 413: TooLarge}
_LONGEST_ADDRESS = 60_000
_READ = 1 << 16


class Reply:
    """Filled in by the parser."""

    def __init__(self) -> None:
        self.status, self.is_whole = 0, False
        self.headers: dict[bytes, bytes] = {}
        self.content = bytearray()
        self.on_body = self.content.extend

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_message_complete(self) -> None:
        self.is_whole = True


class Connections:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            self._address = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            self._host = parts.netloc.encode("idna").decode()
            if parts.scheme not in _PORTS or not re.fullmatch(r"[\w.:\[\]-]+", self._host):
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadInput(
                f"{quoted(url)} is no server's address. Write it like http://127.0.0.1:8000."
            ) from None
        self._root = quote(parts.path.rstrip("/"), "/%")
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self.url, self.timeout = f"{parts.scheme}://{self._host}{self._root}", timeout
        self._idle: list[socket.socket] = []
        self._process = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Connections, (self.url, self.timeout)

    def close(self) -> None:
        idle, self._idle = getattr(self, "_idle", []), []
        for connection in idle:
            connection.close()

    __del__ = close

    def json(self, route: str, query: dict[str, Any], body: bytes = b"") -> Any:
        return self._parse(self.request(route, query, body))

    def request(self, route: str, query: dict[str, Any], body: bytes = b"") -> Reply:
        """The reply if it is a success, and else the error that a local store would raise."""
        asked = "&".join([f"{name}={quote(str(value), ',:')}" for name, value in query.items()])
        if len(asked) > _LONGEST_ADDRESS:
            raise TooLarge("That is too long to send to a server. Use a local store.")
        head = f"{self._root}/v1/{route}?{asked} HTTP/1.1\r\nHost: {self._host}\r\n"
        if body:
            head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        try:
            reply = self._exchange(f"{'POST' if body else 'GET'} {head}\r\n".encode() + body)
        except (HttpParserError, HttpParserUpgrade) as error:
            raise self._stranger() from error
        except OSError as error:
            raise StoreError(
                f"Could not reach {self.url}: {error}. Is `nimcore serve` running there?"
            ) from error
        if reply.status != 200:
            if not (message := self._parse(reply).get("error")):
                raise self._stranger()
            raise _ERRORS.get(reply.status, StoreError)(message)
        return reply

    def _exchange(self, request: bytes) -> Reply:
        if self._process != os.getpid():  # a forked child would read its parent's replies
            self._process = os.getpid()
            self.close()
        # A server closes idle connections, and no request changes anything, so try again.
        with suppress(IndexError, ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return self._send(self._idle.pop(), request)
        connection = socket.create_connection(self._address, self.timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            connection = self._tls.wrap_socket(connection, server_hostname=self._address[0])
        return self._send(connection, request)

    def _send(self, connection: socket.socket, request: bytes) -> Reply:
        reply = Reply()
        parser = HttpResponseParser(reply)
        try:
            connection.sendall(request)
            while not reply.is_whole:
                if not (data := connection.recv(_READ)):
                    raise ConnectionError("the connection closed before the reply was whole")
                parser.feed_data(data)
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        reply.status = parser.get_status_code()
        return reply

    def _parse(self, reply: Reply) -> dict[str, Any]:
        try:
            if isinstance(record := json.loads(reply.content.decode()), dict):
                return record
        except ValueError:
            pass
        raise self._stranger()

    def _stranger(self) -> StoreError:
        return StoreError(f"{self.url} did not answer as nimcore does. Check the address.")
