"""Surveys on a real cluster of separate processes."""

import json
import os
import pickle
import socket

import psutil
import pytest
from distributed import Client, LocalCluster

import nimcore
from nimcore.base import clusters

GAMES = ["0.??", "subsets:1-7"]


@pytest.fixture(scope="module")
def workers_store(tmp_path_factory):
    return tmp_path_factory.mktemp("workers") / "store"


@pytest.fixture(scope="module")
def client(workers_store):
    nimcore.survey(GAMES, 600, store=workers_store.with_name("warm"))  # compiles once for all
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            env={"NIMCORE_STORE": str(workers_store)},
        ) as workers,
        Client(workers, set_as_default=False) as connected,
    ):
        yield connected


def test_a_scheduler_gives_the_same_rows(cli, client):
    command = ["survey", "0.?7", "sub:1,3,4", "--upto", 600, "--format", "json", "--fresh"]
    there = cli(*command, "--scheduler", client.scheduler.address).stdout
    assert there == cli(*command).stdout
    assert len(json.loads(there)) == 9


def test_a_family_gives_the_same_rows_and_records(client):
    for records in (False, True):
        here = nimcore.survey("subsets:1-9", records=records)
        assert nimcore.survey("subsets:1-9", records=records, client=client, resume=False) == here


def test_a_worker_killed_midway_changes_no_row(client, workers_store):
    victim = min(client.run(os.getpid).values())
    killed_at = []

    def kill(done, wanted):
        if done > 20 and not killed_at:
            psutil.Process(victim).kill()
            killed_at.append(done)

    rows = nimcore.survey(GAMES, 600, client=client, progress=kill)
    assert killed_at[0] < len(rows)
    assert rows == nimcore.survey(GAMES, 600, resume=False)
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert not workers_store.exists()


def test_a_worker_of_another_version_is_not_trusted(client, monkeypatch):
    monkeypatch.setattr(clusters, "VERSION", "0.0.0")
    assert "Install 0.0.0" in nimcore.survey("0.77", 200, client=client)[0].error


def test_what_is_sent_by_name_is_where_every_version_looks_for_it():
    for sent in clusters._Parcel, clusters._run, clusters._stop_tasks, clusters.memory_share:
        assert b"nimcore.base.executors" in pickle.dumps(sent)


def test_a_scheduler_that_is_not_there(cli, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert "dask scheduler" in cli("survey", "0.77", "--scheduler", address, status=1).stderr
    assert "no address" in cli("survey", "0.77", "--scheduler", "no such", status=2).stderr
