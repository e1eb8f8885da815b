from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import nimcore
from nimcore.games.base import SplittingCode
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting import (
    abreast,
    costs,
    guess_kernel,
    guesser,
    mark_kernel,
    useful_parts,
)
from nimcore.kernels.splitting import certifier as certifying
from nimcore.kernels.splitting.certifier import Certifier
from nimcore.kernels.splitting.guesser import Guesser
from nimcore.kernels.splitting.octal import OctalMethod
from nimcore.kernels.splitting.rules import Rules
from nimcore.theory.sparse_space import Census
from tests import naive
from tests.kernels.driving import drive

oracle = cache(naive.octal_values)


def method(code, threads=1):
    digits = [4] if code == "grundy" else [int(digit) for digit in code.replace(".", "")]
    return OctalMethod(SplittingCode(tuple(digits), unequal=code == "grundy"), threads)


def spy(monkeypatch, module, name):
    """The list of what a kernel returns from now on."""
    kernel, results = getattr(module, name), []
    monkeypatch.setattr(module, name, lambda *args: results.append(kernel(*args)) or results[-1])
    return results


def test_a_marker_that_takes_over_a_long_table_soon_chooses_its_parts_again(monkeypatch):
    start, stop = 60_000, 63_000
    right = nimcore.tabulate("0.006", stop - 1)
    values = np.where(np.arange(stop) < start, right, 0).astype(right.dtype)
    choices = spy(monkeypatch, useful_parts.UsefulParts, "choose")
    with method("0.006") as marking:
        while start < stop:
            start = marking.advance(values, start, stop)
    assert np.array_equal(values, right)
    assert len(choices) == 3


@pytest.mark.parametrize("first", [f"{whole}.{digit}" for whole in "04" for digit in range(8)])
def test_every_code_of_three_digits_obeys_the_definition(first):
    for code in (f"{first}{rest:02o}" for rest in range(64)):
        assert naive.is_octal_table(code, nimcore.tabulate(code, 2000, use_period=False)), code


def test_the_quick_oracle_is_the_slow_one_and_sees_any_wrong_value():
    for code in ("0.161", "4.57", "0.764", "grundy", "0.0"):
        values = np.array(oracle(code, 60))
        assert naive.is_octal_table(code, values)
        for heap in range(len(values)):
            assert not naive.is_octal_table(code, values ^ (np.arange(61) == heap))


codes = st.builds("{}.{}".format, st.sampled_from("04"), st.text("0001234567", min_size=1))


@settings(max_examples=60)
@given(
    code=codes,
    known=st.integers(0, 4000),
    slices=st.lists(st.integers(50, 3000), min_size=1, max_size=4),
    threads=st.integers(1, 3),
)
@example(code="0.05", known=0, slices=[4000], threads=1)  # no heap is rare
@example(code="0.165", known=1, slices=[777], threads=1)  # rare heaps recur for ever
@example(code="0.106", known=3001, slices=[1, 63, 64, 65], threads=2)
@example(code="grundy", known=1025, slices=[511, 513], threads=2)
def test_any_code_goes_on_from_any_prefix(code, known, slices, threads):
    expected = oracle(code, 4000)
    assert drive(method(code, threads), 4000, expected[:known], slices) == expected


@pytest.mark.parametrize(
    "code",
    [
        *("0.161", "0.104", "0.454", "0.054", "0.354", "0.167", "0.127", "0.56"),
        *("4.404", "4.406", "0.0404", "0.40006", "0.1060004", "0.400000004"),
        *("0.007", "0.764", "0.06", "grundy"),
    ],
)
def test_longer_tables_on_any_number_of_threads(code):
    expected = oracle(code, 20_000)
    for threads in (1, 2, 5):
        assert nimcore.tabulate(code, 20_000, threads, use_period=False).tolist() == expected


@pytest.mark.parametrize("last", "246")
@pytest.mark.parametrize("code", ["0.106", "0.04", "0.3"])
def test_codes_of_over_a_thousand_digits(code, last):
    code += "0" * 1200 + last
    assert drive(method(code), 9000) == oracle(code, 9000)


@pytest.mark.parametrize("code", ["0.6", "0.106", "0.104", "0.04", "0.0", "0.3", "4.07", "0.054"])
def test_codes_that_end_in_ones(code, monkeypatch):
    monkeypatch.setattr(costs, "starting", lambda *_: 0)
    values = nimcore.tabulate(f"{code}[1]", 4000, use_period=False)
    assert naive.is_octal_table(code + "1" * 4000, values)


