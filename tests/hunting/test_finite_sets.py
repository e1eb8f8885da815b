"""Hunts of finite subtraction sets, whose window is as long as the largest move."""

import numpy as np
import pytest

import nimcore
from nimcore.engine.runs import Run
from nimcore.hunts import sliding
from nimcore.studies.outcomes import outcome_period
from nimcore.theory.proofs import find_period
from tests import naive

# A set for each method, with periods that outlast the prefix.
SETS = [
    "6,15,17,26,32",
    "9,14,26,31,40",
    "5,20,61,81",
    "3-290,700-800,1501",  # values past 255
    "1-100,150,411",  # rare losses
    "2-1600,4000",
]


@pytest.mark.parametrize("ending", ["", ":outcomes"])
@pytest.mark.parametrize("members", SETS)
def test_a_sliding_window_gives_the_values_and_the_period(members, ending, monkeypatch, tmp_path):
    spec = f"sub:{members}{ending}"
    expected = nimcore.period(spec, store=tmp_path / "table")
    monkeypatch.setattr(Run, "prove", lambda run: False)
    monkeypatch.setattr(sliding, "room_to_slide", lambda prefix: 1234)
    part = nimcore.hunt(spec, 5000, prefix=64, gap=3001)
    found = nimcore.hunt(spec, prefix=64, gap=3001)
    assert found.period == expected and len(found.prefix) < found.count
    values = np.array(
        naive.subtraction_values(list(nimcore.game(f"sub:{members}").takes), part.upto)
    )
    assert np.array_equal(found.table()[: part.count], values > 0 if ending else values)
    whole = nimcore.load(spec, store=tmp_path / "table")
    assert np.array_equal(found.table()[: 2 * found.count], whole[: 2 * found.count])


def test_a_long_period_and_lookups_by_replay(tmp_path):
    spec, heap = "sub:7,32,38,63,70", 3_000_001
    found = nimcore.hunt(spec, 2**22)
    assert found.period is None and len(found.prefix) < heap
    values = nimcore.tabulate(spec, heap)
    answer = nimcore.lookup(spec, heap)
    assert answer.grundy == values[heap]
    assert {int(move.to) for move in answer.moves} == {
        heap - take for take in (7, 32, 38, 63, 70) if not values[heap - take]
    }
    assert nimcore.losing(spec, heap, count=True) == np.count_nonzero(values == 0)
    assert nimcore.hunt(spec).period == nimcore.Period(305, 13_443_110)
    assert nimcore.lookup(spec, heap + 13_443_110 * 10**20).grundy == values[heap]
    assert nimcore.verify(spec, deep=True, time=0.2)[0].ok


@pytest.mark.parametrize("members", ["2,5,7", "4,6,11,14", "5,7,14,17", "2,8,13", *SETS[:3]])
def test_the_period_of_outcomes_comes_from_a_hunt_alone(cli, members, monkeypatch, store, tmp_path):
    spec = f"sub:{members}"
    expected = nimcore.period(spec, store=tmp_path / "table")
    takes = list(nimcore.game(spec).takes)
    values = naive.subtraction_values(takes, expected.preperiod + 2 * expected.period + takes[-1])
    outcomes = find_period(nimcore.game(spec), (np.array(values) > 0).view(np.uint8))
    monkeypatch.setattr(Run, "prove", lambda run: False)
    nimcore.hunt(spec, prefix=64, gap=3001)
    assert outcome_period(spec) == outcomes
    assert f"Outcomes: {outcomes}" in cli("period", spec).stdout
    assert not list(store.glob("*.h5"))


@pytest.mark.parametrize("spec", ["sub:7,32,38,63,70", "0.106"])
def test_a_table_goes_on_from_the_end_of_a_hunt(spec, monkeypatch):
    expected = nimcore.tabulate(spec, 50_010)
    assert len(nimcore.hunt(spec, 50_000, prefix=8192).prefix) < 50_000
    starts, compute = [], Run._compute
    monkeypatch.setattr(
        Run, "_compute", lambda run, *rest: starts.append(run.count) or compute(run, *rest)
    )
    assert nimcore.lookup(spec, 50_005).grundy == expected[50_005]
    assert np.array_equal(nimcore.compute(spec, 50_010), expected)
    assert starts == [50_001, 50_001]
