"""Hunts on a real Dask cluster, and the budgets and times by which a researcher plans."""

import _thread
import errno
import json
import os
import shutil
import threading
from time import monotonic, sleep
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

import nimcore
from nimcore.base import clusters, jobs
from nimcore.storage.hunt_parts import bytes_on_disk
from tests.faults.processes import PATIENCE
from tests.hunting.support import assert_is_right, find_hunt

SETTINGS = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # The worker finds the kernels compiled, which would take more memory than it has.
    nimcore.hunt("0.106", 2**21, store=tmp_path_factory.mktemp("warm"))
    with (
        LocalCluster(n_workers=1, memory_limit="450MB", **SETTINGS) as workers,
        Client(workers, set_as_default=False) as connected,
    ):
        yield connected


def running(client):
    return sum(client.run(lambda: len(clusters._running)).values())


@pytest.mark.slow
def test_a_hunt_stops_at_its_share_of_the_worker(client, caplog):
    worker = client.run(os.getpid)
    found = nimcore.hunt("0.106", prefix=2**29, client=client)
    assert found.unsettled == found.upto + 1 > 10**6 and client.run(os.getpid) == worker
    assert "--memory-limit" in caplog.text
    assert_is_right(found)


@pytest.mark.slow
def test_a_hunt_that_no_worker_can_hold_is_not_sent(client):
    nimcore.hunt("0.106", 45_000_000, prefix=45_000_000)
    (row,) = nimcore.hunt(["0.106"], client=client)
    assert "--memory-limit" in row.error and row.upto == 45_000_000


@pytest.mark.slow
def test_ctrl_c_reaches_the_worker_and_brings_its_work_home(client, caplog):
    def has_hunted():
        return any(job._began for job in clusters._running)

    def interrupt():
        limit = monotonic() + PATIENCE
        while not any(client.run(has_hunted).values()) and monotonic() < limit:
            sleep(0.05)
        _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        nimcore.hunt("0.106", client=client)
    assert not running(client) and "The hunts are kept" in caplog.text
    assert find_hunt("0.106").upto > 0 and nimcore.verify()[0].ok


@pytest.mark.slow
def test_time_reaches_the_worker(client, monkeypatch):
    monkeypatch.setattr(jobs, "_GRACE_SECONDS", PATIENCE)  # A slow worker may start late.
    found = nimcore.hunt("0.106", time=0.3, client=client)
    assert found.upto > 0 and found.period is None and not running(client)


@pytest.mark.slow
def test_time_holds_with_no_worker(cli, caplog):
    with LocalCluster(n_workers=0, **SETTINGS) as workers:
        given = "--time", "0.1s", "--scheduler", workers.scheduler_address
        assert "No worker has begun" in cli("hunt", "0.106", *given, status=3).stderr
    assert "the cluster has no worker" in caplog.text


def test_hunt_and_status_give_the_time_and_the_rate(cli):
    nimcore.compute("0.6", 999)
    told = cli("hunt", "0.106", "--upto", "1e15", "--time", "0.05s", status=3).stderr
    assert "heaps a second. At this rate --upto takes" in told
    found = find_hunt("0.106")
    hunted, computed = json.loads(cli("status", "--format", "json").stdout)
    assert (hunted["seconds"], hunted["rate"]) == (found.seconds, found.rate)
    assert found.rate > 0 and computed["seconds"] is computed["rate"] is None
    rows = nimcore.hunt(["0.106", "0.6"], 1000).to_dataframe()
    assert rows["rate"][0] == found.rate and rows["seconds"][0] == found.seconds


def test_a_rate_is_the_present_one_and_leaves_compiling_out(monkeypatch):
    pace = jobs.Pace()
    for now, compiled, done in ((0, 0, 0), (100, 0, 10), (160, 50, 1010), (170, 50, 2010)):
        monkeypatch.setattr(jobs, "perf_counter", lambda now=now: now)
        monkeypatch.setattr(jobs, "compiling_seconds", compiled)
        pace.note(done)
    assert pace.outlook(1_082_010) == ", 100 a second, about 3.0 h left"


@pytest.mark.parametrize("games", ["0.106", ["0.106"]])
def test_a_disk_that_is_nearly_full_stops_a_hunt_at_its_budget(monkeypatch, caplog, games):
    path = nimcore.hunt("0.106", 400_000).path
    room, fsync = bytes_on_disk(path) + 300_000, os.fsync

    def free():
        return room - sum(file.stat().st_size for file in path.parents[1].rglob("*.*"))

    def sync(descriptor):
        if free() < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free()))
    monkeypatch.setattr(os, "fsync", sync)
    found = nimcore.hunt(games, 900_000, prefix=600_000)
    found = found[0] if isinstance(games, list) else found
    assert (found.upto, found.unsettled) == (400_000, 400_001) and "of the disk free" in caplog.text


def test_a_lock_that_cannot_be_opened_is_the_error_of_its_row(monkeypatch):
    def refuse(path, *given, opener=os.open, **named):
        if str(path).endswith(".hunt.lock"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return opener(path, *given, **named)

    lock = next(nimcore.hunt("0.106", 999).path.parents[1].glob(".work/*.lock"))
    assert lock.stat().st_mode & 0o666 == 0o666
    monkeypatch.setattr(os, "open", refuse)
    (row,) = nimcore.hunt(["0.106"], 5000)
    assert "Permission denied" in row.error and row.upto == 999


def test_a_tiny_gap_is_made_sensible():
    assert nimcore.hunt("0.106", 20_000, prefix=1, gap=1).gap >= 500
