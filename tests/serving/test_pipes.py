import csv
import io
import json
import random
import subprocess

import numpy as np
import pytest

import nimcore
from nimcore.cli.stream import MAX_LINE
from nimcore.render.records import to_json
from tests.serving.harness import KAYLES, NIM, NIMCORE, ROOT, kayles, publish

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def tables(store):
    publish(store, "0.77", KAYLES)
    publish(store, "nim", NIM)


def answers(cli, stdin):
    return list(map(json.loads, cli("lookup", "kayles", "-", stdin=stdin).stdout.splitlines()))


def test_a_child_process_answers_each_line_before_the_next():
    with subprocess.Popen([*NIMCORE, "lookup", "kayles", "-"], cwd=ROOT, **PIPES) as child:
        for line, value in ((b"5,8,11\n", 3), (b"oops\n", None), (b"\n", None), (b"1e9\r", 1)):
            child.stdin.write(line)
            child.stdin.flush()
            reply = json.loads(child.stdout.readline())
            assert reply.get("grundy") == value and ("error" in reply) == (value is None)
        assert child.communicate(b"\n") == (b"", b"")
    assert child.returncode == 0


@pytest.mark.parametrize("moves", [0, 1, 3, 20])
@pytest.mark.parametrize("game", ["0.77", "0.161", "4.7", "0.3F", "sub:1,3,4"])
def test_streamed_lines_are_those_of_single_lookups(cli, game, moves):
    nimcore.compute(game, 60)
    chance = random.Random(moves)
    positions = [
        ",".join(str(chance.randrange(largest)) for _ in range(chance.randint(1, 4)))
        for largest in (4, 12, 60) * 80
    ]
    printed = cli("lookup", game, "-", "--moves", moves, stdin="\n".join(positions)).stdout
    wanted = [to_json(nimcore.lookup(game, position, moves).record()) for position in positions]
    assert printed.splitlines() == wanted


def test_bad_lines_get_error_lines(cli):
    replies = answers(
        cli, b'4\n-1\n\xff\x00\n5"8\n"1,500",6\n1,5;6\n' + b"1" * (2 * MAX_LINE) + b"\n7"
    )
    assert [reply.get("line") for reply in replies] == [None, 2, 3, 4, 5, 6, 7, None]
    assert (replies[0]["grundy"], replies[-1]["grundy"]) == (KAYLES[4], KAYLES[7])
    assert "names no game" in cli("lookup", "kayls", "-", stdin="1\n", status=2).stderr


@pytest.mark.parametrize(
    "saved",
    [
        b"5,8,11\r\n7\r\n",
        b"5,8,11\r7",
        b"\xef\xbb\xbf5 8 11\n 7 \n",
        "5\t8\t11\r\n7\t\t\r\n".encode("utf-16"),
        b'"5,8,11"\n"7"\n',
        b'"5";"8";"11"\n7;;\n',
    ],
)
def test_files_as_people_save_them(cli, saved):
    assert answers(cli, saved) == answers(cli, "5,8,11\n7\n")


def test_csv_has_a_row_for_each_line_and_no_formulas(cli):
    printed = cli("lookup", "kayles", "-", "--format", "csv", stdin="2\n=1+1\n3,3\n").stdout
    win, bad, loss = csv.DictReader(io.StringIO(printed))
    assert (win["outcome"], win["moves"], win["error"]) == ("win", "0", "")
    assert bad["error"].startswith("Line 2") and not any(v.startswith("=") for v in bad.values())
    assert (loss["position"], loss["grundy"]) == ("3,3", "0")


@pytest.mark.parametrize(
    "command", ["values kayles --upto 1e9", "values kayles --upto 1e9 --format npy", "lookup nim -"]
)
def test_closing_the_pipe_is_quiet(command):
    with subprocess.Popen([*NIMCORE, *command.split()], cwd=ROOT, **PIPES) as child:
        child.stdin.write(b"1,2\n" * 10_000)
        child.stdin.close()
        assert child.stdout.read(10)
        child.stdout.close()
        assert child.stderr.read() == b""
    assert child.returncode == 0


def test_npy_to_a_pipe_and_to_a_file(cli, tmp_path):
    piped = cli("values", "kayles", "--from", 900, "--upto", 99_999, "--format", "npy").stdout_bytes
    values = np.load(io.BytesIO(piped))
    assert values.dtype == np.uint8 and values.tolist() == list(map(kayles, range(900, 100_000)))
    cli("values", "nim", "--upto", "3,4,5", "--output", tmp_path / "nim.npy")
    assert np.array_equal(np.load(tmp_path / "nim.npy"), NIM[:4, :5, :6])
    cli("values", "nim", "--upto", "3", "--output", tmp_path / "no" / "nim.npy", status=2)


def test_values_as_text(cli):
    def printed(*options):
        return cli("values", *options).stdout

    long = json.loads(printed("kayles", "--upto", 70_000, "--format", "json"))
    assert long == {"game": "0.77", "from": 0, "values": list(map(kayles, range(70_001)))}
    assert printed("kayles", "--from", 3, "--upto", 4, "--format", "bfile") == "3 3\n4 1\n"
    grid = json.loads(printed("nim", "--from", "1,2,3", "--upto", "2,4,6", "--format", "json"))
    assert grid["values"] == NIM[1:3, 2:5, 3:7].tolist()
    rows = printed("nim", "--from", "1,2,3", "--upto", "1,2,4", "--format", "csv")
    assert rows == "pile1,pile2,pile3,grundy\n1,2,3,0\n1,2,4,7\n"
    cli("values", "kayles", "--from", 5, "--upto", 4, status=2)


@pytest.mark.parametrize("moves", [0, 1, 20, 400])
@pytest.mark.parametrize(
    ("game", "largest"),
    [("kayles", 10**30), ("0.156", 40_000), ("4.7", 10**4), ("0.161", 9000), ("grundy", 9000)],
)
def test_large_heaps_in_a_stream_get_the_answers_of_lookup(cli, game, largest, moves):
    nimcore.compute(game, 9000)
    chance = random.Random(moves)
    positions = [[chance.randint(1, largest) for _ in range(1 + n % 3)] for n in range(60)]
    lines = "".join(f"{','.join(map(str, heaps))}\n" for heaps in positions)
    printed = cli("lookup", game, "-", "--moves", moves, stdin=lines).stdout.splitlines()
    expected = [nimcore.lookup(game, heaps, moves).record() for heaps in positions]
    assert list(map(json.loads, printed)) == expected


@pytest.mark.parametrize("form", ["json", "csv"])
def test_long_positions_get_fewer_moves_and_the_stream_goes_on(cli, monkeypatch, form):
    monkeypatch.setattr("nimcore.answers.positions.MOST_DIGITS", 100_000)
    lines = ["1e99," * 200 + "7", "1e3999", "1e999," * 200 + "7", "1,500\t2", "3"]
    arguments = "lookup", "kayles", "-", "--moves", 10**6, "--format", form
    replies = cli(*arguments, stdin="\n".join(lines)).stdout.splitlines()[-5:]
    assert all("win" in reply and "true" in reply and len(reply) < 400_000 for reply in replies[:2])
    assert "more than 100,000 digits" in replies[2] and "has a comma" in replies[3]
    assert "win" in replies[4]
