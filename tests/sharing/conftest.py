from types import SimpleNamespace

import httpx
import pytest

import nimcore
from tests.serving.conftest import browser  # noqa: F401
from tests.serving.harness import KAYLES, NIM, OPEN, publish, serving


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    """A server with tables, an open and a solved hunt, and a quotient."""
    store = nimcore.Store(tmp_path_factory.mktemp("origin"))
    publish(store, "0.77", KAYLES)
    publish(store, "0.161", OPEN)
    publish(store, "nim", NIM)
    nimcore.quotient("0.77", store=store)
    hunts = store.hunt("0.106", 100_000, prefix=2**15), store.hunt("0.56", prefix=1000)
    with (
        serving(store.path) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http,
    ):
        yield SimpleNamespace(
            store=store, url=server.url, http=http, open=hunts[0], solved=hunts[1]
        )
    assert "Traceback" not in server.log
