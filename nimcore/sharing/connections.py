"""Requests to one server, over connections that stay open."""

import http.client
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError, ProxyError, ReadTimeoutError

from nimcore.errors import BadInput, NotKnown, StoreError, TooLarge
from nimcore.sharing.addresses import Address, proxy_for, server_address

_ERRORS = {400: BadInput, 404: NotKnown, 413: TooLarge}
_LONGEST_ADDRESS = 60_000
_OPEN_CONNECTIONS = 32
# These statuses ask the client to come back later.
_BUSY = 429, 503
# Without a Retry-After the pauses double from 0.2 s, and this many take 25 s in all.
_MOST_WAITS = 8


class Unreachable(StoreError):
    """No reply came, or only a proxy's word that the server is away."""


class ServerBusy(Unreachable):
    """The server or its proxy still turned the request away when the waiting was over."""


class _FinalResponse(http.client.HTTPResponse):
    """Skips a proxy's 103 Early Hints, which `http.client` would take for the reply."""

    def begin(self) -> None:
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class _PlainPool(urllib3.HTTPConnectionPool):
    class ConnectionCls(HTTPConnection):
        response_class = _FinalResponse


class _SecurePool(urllib3.HTTPSConnectionPool):
    class ConnectionCls(HTTPSConnection):
        response_class = _FinalResponse


class _Retry(urllib3.Retry):
    """Waits for a busy server, but for no more than `patience` seconds in all."""

    patience = 0.0

    def increment(self, method: Any = None, url: Any = None, *_: Any, **outcome: Any) -> Self:
        if isinstance(error := outcome.get("error"), ReadTimeoutError):
            raise error  # A second try would double the user's timeout.
        if (status := _tunnel_status(error)) in _BUSY:
            outcome |= {"error": None, "response": urllib3.HTTPResponse(status=status)}
        later = super().increment(method, url, **outcome)
        later.patience = self.patience
        if (reply := outcome.get("response")) is not None and reply.status in _BUSY:
            later.patience -= later.get_retry_after(reply) or later.get_backoff_time()
            if later.patience < 0:
                raise MaxRetryError(outcome["_pool"], url, error)
        return later

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0


def _retry(patience: float) -> _Retry:
    retry = _Retry(
        total=None,
        connect=0,
        read=1,  # A server may have closed the connection while it was idle.
        redirect=5,
        other=0,
        status=_MOST_WAITS,
        allowed_methods=None,  # No request changes anything, so a POST may be sent again too.
        status_forcelist=_BUSY,
        backoff_factor=0.1,
        raise_on_status=False,
        remove_headers_on_redirect=["Authorization", "Host"],
    )
    retry.patience = patience
    return retry


def _tunnel_status(error: object) -> int | None:
    """The status with which a proxy refused to pass on HTTPS. Python gives it only as text."""
    refusal = re.search("Tunnel connection failed: ([0-9]{3})", str(error))
    return int(refusal[1]) if refusal else None


