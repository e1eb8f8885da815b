import httpx
import pytest
from playwright.sync_api import sync_playwright

from tests.serving.harness import KAYLES, NIM, OPEN, publish, serving, tool


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The store of the shared server. A test that adds to it uses a game of its own."""
    store = tmp_path_factory.mktemp("served")
    publish(store, "0.77", KAYLES)
    publish(store, "0.161", OPEN)
    publish(store, "nim", NIM)
    return store


@pytest.fixture(scope="session")
def url(served):
    with serving(served) as server:
        yield server.url
    assert "Traceback" not in server.log


@pytest.fixture(scope="session")
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    path = tool("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, url):
    """Fails its test on any script error, and on any request that leaves the server."""
    page, faults = browser.new_page(base_url=url, has_touch=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults
