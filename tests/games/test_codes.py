from functools import reduce
from operator import xor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nimcore
from nimcore.base.jobs import Job
from tests import naive, reference
from tests.games import rules

DIGITS = st.text("0123456789ABCDEF", max_size=3)
RECORDS = [
    record
    for record in reference.RECORDS
    if record["checked"]
    and (set(record["game"]) & set("89BCF[") or record["game"][:3] in ("all", "las"))
    and not record["game"].startswith("sub")
    and "misere" not in record["game"]
]


@settings(max_examples=60)
@given(first=st.sampled_from("00048C"), head=DIGITS, cycle=DIGITS)
def test_the_kernel_agrees_with_trying_every_split(first, head, cycle):
    code = f"{first}.{head}[{cycle}]" if cycle else f"{first}.{head}8"
    assert nimcore.tabulate(code, 50, use_period=False).tolist() == rules.code_values(code, 50)


@pytest.mark.parametrize("code", ["0.FF", "0.[3]", "4.[3]", "0.1[37]", "C.F[0F]", "0.1[032]"])
def test_values_past_a_word_and_a_byte_survive_resuming(code):
    from nimcore.engine.runs import Run

    expected, run = rules.code_values(code, 330), Run(nimcore.game(code), 1)
    for upto in (0, 1, 2, 63, 64, 65, 200, 330):
        run.extend(upto, Job(), use_period=False)
    assert run.values.tolist() == nimcore.tabulate(code, 330).tolist() == expected
    assert run.values.itemsize == (2 if max(expected) > 255 else 1)


@pytest.mark.parametrize("code", ["0.F6", "0.FF"])
def test_sets_of_several_vectors_obey_the_definition(code):
    values = nimcore.tabulate(code, 2100, use_period=False).astype(int)
    assert values.max() > 1024
    for heap in (2099, 2100):
        seen = set()
        for take in range(1, 3):
            digit, rest = rules.digit_at(code, take), heap - take
            seen |= {values[rest]} if digit & 2 else set()
            for first in range(rest // 3 + 1 if digit & 8 else 1):  # 0: two parts
                others = values[1 : rest - first]
                seen.update((values[first] ^ others ^ others[::-1]).tolist())
        assert values[heap] == naive.mex(seen)


@settings(max_examples=30)
@given(st.sets(st.integers(1, 14), min_size=1, max_size=5))
def test_all_but_agrees_with_the_definition(banned):
    takes = set(range(1, 121)) - banned
    values = nimcore.tabulate(f"allbut:{','.join(map(str, banned))}", 120)
    assert values.tolist() == naive.subtraction_values(takes, 120)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["game"])
def test_published_records(record):
    reference.check_values(record, nimcore.tabulate(record["game"], reference.last_heap(record)))
    if "period" in record:
        expected = nimcore.Period(record["preperiod"], record["period"], record.get("saltus", 0))
        assert nimcore.period(record["game"], 10**5) == expected
        assert nimcore.load(record["game"]).period == expected


def worth(values, position):
    return reduce(xor, (int(values[heap]) for heap in position), 0)


@pytest.mark.parametrize(
    "code",
    ["0.3F", "0.B8", "0.28", "lasker", "0.[7]", "0.[30]", "0.8", "0.[1]", "0.F6", "0.[04]", "0.81"],
)
def test_winning_moves_are_the_options_worth_zero(code):
    spec, values = nimcore.game(code).spec, nimcore.tabulate(code, 200, use_period=False)
    nimcore.period(code, 1500)
    options = rules.heaps(lambda heap: rules.code_options(spec, heap))
    for position in [
        (1,),
        (2, 3),
        (7, 7),
        (0, 1, 1, 1),
        (2, 1, 2),
        (23, 60),
        (97,),
        (150, 31),
        (199, 120, 5),
        (88, 200),
    ]:
        answer = nimcore.lookup(code, position, moves=10**6)
        winning = {after for after in options(position) if not worth(values, after)}
        assert (answer.grundy, answer.more_moves) == (worth(values, position), False)
        assert sorted(move.position for move in answer.moves) == sorted(winning)
        assert nimcore.lookup(code, position).moves == answer.moves[:20]
        assert all(move.to == (",".join(map(str, move.position)) or "0") for move in answer.moves)


@pytest.mark.parametrize("code", ["0.3F", "0.B8", "0.28", "4.[3]", "0.[30]", "0.8", "0.[7]"])
@pytest.mark.parametrize(
    "heaps", [(10**18,), (10**18 + 1, 12), (10**40 + 2, 3**80), (2**64, 2**63)]
)
def test_a_huge_heap_is_not_walked(code, heaps):
    nimcore.period(code, 4000)
    table, answer = nimcore.load(code), nimcore.lookup(code, heaps)
    assert answer.grundy == worth(table, heaps)
    assert bool(answer.moves) == (answer.grundy > 0)
    for move in answer.moves:
        assert worth(table, move.position) == 0
        take, parts = sum(heaps) - sum(move.position), len(move.position) - len(heaps) + 1
        assert rules.digit_at(code, take) >> parts & 1


def test_lasker_follows_its_formula_on_an_empty_store():
    assert nimcore.tabulate("lasker", 8).tolist() == [0, 1, 2, 4, 3, 5, 6, 8, 7]
    values = [nimcore.lookup("lasker", 10**18 + more).grundy - 10**18 for more in range(4)]
    assert values == [-1, 1, 2, 4]


def test_a_huge_heap_of_an_all_but_game_lists_every_winning_move():
    answer = nimcore.lookup("allbut:2,3", [10**18, 10**15])
    table = nimcore.compute("allbut:2,3", 600)
    near = [heap for heap in range(10**15 - 50, 10**15 + 50) if table[heap] == table[10**15]]
    assert [move.position for move in answer.moves] == [(heap, 10**15) for heap in near]
    assert len(near) == 2 and not answer.more_moves
