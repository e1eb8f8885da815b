"""Games with only their outcomes, and counts of the positions that lose."""

import json
from itertools import combinations_with_replacement

import h5py
import numpy as np
import pytest

import nimcore

SPECS = ["sub:squares", "sub:1,primes", "sub:4,6,11,14", "sub:2-2000", "allbut:2,3", "0.3[03]"]
# Eppstein, "Faster evaluation of subtraction games": the losing heaps of subtract-a-square.
LOSING_SQUARES = {109: 22, 3209: 255, 102_517: 2821, 1_638_632: 19_659, 6_553_775: 51_489}


@pytest.mark.parametrize("spec", [*SPECS, "nim:max=4"])
def test_outcomes_are_those_of_the_values(spec):
    table = nimcore.compute(f"{spec}:outcomes", 5000)
    assert np.array_equal(table.values, nimcore.tabulate(spec, 5000) > 0)
    with h5py.File(table.path) as file:
        assert "outcome" in file and "grundy" not in file
    assert nimcore.verify(f"{spec}:outcomes", deep=True)[0].recomputed > 0
    for heap in (0, 1, 4, 2001, 4999):
        answer, full = nimcore.lookup(f"{spec}:outcomes", heap), nimcore.lookup(spec, heap)
        assert (answer.outcome, answer.grundy) == (full.outcome, None)
        assert [move.to for move in answer.moves] == [move.to for move in full.moves]


def test_outcomes_have_their_own_period(cli):
    spec = "sub:2,3,5,7,9,10,13,14,16,18,20-23"
    assert nimcore.period(f"{spec}:outcomes") == nimcore.Period(0, 119)
    assert nimcore.lookup(f"{spec}:outcomes", 119 * 10**30).outcome == "loss"
    assert nimcore.period("sub:squares:outcomes") is None


def test_outcomes_never_add(cli):
    assert (
        "use sub:squares for a sum" in cli("lookup", "sub:squares:outcomes", 3, 4, status=2).stderr
    )
    assert "subtraction game" in cli("lookup", "kayles:outcomes", 3, status=2).stderr
    for spec in ("sub:1,2:outcomes:misere", "sub:1,2:misere:outcomes"):
        assert nimcore.game(spec).spec == "sub:1,2:misere"


def test_the_losing_heaps_of_subtract_a_square(cli):
    for upto, count in LOSING_SQUARES.items():
        assert nimcore.losing("sub:squares", upto, count=True) == count
    assert [table.game.spec for table in nimcore.Store().tables()] == ["sub:squares:outcomes"]
    found = cli("losing", "sub:squares", "--upto", 109, "--count", "--format", "json")
    assert json.loads(found.stdout) == {"game": "sub:squares", "count": 22}
    assert (
        cli("losing", "sub:squares", "--upto", 7, "--format", "bfile").stdout
        == "1 0\n2 2\n3 5\n4 7\n"
    )
    assert (
        "single heaps"
        in cli("losing", "nim", "--upto", "3,3", "--format", "bfile", status=2).stderr
    )


def test_stored_values_are_used_rather_than_sieved_again():
    nimcore.compute("sub:squares", 200)
    assert nimcore.losing("sub:squares", 109, count=True) == 22
    assert len(nimcore.Store().tables()) == 1


@pytest.mark.parametrize("upto", ["0", "400", "0,0", "90,90", "7,30,12", "9,9,4,9", "3,5,5,0,8"])
@pytest.mark.parametrize("spec", ["sub:squares", "0.77", "sub:1,3,4", "4.[3]", "nim", "nim:max=2"])
def test_a_count_is_the_length_of_the_list(spec, upto):
    assert nimcore.losing(spec, upto, count=True) == len(nimcore.losing(spec, upto))


@pytest.mark.parametrize(
    ("spec", "upto"),
    [("wythoff", "30,30"), ("nim:misere", "4,4,4"), ("northcott", "3,4,5"), ("poker-nim", "3,4,5")],
)
def test_other_games_are_counted_too(spec, upto):
    assert nimcore.losing(spec, upto, count=True) == len(nimcore.losing(spec, upto))


def test_counts_far_past_any_list():
    assert nimcore.losing("sub:squares", [100_000] * 3, count=True) == 2_586_528_661_783
    third = 10**20
    assert nimcore.losing("sub:1,2", 3 * third, count=True) == third + 1
    assert (
        nimcore.losing("sub:1,2", [3 * third - 1] * 2, count=True) == 3 * third * (third + 1) // 2
    )
    assert nimcore.losing("nim", 10**30, count=True) == 1
    sums = combinations_with_replacement(range(4), 20)
    safe = sum(not np.bitwise_xor.reduce(heaps) for heaps in sums)
    assert nimcore.losing("nim", [3] * 20, count=True) == safe
    with pytest.raises(nimcore.TooLarge, match="smaller bounds"):
        nimcore.losing("nim", [10**30] * 3, count=True)


@pytest.mark.parametrize("upto", [5, 40, 2**16])
def test_a_survey_of_outcomes(upto):
    rows = nimcore.survey("subsets:1-9:outcomes", upto)
    assert rows[::9] == nimcore.survey([row.game for row in rows[::9]], upto)
    for row, full in zip(rows, nimcore.survey("subsets:1-9", upto), strict=True):
        assert (row.preperiod, row.period) == (full.outcome_preperiod, full.outcome_period)
