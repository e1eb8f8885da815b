"""What comes into a store, and what leaves it."""

import json
import os
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

import nimcore
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Folder
from nimcore.storage.scratch import Scratch
from nimcore.storage.work_files import STALE_SECONDS
from tests import naive
from tests.faults.forging import flip, save, values_offset
from tests.serving.harness import KAYLES, NIM, OPEN, publish


@pytest.fixture
def sent(tmp_path):
    """Makes a table's file, with a checksum that fits whatever it holds."""

    def make(spec, values, dtype=np.uint8):
        (folder := tmp_path / "sent").mkdir(exist_ok=True)
        made = publish(tmp_path / "theirs", spec, values, dtype).path
        return shutil.move(made, folder / f"{len(list(folder.iterdir()))}.h5")

    return make


def changed(values, cell):
    values = np.array(values)
    values[cell] ^= 1
    return values


def contents(store):
    return {
        path: path.read_bytes()
        for path in store.rglob("*")
        if path.is_file() and path.suffix != ".lock"
    }


def test_a_file_is_added_then_extended_and_never_replaces_a_longer_one(cli, store, sent):
    short, long = sent("0.161", OPEN[:500]), sent("0.161", OPEN, np.uint16)
    rows = json.loads(cli("import", short, long, short, long, "--format", "json").stdout)
    assert [row["status"] for row in rows] == ["added", "extended", "skipped", "skipped"]
    assert "values were recomputed" in rows[0]["summary"]
    assert contents(store) == {nimcore.load("0.161").path: long.read_bytes()}


def test_a_proof_is_gained_and_never_lost(store, sent, tmp_path):
    bare = tmp_path / "bare.h5"
    save(nimcore.Table(nimcore.game("0.77"), np.array(KAYLES, np.uint8)), bare)
    found = nimcore.import_files([sent("0.77", KAYLES[:300]), bare])
    assert [one.status for one in found] == ["added", "skipped"] and "proof" in found[1].summary
    found = nimcore.import_files([bare, sent("0.77", KAYLES)], store=tmp_path / "other")
    assert [one.status for one in found] == ["added", "extended"]


def test_piles_are_replaced_only_by_a_table_that_holds_them(store, sent):
    files = [sent("nim", naive.nim_values(bounds)) for bounds in ((3, 5), (5, 3), (5, 5))]
    assert [one.status for one in nimcore.import_files(files)] == ["added", "skipped", "extended"]


@pytest.mark.parametrize(
    ("spec", "ours", "theirs", "place"),
    [
        ("0.161", OPEN[:2000], changed(OPEN, [1234, 1500]), "heap 1234:"),
        ("0.161", OPEN, changed(OPEN[:99], 98), "heap 98:"),
        ("0.161", changed(OPEN[:99], 7), OPEN, "heap 7:"),
        ("0.77", KAYLES[:200], changed(KAYLES, 1000), "heap 1000:"),  # through the period
        ("nim", NIM, changed(NIM, (4, 2, 3))[:5], "piles 4,2,3:"),
    ],
    ids=range(5),
)
def test_two_that_disagree_name_the_first_heap(
    cli, store, sent, monkeypatch, spec, ours, theirs, place
):
    monkeypatch.setattr("nimcore.values.tables.PIECE", 100)
    publish(store, spec, ours)
    before = contents(store)
    assert f"disagree at {place}" in cli("import", sent(spec, theirs), status=1).stderr
    assert contents(store) == before


def test_marks_for_no_position_may_differ_in_type(store, tmp_path):
    table = nimcore.compute("slide:max=3", (4, 4))
    wide = np.where(table.values == 255, 65535, table.values.astype(np.uint16)).astype(np.uint16)
    save(nimcore.Table(table.game, wide, invalid=65535), tmp_path / "w.h5")
    assert nimcore.import_files(tmp_path / "w.h5")[0].status == "skipped"


def test_damaged_and_forged_files_stay_out_and_the_others_come_in(cli, store, sent, tmp_path):
    flipped, cut, false_period, external = (sent("0.77", KAYLES) for _ in range(4))
    flip(flipped, values_offset(flipped) + 12)
    cut.write_bytes(cut.read_bytes()[:-9])
    with h5py.File(false_period, "r+") as file:
        file.attrs["preperiod"] = 70
    (outside := tmp_path / "outside").write_bytes(bytes(KAYLES))
    with h5py.File(external, "r+") as file:
        del file["grundy"]
        file.create_dataset("grundy", (len(KAYLES),), np.uint8, external=str(outside))
    wrong, text = sent("0.161", changed(OPEN, 77)), shutil.copy(__file__, tmp_path / "text.h5")
    bad = flipped, cut, false_period, external, wrong, text
    printed = cli("import", *bad, sent("nim", NIM), status=1)
    errors = printed.stderr.splitlines()
    assert [line.split()[1] for line in errors] == list(map(str, bad))
    assert all(line.endswith("It was not stored.") for line in errors) and "heap 77" in errors[4]
    assert list(contents(store)) == [nimcore.load("nim").path] and "added" in printed.stdout
    with pytest.raises(nimcore.DamagedTable, match="heap 77"):
        nimcore.import_files(wrong)
    assert "no file" in cli("import", tmp_path / "absent.h5", status=2).stderr
    assert "`pull`" in cli("import", "http://127.0.0.1:8000", status=2).stderr