class Connections:
    """`url` is the server's address without its login."""

    def __init__(self, url: str | Address, timeout: float) -> None:
        self._server = url if isinstance(url, Address) else server_address(url)
        self.url, self.timeout = self._server.url, timeout
        self._login = _login_header("Authorization", self._server)
        self._open()

    def _open(self) -> None:
        options: dict[str, Any] = {"timeout": self.timeout, "maxsize": _OPEN_CONNECTIONS}
        self._proxy = proxy = proxy_for(self._server)
        if proxy:
            options["proxy_headers"] = _login_header("Proxy-Authorization", proxy)
        pools = (
            urllib3.ProxyManager(proxy.url, **options) if proxy else urllib3.PoolManager(**options)
        )
        pools.pool_classes_by_scheme = {"http": _PlainPool, "https": _SecurePool}
        # Finding a host's pool anew would cost a tenth of a lookup.
        pools.connection_from_host = lru_cache(1)(pools.connection_from_host)  # type: ignore[method-assign,assignment]
        self._pools, self._retry, self._process = pools, _retry(self.timeout), os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Connections, (self._server, self.timeout)

    def close(self) -> None:
        self._pools.connection_from_url(self.url).close()
        self._pools.clear()
        self._open()

    def json(self, route: str, query: dict[str, Any], body: bytes = b"") -> Any:
        return self._parse(self.request(route, query, body))

    def request(
        self, route: str, query: dict[str, Any], body: bytes = b""
    ) -> urllib3.BaseHTTPResponse:
        """The reply if it is a success, and else the error that a local store would raise."""
        headers = {"Content-Type": "application/json"} if body else {}
        return self._send(route, query, headers, body)

    @contextmanager
    def stream(
        self, route: str, query: dict[str, Any], headers: dict[str, str]
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Send a request, and give the reply with its body unread. The body may be a byte range."""
        reply = self._send(route, query, headers, is_whole=False)
        try:
            yield reply
        finally:
            reply.close()
            reply.release_conn()

    def _send(
        self,
        route: str,
        query: dict[str, Any],
        headers: dict[str, str],
        body: bytes = b"",
        is_whole: bool = True,
    ) -> urllib3.BaseHTTPResponse:
        asked = "&".join([f"{name}={quote(str(value), ',:')}" for name, value in query.items()])
        if len(asked) > _LONGEST_ADDRESS:
            raise TooLarge("That is too long to send to a server. Use a local store.")
        if self._process != os.getpid():  # A forked child would read its parent's replies.
            self._open()
        try:
            reply = self._pools.urlopen(
                "POST" if body else "GET",
                f"{self.url}/v1/{route}?{asked}",
                body=body or None,
                headers=headers | self._login,
                retries=self._retry,
                preload_content=is_whole,
            )
        except (HTTPError, ValueError) as error:
            cause = getattr(error, "reason", None) or error
            self._check_admitted(_tunnel_status(cause))
            raise self._unreachable(cause) from error
        self._check_admitted(reply.status)
        if reply.status not in ((200,) if is_whole else (200, 206)):
            if not (message := self._parse(reply).get("error")):
                raise self.stranger()
            raise _ERRORS.get(reply.status, StoreError)(message)
        return reply

    def _parse(self, reply: urllib3.BaseHTTPResponse) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(record := json.loads(reply.data.decode()), dict):
                return record
        raise self.stranger()

    def _check_admitted(self, status: int | None) -> None:
        """Raise an error if the status is that of a gate on the way to nimcore."""
        if status in _BUSY:
            raise ServerBusy(
                f"Could not reach {self.url}: it or its proxy still answers {status}.",
                "Try again later. A longer timeout allows a longer wait.",
            )
        if status in (502, 504):
            raise self._unreachable(f"its proxy answers {status}")
        if status == 407:
            scheme = self.url.partition(":")[0]
            where = self._proxy.url if self._proxy else f"on the way to {self.url}"
            raise StoreError(
                f"The proxy {where} wants a login, and got no right one.",
                f"Put it in ${scheme}_proxy, as in http://USER:PASSWORD@proxy:3128.",
            )
        if status in (401, 403) and self._login:
            raise StoreError(f"{self.url} refused the login.", "Check the user and the password.")
        if status == 401:
            example = self.url.replace("://", "://USER:PASSWORD@", 1)
            raise StoreError(f"{self.url} wants a login.", f"Put it in the address: {example}")
        if status == 403:
            raise StoreError(f"{self.url} or a proxy forbids that.", "Ask who runs it for access.")

    def _unreachable(self, cause: object) -> Unreachable:
        way = f" through the proxy {self._proxy.url}" if self._proxy else ""
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            advice = "If you trust its certificate, name that file in $SSL_CERT_FILE."
        elif isinstance(cause, ProxyError):
            advice = "Check the proxy, or add the server's host to $no_proxy."
        else:
            advice = "Is `nimcore serve` running there?"
        cause = cause.original_error if isinstance(cause, ProxyError) else cause
        cause = getattr(cause, "__cause__", None) or cause
        return Unreachable(f"Could not reach {self.url}{way}: {cause}.", advice)

    def stranger(self) -> StoreError:
        return StoreError(f"{self.url} did not answer as nimcore does. Check the address.")


def _login_header(name: str, address: Address) -> dict[str, str]:
    if address.login is None:
        return {}
    # urllib3's own helper takes only Latin-1, where browsers and curl send UTF-8.
    return {name: f"Basic {b64encode(address.login.encode(errors='replace')).decode()}"}
