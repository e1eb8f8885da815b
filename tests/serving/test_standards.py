"""What HTTP and OpenAPI ask of a server."""

import httpx
import pytest

import nimcore
from tests import naive
from tests.serving.harness import publish, serving


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A server whose store starts empty, and its client."""
    store = tmp_path_factory.mktemp("standards")
    with serving(store) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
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
