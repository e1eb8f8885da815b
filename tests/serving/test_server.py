"""The server as a process, on a store that changes."""

import asyncio
import os
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import h5py
import httpx
import numpy as np
import psutil
import pytest

import nimcore
from nimcore.errors import TooLarge
from nimcore.server import create_app, limits
from nimcore.server.catalog import Catalog
from nimcore.server.lanes import Lanes
from nimcore.storage import served_names
from tests import naive
from tests.serving.harness import KAYLES, publish, serving


def test_a_growing_table_is_picked_up_and_always_right(url, served):
    values = naive.octal_values("0.6", 2000)
    publish(served, "0.6", values[:101])
    done = threading.Event()

    def read():
        with nimcore.connect(url) as client:
            while True:
                was_done, table = done.is_set(), client.load("0.6")
                assert table[:].tolist() == values[: len(table)]
                if was_done:
                    return table.upto

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            for upto in range(200, 2001, 100):
                publish(served, "0.6", values[: upto + 1], np.uint16 if upto > 900 else np.uint8)
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [2000] * 3
    nimcore.load("0.6", store=served).path.unlink()
    with pytest.raises(nimcore.NotKnown):
        nimcore.connect(url).load("0.6")


def test_a_download_stays_one_version(http, served):
    cycle = np.array([0, 1], np.uint8)
    old = publish(served, "sub:1", np.tile(cycle, 15_000_000)).path.read_bytes()
    with http.stream("GET", "/v1/file?game=sub:1") as response:
        chunks = response.iter_bytes()
        first = next(chunks)
        publish(served, "sub:1", np.tile(cycle, 15_000_100))
        assert first + b"".join(chunks) == old
    assert http.head("/v1/file?game=sub:1").headers["etag"] != response.headers["etag"]


def test_damaged_and_foreign_files_hide_nothing(http, served):
    damaged = publish(served, "0.07", naive.octal_values("0.07", 300)).path
    assert http.get("/v1/period?game=0.07").json()["period"] == 34
    damaged.write_bytes(damaged.read_bytes()[:-100])
    (served / "notes.h5").write_text("not HDF5")
    (served / "folder.h5").mkdir()
    (served / "gone.h5").symlink_to(served / "nowhere")
    os.mkfifo(served / "pipe.h5")
    with h5py.File(served / "foreign.h5", "w") as file:
        file["x"] = [1]
    listing = http.get("/v1/tables").json()
    assert {"0.77", "0.161"} <= {table["game"] for table in listing["tables"]}
    assert len(listing["problems"]) == 3 and str(served) not in str(listing)
    assert http.get("/v1/values?game=kayles&upto=9").json()["values"] == KAYLES[:10]
    for address in ("values?game=0.07&upto=299", "file?game=0.07"):
        refusal = http.get(f"/v1/{address}")
        assert refusal.status_code == 500 and "damaged" in refusal.json()["error"]
    for path in (damaged, served / "notes.h5", served / "foreign.h5", served / "pipe.h5"):
        path.unlink()


def test_slow_work_holds_up_no_quick_work():
    started, release = threading.Event(), threading.Event()

    def slow(budget):
        budget.leave_loop()
        started.set()
        return release.wait(30)

    async def both():
        lanes = Lanes()
        waiting = [asyncio.create_task(lanes.run(slow)) for _ in range(50)]
        await asyncio.to_thread(started.wait)
        assert await lanes.run(lambda budget: 1) == await lanes.run(lambda budget: 1, "bulk")
        assert not any(task.done() for task in waiting)
        release.set()
        assert all(await asyncio.gather(*waiting))

    with ThreadPoolExecutor(1) as pool:  # Playwright may own this thread's event loop
        pool.submit(asyncio.run, both()).result()


def test_endless_work_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.01)

    def endless(budget):
        while True:
            budget.watch()

    with ThreadPoolExecutor(1) as pool, pytest.raises(TooLarge, match="work"):
        pool.submit(asyncio.run, Lanes().run(endless)).result()


def test_the_server_computes_nothing_and_has_no_cors(store):
    with serving(store) as server, httpx.Client(base_url=server.url, trust_env=False) as http:
        assert server.url.startswith("http://127.0.0.1:")
        assert http.get("/v1/tables").json()["tables"] == []
        assert http.get("/v1/lookup?game=0.161&position=1e7").status_code == 404
        reply = http.get("/v1/lookup?game=nim&position=1,2", headers={"Origin": "http://a.test"})
        assert reply.json()["grundy"] == 3
        assert "access-control-allow-origin" not in reply.headers
        assert http.post("/v1/lookup", json={"game": "nim", "positions": [[1, 2]]}).json()["to"]
        if psutil.LINUX:
            libraries = [mapped.path for mapped in psutil.Process(server.pid).memory_maps()]
            assert any("h5py" in path for path in libraries)
            assert not any("numba" in path or "llvmlite" in path for path in libraries)
    assert not store.exists()
    assert server.returncode == 130 and "Traceback" not in server.log


def test_workers_and_cors(served):
    with serving(served, "--workers", "2", "--cors", "http://a.test/") as server:
        for origin, allowed in (("http://a.test", "http://a.test"), ("http://b.test", None)):
            reply = httpx.get(
                f"{server.url}/v1/period?game=kayles",
                headers={"Origin": origin},
                trust_env=False,
                timeout=60,
            )
            assert reply.json()["period"] == 12
            assert reply.headers.get("access-control-allow-origin") == allowed
        children = psutil.Process(server.pid).children()
        workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        assert len(workers) == 2
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.slow
def test_workers_answer_after_their_temporary_folder_is_removed(served, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with (
        serving(served, "--workers", "2") as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http,
    ):
        http.get("/healthz")
        (folder,) = tmp_path.glob("*-nimcore")
        shutil.rmtree(folder)
        for address in ("/healthz", "/v1/lookup?game=nim&position=1,2", "/metrics") * 4:
            assert http.get(address, headers={"Connection": "close"}).status_code == 200
    assert "Traceback" not in server.log


def test_no_request_waits_behind_the_status_table(served, monkeypatch):
    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr(Catalog, "status", lambda *_: [started.set(), release.wait(30)])

    async def ask():
        transport = httpx.ASGITransport(create_app(served))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            status = asyncio.create_task(http.get("/v1/status"))
            await asyncio.to_thread(started.wait)
            for address in ("/v1/tables", "/v1/overview?game=kayles&upto=99", "/metrics"):
                assert (await http.get(address)).status_code == 200
            assert not status.done()
            release.set()
            assert (await status).json() == [None, True]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, ask()).result()


def test_bad_options(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli("serve", "--port", taken.getsockname()[1], status=1).stderr
    assert "no origin" in cli("serve", "--cors", "a.test", status=2).stderr
    cli("serve", "--workers", "0", status=2)


def test_a_served_stores_name_lasts_and_is_its_own(tmp_path, monkeypatch):
    one, other = (served_names.name_of(tmp_path / name) for name in ("a b", "c"))
    assert served_names.name_of(tmp_path / "a b") == one != other
    assert nimcore.Store(one).path == tmp_path / "a b"
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another account"))
    for name in (one, "served:*", "served:"):
        with pytest.raises(nimcore.BadInput, match="account that runs its server"):
            nimcore.Store(name)
