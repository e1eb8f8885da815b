import pickle
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nimcore
from tests.serving.harness import KAYLES, kayles

at = np.s_


@pytest.fixture
def client(url):
    with nimcore.connect(url) as client:
        yield client


def outcome(table, index):
    try:
        found = table[index]
    except nimcore.NimcoreError as error:
        return type(error)
    return (
        type(found).__name__,
        np.asarray(found).dtype,
        np.shape(found),
        np.asarray(found).tolist(),
    )


@pytest.mark.parametrize("game", ["kayles", "0.161"])
def test_one_axis_is_indexed_as_a_local_table_is(client, served, game):
    local, remote = nimcore.load(game, store=served), client.load(game)
    assert (remote.upto, remote.period, len(remote)) == (local.upto, local.period, len(local))
    for index in [
        *(5, np.int64(7), "1e3", 10**30, -1, 1.5, True, (4,)),
        *(at[:], at[10:20], at[20:10], at[::7], at[50:3:-2], at[::-1], at[990:4000], at[::0]),
        *(at[10**30 : 10**30 + 30], at[10**30 : 10**30 + 30 : 4], at[: 10**15]),
        *([], [3, 1, 3], [1, 10**25], [-1], ["2^9"], range(9), np.arange(12).reshape(3, 4)),
        *(np.array([2**64 - 1], np.uint64), np.array([0.5]), np.array([True])),
    ]:
        wanted = outcome(local, index)
        if wanted is nimcore.NotKnown and index == at[: 10**15]:
            continue  # too long as well, and either refusal is right
        assert outcome(remote, index) == wanted, index


def test_several_axes_are_indexed_as_a_local_table_is(client, served):
    local, remote = nimcore.load("nim", store=served), client.load("nim", piles=3)
    assert remote.upto == local.upto and np.array_equal(remote, local)
    for index in [
        *(at[1, 2, 3], at[1], at[:, 2], at[::-1, 1:3, 4], at[[1, 2], :, [3, 4]], at[2:2]),
        *(at[1, 2, 8], at[1, 2, 3, 4], at[-1, 0, 0], at[:9], at[[6], 0, 0]),
    ]:
        assert outcome(remote, index) == outcome(local, index), index


def test_arrays_past_the_servers_limits_go_in_pieces(client):
    heaps = np.random.default_rng(1).integers(100, 10**12, 1_100_000)
    table, cycle = client.load("kayles"), np.array(KAYLES[96:108])
    assert np.array_equal(table[heaps], cycle[heaps % 12])
    assert np.array_equal(table[100:1_200_000], cycle[np.arange(100, 1_200_000) % 12])


@pytest.mark.parametrize(
    ("game", "position"),
    [("kayles", [5, 8, 11]), ("kayles", 2), ("kayles", 10**40), ("nim", "2^70,3"), ("0.161", 0)],
)
def test_lookup_is_the_local_one(client, served, game, position):
    assert client.lookup(game, position, 3) == nimcore.lookup(game, position, 3, store=served)


def test_periods_tables_and_errors(client):
    assert client.period("kayles") == nimcore.Period(71, 12)
    assert client.period("0.161") is None
    assert "0.77" in [table.game.spec for table in client.tables()]
    with pytest.raises(nimcore.NotKnown, match="nimcore compute"):
        client.lookup("0.161", 10**9)
    with pytest.raises(nimcore.TooLarge):
        client.lookup("nim", [1] * 2000)


def test_threads_share_a_client_and_it_pickles(client):
    with ThreadPoolExecutor(4) as pool:
        values = pool.map(lambda heap: client.lookup("kayles", heap).grundy, range(200))
        assert list(values) == list(map(kayles, range(200)))
    with pickle.loads(pickle.dumps(client)) as copy:
        assert copy.lookup("nim", 3).grundy == 3


def test_a_closed_connection_is_opened_again(client):
    client.lookup("nim", 3)
    client._connections._pools.connection_from_url(client.url).pool.queue[-1].sock.shutdown(
        socket.SHUT_RDWR
    )
    assert client.lookup("nim", 4).grundy == 4


def test_addresses(url):
    with nimcore.connect(f" {url.removeprefix('http://')}/") as client:
        assert client.lookup("nim", 3).grundy == 3
    for address in ("", "ftp://127.0.0.1", "http://127.0.0.1:port", 8000):
        with pytest.raises(nimcore.BadInput):
            nimcore.connect(address)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(nimcore.StoreError, match="nimcore serve"):
            nimcore.connect(f"127.0.0.1:{deaf.getsockname()[1]}").lookup("nim", 3)
