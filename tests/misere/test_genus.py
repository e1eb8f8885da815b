import json
from itertools import islice

import pytest

import nimcore
from nimcore.engine import genera, quotients
from tests.misere import oracles


def spelt_out(values, length):
    return [*values, *values[-2:] * length][:length]


@pytest.fixture(params=["search first", "quotients at once"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(genera, "QUICK_STEPS", 10_000)
    if request.param == "quotients at once":
        monkeypatch.setattr(genera, "_FIRST_STEPS", 0)


@pytest.mark.parametrize("record", oracles.GENERA, ids=lambda record: record["game"])
def test_published_genera(record, cli, either_way):
    printed = cli("genus", record["game"], "--upto", len(record["genus"]) - 1, "--format", "json")
    assert record.items() <= json.loads(printed.stdout).items()


def test_generated_games_against_the_definition(either_way):
    for spec in islice(oracles.generated(3), 25):
        naive = oracles.Naive(oracles.options_of(spec))
        for heap, found in enumerate(nimcore.genus(spec, 11)):
            assert spelt_out(found.misere, 7) == naive.misere_values(heap, 7), (spec, heap)


def test_a_solved_game_goes_far(either_way):
    """Its classes repeat from heap 5 on, and search is quick here, since no heap splits."""
    found, naive = nimcore.genus("0.123", 20_000), oracles.Naive(oracles.options_of("0.123"))
    assert found[19_995:] == found[45:51]
    assert spelt_out(found[48].misere, 6) == naive.misere_values(48, 6)


def test_which_heaps_are_tame(cli):
    assert all(
        genus.tame for spec in ("lasker", "sub:squares") for genus in nimcore.genus(spec, 40)
    )
    assert [heap for heap, genus in enumerate(nimcore.genus("grundy", 14)) if not genus.tame] == [
        13,
        14,
    ]
    lines = [
        " ".join(line.split()) for line in cli("genus", "kayles", "--upto", 27).stdout.splitlines()
    ]
    assert lines[0].endswith("the first that is not tame is heap 5.")
    assert {"0 0^120 tame", "5 4^146 wild", "6 3^31 leads to a wild heap"} <= set(lines)
    assert "27 8^(8,10) leads to a wild heap" in lines
    assert "\n5,4^146,false\n" in cli("genus", "kayles", "--upto", 5, "--format", "csv").stdout


def test_past_its_reach_it_gives_what_it_has(cli, monkeypatch, either_way):
    monkeypatch.setattr(quotients, "PATIENT_STEPS", 5000)
    with pytest.raises(nimcore.NotKnown, match="is not known"):
        nimcore.genus("0.07", 500)
    result = cli("genus", "0.07", "--upto", 500, "--format", "json", status=3)
    found = json.loads(result.stdout)["genus"]
    (record,) = (record for record in oracles.GENERA if record["game"] == "0.07:misere")
    assert len(found) > 20 and found[:21] == record["genus"][:21]
    assert f"heap {len(found)} of" in result.stderr
    assert "Lower --upto" in cli("genus", "0.07", "--upto", "1e18", status=2).stderr