@pytest.mark.parametrize("code", ["0.6", "0.364", "0.104", "0.106", "grundy", "4.007"])
def test_rare_parts_may_be_left_unmarked(code, monkeypatch):
    monkeypatch.setattr(costs, "guessing", lambda *_: np.inf)
    monkeypatch.setattr(costs, "MARKS_OVER_TRIES", 0)
    monkeypatch.setattr(costs, "rare_marked", lambda largest: largest // 4)
    monkeypatch.setattr(useful_parts, "_FEWEST_UNMARKED", 1)
    kernel, unmarked = mark_kernel.mark_and_scan, []
    monkeypatch.setattr(
        mark_kernel,
        "mark_and_scan",
        lambda *args: unmarked.append(args[3].unmarked) or kernel(*args),
    )
    for threads in (1, 3):
        assert drive(method(code, threads), 20_000) == oracle(code, 20_000)
    assert len(unmarked[-1])


@pytest.mark.parametrize("code", ["0.364", "0.744", "0.416"])
def test_any_sparse_game_may_be_guessed(code, monkeypatch):
    monkeypatch.setattr(costs, "marking", lambda *_: 1e9)
    guessed = spy(monkeypatch, guess_kernel, "guess")
    for threads in (1, 3):
        assert drive(method(code, threads), 20_000) == oracle(code, 20_000)
    assert guessed


@pytest.mark.parametrize("code", ["0.161", "0.034", "0.364", "0.054", "4.045", "0.374"])
@pytest.mark.parametrize("share", [1e-4, 0.05])
def test_loads_that_are_learned_early_and_often_give_the_same_values(code, share, monkeypatch):
    monkeypatch.setattr(costs, "marking", lambda *_: 1e9)
    monkeypatch.setattr(costs, "lesson", lambda *_: costs.Lesson(heaps=256, cost=1e3, gain=1e3))
    monkeypatch.setattr(costs, "least_useful_share", lambda _: share)
    monkeypatch.setattr(guesser, "_WORTH_SHARING", 0)
    learned = spy(monkeypatch, guesser, "useful_loads")
    for threads in (1, 3):
        assert drive(method(code, threads), 20_000, slices=[600]) == oracle(code, 20_000)
    assert learned


@pytest.mark.parametrize("code", ["0.167", "0.174", "0.054", "4.045", "4.367", "0.104"])
def test_witnesses_that_are_learned_after_every_run_give_the_same_values(code, monkeypatch):
    monkeypatch.setattr(costs, "marking", lambda *_: 1e9)
    monkeypatch.setattr(certifying, "_PATIENCE", 0)
    monkeypatch.setattr(certifying, "_VALUES_PER_THREAD", 1)
    lessons = spy(monkeypatch, Certifier, "_learn")
    for threads in (1, 3):
        assert drive(method(code, threads), 20_000, slices=[300]) == oracle(code, 20_000)
    assert len(lessons) > 20


def test_a_long_run_learns_its_loads_once_and_keeps_them_past_a_new_largest_value(monkeypatch):
    learned, made = spy(monkeypatch, guesser, "useful_loads"), spy(monkeypatch, Guesser, "inherit")
    nimcore.tabulate("0.161", 1 << 18)
    assert not learned
    monkeypatch.setattr(costs, "lesson", lambda *_: costs.Lesson(heaps=8192, cost=1e8, gain=1e4))
    made.clear()
    nimcore.tabulate("0.161", 1 << 18)
    assert len(learned) == 1 and made


@pytest.mark.parametrize("code", ["4.7", "0.356", "0.77"])
def test_periodic_values_are_guessed_from_a_period_back(code, monkeypatch):
    monkeypatch.setattr(abreast, "is_quicker", lambda *_: False)
    lags = spy(monkeypatch, guesser, "_lag")
    assert drive(method(code), 20_000, slices=[3000]) == oracle(code, 20_000)
    assert lags[-1] >= 32


@pytest.mark.parametrize("code", ["4.075", "4.627", "0.7455"])
def test_heaps_that_depend_closely_on_each_other_are_chosen_in_order(code, monkeypatch):
    monkeypatch.setattr(costs, "marking", lambda *_: 1e9)
    listed = spy(monkeypatch, guesser, "list_offsets")
    assert drive(method(code), 20_000) == oracle(code, 20_000)
    assert max(offsets.counts[1] for offsets in listed) > 1000


def test_a_table_widens_past_255_and_past_65535():
    assert nimcore.tabulate("0.6", 4000).dtype == np.uint8
    values = nimcore.tabulate("0.6", 12_000)
    assert values.dtype == np.uint16 and values.tolist() == oracle("0.6", 12_000)
    known = list(range(65_500))  # the code 0.333... is Nim
    assert drive(method("0." + "3" * 65_600), 65_600, known) == list(range(65_601))


def test_a_sparse_game_is_guessed_and_not_marked(monkeypatch):
    marked, guessed = (
        spy(monkeypatch, mark_kernel, "mark_and_scan"),
        spy(monkeypatch, Guesser, "guess"),
    )
    nimcore.compute("0.161", 10**6)
    assert max(marked) < 30_000 and max(guessed) == 10**6 + 1


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("code", "total", "heap", "value"),
    [("0.6", 478_937_798, 1_697_097, 256), ("0.034", 290_973_119, 374_473, 102)],
)
def test_deep_witnesses_and_late_rare_heaps(code, total, heap, value, threads):
    values = nimcore.tabulate(code, 4_194_303, threads)
    assert (values.sum(), values[heap]) == (total, value)


