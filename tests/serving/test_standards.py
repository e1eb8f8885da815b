"""What HTTP and OpenAPI ask of a server."""

import asyncio
import shlex
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

import nimcore
from nimcore.server import create_app
from tests import naive
from tests.serving.harness import publish, serving

ORIGIN = "http://127.0.0.1:1"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A server whose store starts empty, and its client."""
    store = tmp_path_factory.mktemp("standards")
    with (
        serving(store, "--cors", ORIGIN) as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        yield store, client


def changes_and_is_not_immutable(client, address, change):
    before = client.get(address)
    change()
    after = client.get(address)
    assert before.status_code == after.status_code == 200
    assert before.content != after.content
    assert "immutable" not in before.headers["cache-control"]


def test_a_win_whose_value_may_come(own):
    store, client = own
    address = "/v1/lookup?game=wythoff&position=900,1001"
    changes_and_is_not_immutable(
        client, address, lambda: nimcore.compute("wythoff", "900,1001", store=store)
    )
    assert client.get(address).json()["grundy"] == 1472
    assert "immutable" in client.get("/v1/lookup?game=nim&position=3,4").headers["cache-control"]


def test_a_type_that_may_widen(own):
    store, client = own
    publish(store, "sub:1-400", range(100))
    changes_and_is_not_immutable(
        client,
        "/v1/values?game=sub:1-400&upto=9&format=npy",
        lambda: publish(store, "sub:1-400", range(300), "u2"),
    )


def test_the_moves_of_a_sum_stay_as_they_are_when_a_period_is_proved(own):
    store, client = own
    values = naive.octal_values("0.77", 400)
    addresses = [f"/v1/lookup?game=0.77&position={heap},5&moves=99" for heap in range(100, 160, 7)]
    publish(store, "0.77", values[:160])
    before = [client.get(address) for address in addresses]
    assert publish(store, "0.77", values).period
    assert [reply.text for reply in before] == [client.get(address).text for address in addresses]
    assert all("immutable" in reply.headers["cache-control"] for reply in before)


@pytest.mark.parametrize("wanted", ["bytes=0-9", "bytes=999999999-"])
def test_head_ignores_a_range(http, wanted):
    whole = http.get("/v1/file?game=0.161")
    head = http.head("/v1/file?game=0.161", headers={"range": wanted})
    assert (head.status_code, int(head.headers["content-length"])) == (200, len(whole.content))
    assert "content-range" not in head.headers


def test_the_description_allows_no_number_that_is_refused(http):
    ends = 0
    for path, methods in http.get("/v1/openapi.json").json()["paths"].items():
        parameters = methods.get("get", {}).get("parameters", [])
        examples = {given["name"]: given["example"] for given in parameters if "example" in given}
        for given in parameters:
            if given["schema"].get("type") == "integer":
                for end in ("minimum", "maximum"):
                    reply = http.get(path, params=examples | {given["name"]: given["schema"][end]})
                    assert reply.status_code in (200, 404), (path, given, reply.text)
                    ends += 1
    assert ends >= 10


def test_addresses_hold_under_a_prefix(served):
    async def ask():
        mounted = Starlette(routes=[Mount("/nim", create_app(served))])
        async with httpx.AsyncClient(transport=httpx.ASGITransport(mounted)) as client:
            description = await client.get(f"{root}v1/openapi.json")
            moved = await client.get(f"{root}v1/period/?game=sub:1%2C2+")
            return description, moved, await client.get(f"{root}v1/nothing/")

    root = "https://127.0.0.1/nim/"
    with ThreadPoolExecutor() as pool:  # the browser's loop may be running on this thread
        description, moved, missing = pool.submit(asyncio.run, ask()).result()
    assert urljoin(str(description.url), description.json()["servers"][0]["url"]) == root
    assert moved.headers["location"] == "../period?game=sub:1%2C2+"
    assert missing.status_code == 404


def test_a_trailing_slash_leads_to_the_route(http):
    assert http.get("/v1/tables/").headers["location"] == "../tables"
    assert "tables" in http.get("/v1/tables/", follow_redirects=True).json()


def test_semicolons_count_towards_the_limit_of_parts(http):
    assert (
        http.get("/v1/lookup", params={"game": "nim", "position": "1;" * 1001}).status_code == 413
    )


def test_every_reply_varies_by_origin_once_any_is_allowed(own):
    for headers in ({}, {"origin": "http://127.0.0.1:2"}, {"origin": ORIGIN}):
        reply = own[1].get("/v1/lookup?game=nim&position=1", headers=headers)
        assert "origin" in reply.headers["vary"].lower()


@pytest.mark.parametrize(
    "question",
    [
        "table?game=minim",
        "table?game=0.1[37]",
        "values?game=0.6&upto=1e6",
        "lookup?game=kayles:misere&position=1e9",
    ],
)
def test_advice_names_the_store_but_not_its_path(own, question):
    store, client = own
    error = client.get(f"/v1/{question}").json()["error"]
    *_, option, name = shlex.split(error.rpartition(": ")[2])
    assert option == "--store" and nimcore.Store(name).path == store
    assert store.name not in error and error.count("--store") == 1
