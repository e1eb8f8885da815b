"""A check must pass sound hunts, and fail each kind of false one, whatever its checksum."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from distributed import Client, LocalCluster

import nimcore
from nimcore import DamagedTable, Period
from nimcore.engine.replays import Replay
from nimcore.hunts import check_hunt, find_hunt, hunt, hunt_inventory
from nimcore.values.hunts import Hunt, Waypoint
from tests import naive


@pytest.fixture(scope="module")
def proved(tmp_path_factory):
    found = hunt("0.56", store=tmp_path_factory.mktemp("proved"), prefix=1000, gap=20_000)
    assert len(found.prefix) < found.period.preperiod
    return found


def changed(values, index):
    values = values.copy()
    values[index] = values[index - 1] if values[index - 1] != values[index] else values[index - 2]
    return values


def test_a_sound_hunt_passes_and_the_check_says_what_it_did(proved):
    assert "no value was recomputed" in check_hunt(proved.path).summary
    steps = []
    check = check_hunt(proved.path, deep=True, progress=lambda *step: steps.append(step))
    assert "prove its period" in check.summary
    assert len(steps) == check.stretches
    assert steps[-1] == (proved.count, proved.count)


@pytest.mark.parametrize(
    ("game", "upto"),
    [("0.106", 200_001), ("0.104", 50_000), ("0.165", None), ("grundy", 9000), ("0.6", 0)],
)
def test_sound_hunts_pass(game, upto):
    check_hunt(hunt(game, upto, prefix=64, gap=999).path, deep=True)


@pytest.mark.parametrize("game", ["0.007", "4.37", "0.7442", "grundy", "0.3101"])
def test_the_plain_kernel_agrees_with_the_definition(game):
    values = np.array(naive.octal_values(game, 600), np.uint8)
    table = Hunt(nimcore.game(game), values, np.bincount(values[1:]), int(values.argmax()))
    check_hunt(table, deep=True)
    wrong = changed(values, 600)
    if wrong[600] != values[600]:
        with pytest.raises(DamagedTable, match="600"):
            check_hunt(replace(table, prefix=wrong), deep=True)


def forgeries(sound):
    first, period = sound.period.preperiod, sound.period.period
    points = list(sound.waypoints)
    points[5] = Waypoint(points[5].heap, changed(points[5].window, -1))
    moved = sound.histogram.copy()
    moved[1:3] += [1, -1]
    return {
        "do not repeat": {"period": Period(first - 1, period)},
        "repeat as its period": {"period": Period(first, period // 2)},
        "its period is not the least": {"period": Period(first, 2 * period)},
        "preperiod is not the least": {"period": Period(first + 1, period)},
        "far enough": {"period": Period(first, 10**6 * period)},
        "waypoint|heap": {"waypoints": tuple(points)},
        "heap": {"prefix": changed(sound.prefix, 9000)},
        "histogram": {"histogram": moved},
        "largest value": {"max_at": sound.max_at + 1},
        "rare heaps": {"rare": sound.rare[1:]},
        "out of order": {"waypoints": sound.waypoints[::-1]},
    }


def test_false_hunts_fail_although_their_checksums_hold(proved, store):
    folder = nimcore.Store(store)
    folder.work_file(store, "").parent.mkdir(parents=True)
    for fault, change in forgeries(proved).items():
        folder.publish_hunt(replace(proved, **change))
        with pytest.raises(DamagedTable, match=fault):
            check_hunt(store / "hunts" / proved.path.name, deep=True)


def test_guesses_that_no_one_certified_fail():
    """Past a rare heap the guess is wrong, however well its waypoints follow from each other."""
    longer = hunt("0.034", 300_000)
    room = np.pad(longer.histogram, (0, 1))
    room[-1] = 1
    ahead = replace(
        longer, histogram=room, front=Waypoint(10**6, longer.prefix[-longer.window_length :])
    )
    values = np.concatenate(([0], Replay(ahead).read(1, 374_500)))
    front = Waypoint(len(values), values[-longer.window_length :].astype(longer.prefix.dtype))
    false = replace(longer, front=front, histogram=np.bincount(values[1:]), gap=1)
    with pytest.raises(DamagedTable, match="374,473"):
        check_hunt(false, deep=True)


@pytest.mark.parametrize("name", ["period", "windows", "prefix", "cut"])
def test_a_changed_file_is_never_read(name, cli):
    path = hunt("0.56", prefix=1000).path
    if name == "cut":
        path.write_bytes(path.read_bytes()[:5000])
    else:
        with h5py.File(path, "r+") as file:
            if name in file.attrs:
                file.attrs[name] += 144
            else:
                file[name][3] ^= 1
    with pytest.raises(DamagedTable):
        find_hunt("0.56")
    assert "damaged" in cli("hunt", "0.56", status=1).stderr
    assert [len(found) for found in hunt_inventory()] == [0, 1]


def test_a_cluster_checks_without_a_shared_disk(proved):
    alone = replace(proved, path=None)
    expected = check_hunt(alone, deep=True)
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        assert check_hunt(alone, deep=True, client=client) == expected
        with pytest.raises(DamagedTable):
            check_hunt(replace(alone, **forgeries(proved)["heap"]), deep=True, client=client)