def test_a_change_of_mask_keeps_the_rare_heaps_right():
    values, census, masks = np.array(oracle("0.6", 12_000), np.uint16), Census([1]), set()
    for count in range(2000, 12_001, 500):
        census.update(values[:count])
        masks.add(mask := census.space.mask)
        rare = [heap for heap in range(1, count) if not int(values[heap] & mask).bit_count() & 1]
        assert census.rare.tolist() == (rare if mask else [])
    assert len(masks - {0}) > 1


def test_certifying_stops_at_a_heap_that_lacks_an_option():
    values, census = np.array(oracle("0.161", 20_000), np.uint8), Census([2])
    census.update(values)
    mask, digits = census.space, np.array([0, 1, 6, 1], np.uint8)
    rules = Rules(digits, np.array([2]), np.array([2]), 0, mask.mask, int(mask.by_parity))
    for heap in census.rare[census.rare > 5000].tolist():
        guessed, certifier = values.copy(), Certifier(1 << 60, Team(1))
        certifier.refresh(values, 5000, 0, 256, rules, 15_000)
        guessed[heap] = 255
        certifier.prepare(1)
        certifier.certify(guessed, 5000, 20_001, 256, rules, 0)
        assert certifier.reached(20_001) == heap
    assert census.last_rare > 5000


@pytest.mark.parametrize("seed", range(12))
def test_certifying_finds_each_heap_that_lacks_an_option_among_made_up_values(seed, monkeypatch):
    monkeypatch.setattr(certifying, "_PATIENCE", 2 if seed % 3 else 0)
    random, by_parity, depth, count = np.random.default_rng(seed), seed % 2, 128, 9000
    splits = np.array([[1], [0, 2], [3, 69], [2, 4, 66]][seed // 2 % 4])
    singles, top = np.array([1, 2, 11]), (32, 64, 128)[len(splits) - 1]
    rules = Rules(np.zeros(70, np.uint8), singles, splits, 0, 5, by_parity, int(seed > 7))
    heaps, values = np.arange(count), random.integers(2 * rules.ends_in_ones, top, count)
    values ^= ~rules.space.is_common(heaps, values)
    later, is_option = heaps[1000:], np.zeros((count, top), bool)
    is_option[:, 0] = rules.ends_in_ones
    for take in singles:
        is_option[later, values[later - take]] = True
    for take, part in product(splits, range(1, depth + 1)):
        is_option[later, values[part] ^ values[later - take - part]] = True
    is_needed = ~rules.space.is_common(heaps[:, None], np.arange(top))
    is_lacking = (is_needed & ~is_option & (np.arange(top) < values[:, None])).any(axis=1)

    certifier, values, found = Certifier(depth, Team(1)), values.astype(np.uint8), [999]
    while found[-1] < count:
        certifier.refresh(values, found[-1] + 1, 0, top, rules, count)
        certifier.prepare(1)
        certifier.certify(values, found[-1] + 1, count, top, rules, 0)
        found.append(certifier.reached(count))
    assert found[1:-1] == later[is_lacking[later]].tolist() != []
    assert certifier.deepest <= depth + splits[-1]


def test_a_witness_for_a_value_that_has_gone_covers_nothing():
    """Made-up values, with mask 1: the heaps worth 1 need the option 0, which 7 XOR 7 gives."""
    rules = Rules(np.array([4], np.uint8), np.zeros(0, np.int64), np.array([0]), 0, 1, 0)
    values = np.zeros(6000, np.uint8)
    values[1:8], values[4000:] = 7, np.tile([1, 7], 1000)
    values[8:14] = 3, 3, 5, 5, 1 ^ 4, 1 ^ 4  # for the 7s: options 4, 2 and 6
    certifier = Certifier(64, Team(1))
    certifier.refresh(values, 4100, 0, 8, rules, 1900)
    for top, reached in ((8, 6000), (2, 4100)):
        certifier.prepare(1)
        certifier.certify(values, 4100, 6000, top, rules, 0)
        assert certifier.reached(6000) == reached
        values[4000:] = 1
