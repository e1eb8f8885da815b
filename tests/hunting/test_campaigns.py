"""Many hunts at once: on threads, on a cluster, and the sharing of time and budgets."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from distributed import Client, LocalCluster

import nimcore
from nimcore.base import jobs
from nimcore.base.jobs import Job
from nimcore.cli import output
from nimcore.hunts import hunter, schedule
from nimcore.hunts.options import read_options
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Folder
from nimcore.storage.hunt_parts import bytes_on_disk
from nimcore.values.holdings import Span
from nimcore.values.hunts import Needs
from tests.hunting.support import assert_is_right, find_hunt, slide_early

OPEN = ["0.106", "0.104", "0.454"]


def test_several_games_give_the_records_of_each_alone(cli, tmp_path):
    options = "--upto", 30_000, "--prefix", 1, "--format", "json"
    result = cli("hunt", "0.07", "0.137", "0.10?", "--distinct", *options)
    records = json.loads(result.stdout)
    assert [record["game"] for record in records][:2] == ["0.07", "0.1"]
    assert "proved" in result.stderr and "open" in result.stderr
    for record in records:
        status = 0 if record["proved"] else 3
        alone = json.loads(cli("hunt", record["game"], *options, status=status).stdout)
        assert record == alone | {"error": None} | {key: record[key] for key in ("seconds", "rate")}
        assert_is_right(find_hunt(record["game"]))
    assert cli("hunt", *OPEN, "--upto", 9, "--format", "csv").stdout.startswith("game,proved,")
    assert cli("hunt", *OPEN, "--upto", 9).stdout.split()[:2] == ["game", "upto"]


def test_one_failure_spares_the_rest(cli, monkeypatch):
    nimcore.hunt("0.454", 100).path.write_bytes(b"no hunt")
    pursue = hunter.Hunter.pursue

    def failing(self):
        assert self.snapshot().game.spec != "0.104", "on purpose"
        pursue(self)

    monkeypatch.setattr(hunter.Hunter, "pursue", failing)
    result = cli("hunt", "nim", *OPEN, "--upto", 5000, "--format", "json", status=1)
    nim, sound, broken, damaged = json.loads(result.stdout)
    assert (sound["upto"], sound["error"]) == (5000, None)
    for record, cause in (nim, "cannot be hunted"), (broken, "on purpose"), (damaged, "damaged"):
        assert cause in record["error"] and cause in result.stderr


@pytest.fixture
def every_game_gets_a_turn(monkeypatch):
    """However slow the machine is."""
    monkeypatch.setattr(jobs, "_GRACE_SECONDS", 1e9)


def test_each_run_takes_every_game_further(every_game_gets_a_turn):
    seen, reached = [], [0, 0, 0]
    for _ in range(2):
        rows = nimcore.hunt(OPEN, time=0.3, jobs=2, prefix=1, standing=seen.append)
        assert all(row.upto > before for row, before in zip(rows, reached, strict=True))
        reached = [row.upto for row in rows]
    assert reached == [find_hunt(game).upto for game in OPEN]
    assert {spec for one in seen for spec in one.heaps} == set(OPEN)
    assert max(len(one.heaps) for one in seen) == 2


def played(spent, places, seconds):
    """The order of the turns and each game's time, by a clock that only turns move."""
    now, running, order, given = 0.0, [], [], Counter()
    known = {nimcore.game(f"sub:{at + 1}"): (Span((0,), False, s), 0) for at, s in enumerate(spent)}
    options = read_options(None, 1, None, None, None, None)
    turns = schedule.Schedule(known, options, Job(time=seconds, clock=lambda: now), 10**9, places)
    while True:
        while len(running) < places and (turn := turns.take(places)):
            running.append((now + turn.seconds, len(order), turn))
            order.append(list(known).index(turn.game))
            given[order[-1]] += turn.seconds
        if not running:
            return order, given, now
        now, _, turn = running.pop(running.index(min(running)))
        turns.end(turn.game, 0, True, None)


@pytest.mark.parametrize(
    ("games", "places", "seconds"), [(3, 2, 3), (85, 2, 850), (85, 16, 28_800)]
)
def test_the_time_is_shared_evenly(games, places, seconds):
    order, given, end = played([9.0] * (games - 1) + [1.0], places, seconds)
    even = seconds * places / games
    assert order[0] == games - 1, "the one that has had least goes first"
    assert end == pytest.approx(seconds, abs=0.1)
    assert 0.8 * even < min(given.values()) <= max(given.values()) < 1.2 * even


def test_a_campaign_that_goes_on_keeps_the_length_of_its_turns():
    fresh, _, _ = played([0.0] * 10, 2, 1000)
    resumed, _, _ = played([42.0] * 10, 2, 1000)
    assert len(resumed) <= len(fresh) - 2 * 10
    assert len(played([42.0] * 9 + [0.0], 2, 1000)[0]) == len(fresh), "a new game does not wait"


