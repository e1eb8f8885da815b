"""Unions, shifts, and finite sets from a file or an array."""

import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
import urllib3
from hypothesis import given
from hypothesis import strategies as st

import nimcore
from nimcore.games import parse_spec
from nimcore.games.families import subtraction
from tests import naive
from tests.serving.harness import serving

PRIMES = [n for n in range(2, 310) if all(n % d for d in range(2, n))]
SQUARES = [n * n for n in range(1, 20)]
LARGE = [n * n + n // 3 for n in range(1, 2000)]


@pytest.mark.parametrize(
    ("spelling", "spec", "takes"),
    [
        ("sub:primes, 1", "sub:1,primes", [1, *PRIMES]),
        ("sub:squares,cubes,squares", "sub:cubes,squares", [*SQUARES, 8, 27, 125, 216]),
        ("sub:primes - 3", "sub:primes-3", [p - 3 for p in PRIMES if p > 3]),
        ("sub:squares+2,8,5-7", "sub:5-8,squares+2", [5, 6, 7, 8, *(n + 2 for n in SQUARES)]),
        ("sub:powers of two-1", "sub:powers-of-2-1", [1, 3, 7, 15, 31, 63, 127, 255]),
        ("sub:lucas+0", "sub:lucas", [1, 2, 3, 4, 7, 11, 18, 29, 47, 76, 123, 199]),
    ],
)
def test_unions_and_shifts(spelling, spec, takes):
    assert nimcore.game(spelling).spec == nimcore.game(spec).spec == spec
    assert nimcore.tabulate(spelling, 300).tolist() == naive.subtraction_values(takes, 300)


def test_any_iterable_or_array_gives_a_small_set_its_usual_spec():
    for numbers in ([4, 1, 3, 1], {1, 3, 4}, np.array([3, 4, 1], np.uint8), iter((1, 3, 4))):
        assert nimcore.subtraction(numbers).argument == "sub:1,3,4"
    assert nimcore.subtraction(range(1, 10**9)).spec == "sub:1-999999999"


@pytest.mark.parametrize(
    "numbers", [[], [0], [-1], [1.5], [10**9 + 1], "134", 5, np.ones((2, 2), int), np.ones(3, bool)]
)
def test_what_is_no_set_of_moves_is_refused(numbers):
    with pytest.raises(nimcore.BadInput):
        nimcore.subtraction(numbers)


@pytest.mark.parametrize(
    "text",
    [
        "2\n5\n6\n7\n1200\n",
        "\ufeff# mine\r\n1200\r\n\r\n2\r\n5-7",
        "{2, 5, 6, 7, 1200}",
        "[2, 5, 6,\n 7, 1200]\n",
        "2 5 6 7 1.2e3",
        "My moves\nmove\n2.0\n5.0\n6.0\n7.0\n1200.0\n",
        'n;move;note\n9;2;"a; b"\n8;5..7;\n3;1200;x\n',
        '"name","move"\n"a","2"\n"b","5-7"\n"c","1200.0"\n',
        "# a b-file\n1 2\n2 5\n3 6\n4 7\n5 1200\n",
    ],
)
def test_a_file_of_moves_as_people_save_it(text, tmp_path):
    (file := tmp_path / "My Moves.txt").write_text(text, "utf-8")
    assert nimcore.game(f"sub:@{file}").spec == "sub:2,5-7,1200"
    assert nimcore.game(f"sub:@{file}:misere").spec == "sub:2,5-7,1200:misere"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "lists no moves"),
        ("3\n0\n", "line 2.*0 is not allowed"),
        ("3\nfour\n", "line 2.*not a whole number"),
        ("3\n1,200\n", "line 2.*one number or several"),
        ("name,move\na,3\nTotal,3\n", "line 3.*summary"),
        ("1 4\n2 9\n4 25\n", "which of the two columns"),
        ("3\n1.000\n", "line 2"),
        ("a,b\n3,5\n7,9\n", "no column is called"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(text, advice, tmp_path):
    (file := tmp_path / "moves.txt").write_text(text)
    with pytest.raises(nimcore.BadInput, match=advice):
        nimcore.game(f"sub:@{file}")


def elsewhere(*arguments):
    """In a process that has never seen the set."""
    command = [sys.executable, "-m", "nimcore", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_large_set_is_named_by_its_digest_and_kept_in_its_table(store, tmp_path):
    (file := tmp_path / "moves.txt").write_text("\n".join(map(str, reversed(LARGE))))
    game = nimcore.game(f"sub:@{file}")
    assert game == nimcore.subtraction(np.array(LARGE)) != nimcore.subtraction(LARGE[1:])
    assert game.spec.startswith(f"sub:set-1999-to-{LARGE[-1]}-") and game.argument == f"sub:@{file}"
    assert "sub:@moves.txt" in elsewhere("lookup", game.spec, 9).stderr
    path, values = nimcore.compute(game, 400).path, naive.subtraction_values(LARGE, 500)
    file.unlink()
    with serving(store) as server, nimcore.connect(server.url) as remote:
        asked = {"game": game.spec, "position": 12}
        legal = urllib3.request("GET", f"{server.url}/v1/moves", fields=asked).json()["moves"]
        assert {move["to"] for move in legal} == {"11", "8", "2"}
        moves = {move.to for move in remote.lookup(game.spec, 399).moves}
    assert moves == {str(399 - take) for take in LARGE[:19] if not values[399 - take]} != set()
    assert elsewhere("compute", game.spec, "--upto", 500).returncode == 0
    assert nimcore.load(game).values.tolist() == values
    assert "all 501 values" in elsewhere("verify", "--deep").stdout
    with h5py.File(path, "r+") as stored:
        stored["moves"][-1] += 1
    with pytest.raises(nimcore.DamagedTable, match="digest"):
        nimcore.load(game)


def test_a_request_or_a_stored_file_never_opens_what_its_spec_names(store, tmp_path, cli):
    (tmp_path / "moves.txt").write_text("1\n3\n")
    (tmp_path / "rules.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    path = nimcore.compute("sub:1,3", 20).path
    specs = f"sub:@{tmp_path}/moves.txt", f"{tmp_path}/rules.py:Mark"
    with serving(store) as server:
        for spec in specs:
            reply = urllib3.request("GET", f"{server.url}/v1/game", fields={"game": spec})
            assert reply.status == 400
    for spec in specs:
        with pytest.raises(nimcore.BadInput):
            parse_spec(spec)
        with h5py.File(path, "r+") as stored:
            stored.attrs["game"] = spec
        assert "a game that this nimcore lacks" in cli("verify", status=1).stderr
    assert not (tmp_path / "ran").exists()


@given(st.integers(1, 9), st.integers(0, 9), st.lists(st.integers(0, 70), min_size=1, max_size=3))
def test_one_run_of_moves_has_a_formula(least, more, heaps):
    spec = f"sub:{least}-{least + more}"
    by_table = nimcore.lookup(spec, heaps, 999)
    assert nimcore.game(spec).by_theorem(tuple(heaps)) is None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subtraction, "SHORT_RUN", 0)
        assert nimcore.game(spec).formula(tuple(heaps)) == by_table.grundy
        found = nimcore.lookup(spec, heaps, 999)
    assert (found.grundy, sorted(found.moves)) == (by_table.grundy, sorted(by_table.moves))


def test_a_long_run_needs_no_table(cli):
    spec = "sub:300000000-700000000"
    assert "Grundy value 3" in cli("lookup", spec, 999999999, "--explain").stdout
    answer = json.loads(cli("lookup", spec, "-", stdin="999999999\n").stdout)
    assert (answer["grundy"], [move["to"] for move in answer["moves"]]) == (3, ["299999999"])