@pytest.mark.parametrize(
    ("spec", "values", "cell", "place"),
    [("0.161", OPEN, 77, "heap 77"), ("nim", NIM, (4, 2, 3), "piles 4,2,3")],
)
def test_the_kernels_find_a_wrong_value(sent, spec, values, cell, place):
    with pytest.raises(nimcore.DamagedTable, match=f"{place}: it has .* the rules give"):
        nimcore.import_files(sent(spec, changed(values, cell)))
    assert f"all {np.size(values):,} values" in nimcore.import_files(sent(spec, values))[0].summary


def test_hunts_are_compared_with_hunts_and_tables(store, tmp_path):
    def hunted(name, upto):
        return nimcore.hunt("0.106", upto, prefix=2**15, store=tmp_path / name)

    short, long = hunted("short", 100_000), hunted("long", 200_000)
    found = nimcore.import_files([short.path, tmp_path / "long", short.path])
    assert [one.status for one in found] == ["added", "extended", "skipped"]
    assert nimcore.lookup("0.106", 150_000).grundy == long.table()[150_000]
    window = np.array(short.front.values)
    window[-3] = window[-3] == 0
    forged = replace(short, front=short.front._replace(window=window))
    save(forged, tmp_path / "forged.h5")
    table = publish(tmp_path / "table", "0.106", changed(long.prefix[:999], 500))
    for path, heap in ((tmp_path / "forged.h5", short.upto - 2), (table.path, 500)):
        with pytest.raises(
            nimcore.DamagedTable, match=f"stored hunt of 0.106 disagree at heap {heap}:"
        ):
            nimcore.import_files(path)
    with pytest.raises(nimcore.DamagedTable, match="forged"):
        nimcore.import_files(tmp_path / "forged.h5", deep=True, store=tmp_path / "empty")


def test_a_damaged_hunt_does_not_keep_a_table_out(store, sent, caplog):
    (hunt := Folder().file(nimcore.game("0.77"), kind=HUNTS)).parent.mkdir(parents=True)
    hunt.write_text("damaged")
    assert nimcore.import_files(sent("0.77", KAYLES))[0].status == "added"
    assert str(hunt) in caplog.text


def test_remove_asks_and_deletes_only_that_game(cli, store):
    kept = publish(store, "0.161", OPEN).path, nimcore.compute("sub:1,2:misere", 9).path
    publish(store, "sub:1,2", naive.nim_values((2,)))
    publish(store, "nim", NIM).path.write_text("damaged")
    publish(store, "nim", naive.nim_values((2, 2)))
    nimcore.quotient("0.77")
    hunt = nimcore.hunt("0.106", 100_000, prefix=2**15)
    (parts := hunt.path.with_suffix(".parts")).mkdir(exist_ok=True)
    (parts / "part.raw").write_text("values")
    folder = Folder()
    folder.work_file(folder.file(nimcore.game("0.6")), "download").write_text("begun")
    before, games = contents(store), ("nim", "sub:1,2", "0.106", "0.6", "kayles:misere")
    for answer in ("n\n", ""):
        assert "7 files" in cli("remove", *games, stdin=answer, status=1).stderr
    assert "nothing of 0.77." in cli("remove", "nim", "kayles", "--yes", status=3).stderr
    with folder.writing(hunt.path):
        assert "writing it" in cli("remove", *games, "--yes", status=1).stderr
    assert contents(store) == before
    assert "Removed 7 files" in cli("remove", *games, stdin="y\n").stdout
    assert set(contents(store)) == set(kept) and not parts.exists()
    assert nimcore.remove("0.161") == [kept[0]] and not list(store.rglob("0.161*"))


def test_the_saved_cells_of_a_larger_grid_are_not_stale(cli, store):
    folder, table = Folder(), publish(store, "nim", NIM)
    Scratch(folder, table.path, 0, "rows").save(np.array(OPEN, np.uint8))
    cli("list")
    assert Scratch(folder, table.path, 0, "rows").recover().tolist() == OPEN


def test_list_gives_the_disk_used_and_clears_what_is_stale(cli, store):
    folder, table = Folder(), publish(store, "0.161", OPEN[:100])
    fresh, passed, busy = (folder.file(nimcore.game(spec)) for spec in ("0.6", "0.77", "0.7"))
    for path, start in ((table.path, 100), (fresh, 0), (passed, 50)):
        Scratch(folder, path, start).save(np.array(OPEN, np.uint8))
    publish(store, "0.77", KAYLES)
    for path, suffix in (
        (table.path, "draft"),
        (busy, "draft"),
        (fresh, "download"),
        (passed, "download"),
    ):
        folder.work_file(path, suffix).write_text("left")
    for file in (store / ".work").iterdir():
        if file != folder.work_file(fresh, "download"):
            os.utime(file, (0, file.stat().st_mtime - STALE_SECONDS - 9))
    with folder.writing(busy):
        printed = cli("list").stderr
    left = {(file.name.split("-")[0], file.suffix) for file in contents(store / ".work")}
    saved = {(spec, suffix) for spec in ("0.161", "0.6") for suffix in (".u8", ".checkpoint")}
    assert left == saved | {("0.7", ".draft"), ("0.6", ".download")}
    assert len(Scratch(folder, table.path, 100).recover()) == len(OPEN) - 100
    assert f"{sum(map(len, contents(store).values())) / 1000:.1f} kB on disk" in printed
    rows = json.loads(cli("list", "--format", "json").stdout)
    assert [row["disk"] for row in rows] == [os.path.getsize(row["path"]) for row in rows]