def test_a_log_gets_the_progress_of_one_hunt_and_of_its_check(cli, monkeypatch):
    monkeypatch.setattr(output, "LOG_SECONDS", 0)
    bounded = cli("hunt", "0.106", "--upto", 9999, status=3)
    assert "10,000 of 10,000 heaps\n" in bounded.stderr and "heaps\n" not in bounded.stdout
    assert re.search(r"(?m)^[\d,]+ heaps$", cli("hunt", "kayles").stderr)
    assert re.search(r"(?m)^[\d,]+ of [\d,]+ values$", cli("verify", "0.106", "--deep").stderr)


def test_a_game_that_needs_more_than_its_share_gets_it_or_says_so(monkeypatch, caplog, tmp_path):
    slide_early(monkeypatch)
    games = ["4.6703", *OPEN]
    needs = nimcore.hunt(games[0], 150_000, prefix=1, memory="1M", store=tmp_path / "one").needs
    budgets = {"memory": needs.memory * 3 // 2, "disk": needs.disk * 2}
    rows = nimcore.hunt(games, 150_000, prefix=1, gap=1000, jobs=4, **budgets)
    assert [row.upto for row in rows] == 4 * [150_000]
    assert sum(bytes_on_disk(row.path) for row in rows) <= budgets["disk"]
    caplog.clear()
    rows = nimcore.hunt(games, 150_000, prefix=1, memory="1M", jobs=4, store=tmp_path / "tight")
    assert [row.upto for row in rows] == [57_932, *3 * [150_000]]
    assert caplog.text.count("Go on with") == 1 and "may use 1.0 MB" in caplog.text


@pytest.mark.parametrize(("needed", "fits"), [(500_000, True), (650_000, False)])
def test_disk_that_another_turn_only_reserves_is_waited_for(needed, fits):
    known = {nimcore.game(spec): (Span((0,), False, 0), 100_000) for spec in OPEN[:2]}
    options = read_options(None, 1, None, None, None, None)._replace(disk=700_000)
    turns = schedule.Schedule(known, options, Job(), 10**9, 2)
    other, hungry = turns.take(2), turns.take(2)
    assert hungry.options.disk == other.options.disk == 350_000
    assert other.seconds == schedule.FIRST_TURN, "so that the wait is short"
    assert turns.end(hungry.game, 100_000, True, Needs(memory=0, disk=needed)) == fits
    assert turns.take(2) is None
    turns.end(other.game, 150_000, True, None)
    turn = turns.take(2)
    assert (turn.game, turn.options.disk) == (
        (hungry.game, 550_000) if fits else (other.game, 600_000)
    )


def test_a_hunt_keeps_its_waypoints_while_the_disk_holds_all():
    before = nimcore.hunt("0.106", 300_000, prefix=1, gap=2048)
    nimcore.hunt(OPEN, 300_001, prefix=1, disk=3 * bytes_on_disk(before.path), jobs=1)
    assert len(find_hunt("0.106").waypoints) == len(before.waypoints)


def test_a_game_that_another_program_hunts_waits_its_turn(every_game_gets_a_turn):
    folder = Folder()
    with folder.writing(folder.file(nimcore.game("0.106"), kind=HUNTS)):
        rows = nimcore.hunt(OPEN, 5000, time=0.2)
    assert [(row.upto is None, row.error) for row in rows] == [(True, None), *2 * [(False, None)]]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a terminal and signals")
def test_the_display_is_live_and_an_interruption_keeps_every_game():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "nimcore", "hunt", "0.106", "0.161", "--jobs", "2"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal) as process:
        os.close(terminal)
        try:
            while not re.search(rb"(?s)(?=.*106 at heap \S+, )(?=.*161 at heap \S+, )", shown):
                assert select.select([screen], [], [], 120)[0]
                shown += os.read(screen, 4096)
        finally:
            process.send_signal(signal.SIGTERM)
    os.close(screen)
    assert b"0 of 2 games finished" in shown
    assert [check.ok for check in nimcore.verify()] == [True, True]


def test_a_cluster_brings_the_hunts_home_though_a_worker_dies(monkeypatch, tmp_path, store):
    nimcore.hunt("0.106", 20_000, prefix=1)
    nimcore.compute("0.104", 30_000)
    monkeypatch.setenv("NIMCORE_STORE", str(tmp_path / "workers"))
    monkeypatch.setattr(schedule, "LONGEST_TURN", 0.05)
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, **settings) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        def kill(standing):
            if victims and len(standing.heaps) == 2:
                threading.Timer(0.1, os.kill, (victims.pop(), signal.SIGKILL)).start()

        options = {"prefix": 1, "store": store, "scheduler": workers.scheduler_address}
        rows = nimcore.hunt([*OPEN, "0.07"], 3_000_000, standing=kill, **options)
        alone = nimcore.hunt("0.106", 3_000_009, **options)
    assert [row.upto for row in rows[:3]] == 3 * [3_000_000] and not victims
    assert (rows[3].period, alone.upto) == (nimcore.Period(53, 34), 3_000_009)
    assert not (tmp_path / "workers").exists()
    for game in OPEN:
        assert_is_right(find_hunt(game, store))
