"""Each guesser against the definition of the guess, on made-up values."""

import itertools
from functools import cache, partial

import numpy as np
import pytest

import nimcore
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting import abreast, costs, guesser
from nimcore.kernels.splitting.guesser import Guesser
from nimcore.kernels.splitting.rules import Rules
from nimcore.kernels.splitting.useful_loads import all_loads
from tests import naive

START, RUNS = 5000, (1, 31, 32, 33, 64, 513, 4097)
HIGH_SEEDS = range(200, 212)  # Their places need bytes or more, as long as rare heaps are near.


def is_common(rules, heap, value):
    flip = rules.by_parity and heap + int(rules.splits[0])
    return ((value & rules.mask).bit_count() + flip) % 2 == 1


@cache
def made_up(seed):
    """Rules, values for the heaps before START, the rare ones among them, and the largest."""
    random = np.random.default_rng(seed)
    by_parity, first, largest = seed % 2, seed % 9, (15, 31, 47, 63)[seed // 2 % 4]
    largest = (255, 383, 511)[seed // 2 % 3] if seed in HIGH_SEEDS else largest
    splits = np.array([first, first + 2][: random.integers(1, 3)])
    singles = np.unique(random.integers(max(first, 1), 40, random.integers(0, 4)))
    bits = {47: 4, 383: 7}.get(largest, largest.bit_length())
    mask = int((random.integers(64) | 1) << random.integers(bits)) % (1 << bits)
    rules = Rules(np.zeros(40, np.uint8), singles, splits, 0, mask, by_parity, int(seed % 3 == 0))
    # Some lie so late that a split of a guessed heap has two rare parts.
    ends, most = (40, (600, START - 100)[seed % 5 == 0]), 2 * largest if seed % 7 else 1
    heaps = [random.integers(1, end, random.integers(most)) for end in ends]
    rare = np.unique(np.concatenate(heaps))
    values = [0, *random.integers(0, largest + 1, START - 1).tolist()]
    for heap, is_rare in enumerate(np.isin(np.arange(1, START), rare).tolist(), 1):
        if is_common(rules, heap, values[heap]) == is_rare:
            values[heap] ^= mask & -mask
    return rules, values, rare, largest


@cache
def naive_guesses(seed):
    """The values, continued through all the runs, or until a guess would pass the largest."""
    rules, values, rare, largest = made_up(seed)
    values = list(values)
    singles, splits, rare = rules.singles.tolist(), rules.splits.tolist(), rare.tolist()
    for heap in range(START, START + sum(RUNS)):
        options = {values[heap - take] for take in singles}
        options |= {values[a] ^ values[heap - take - a] for take in splits for a in rare}
        options |= {0} if rules.ends_in_ones else set()
        guess = next(v for v in itertools.count() if v not in options and is_common(rules, heap, v))
        if guess > largest:
            break
        values.append(guess)
    return values


@pytest.fixture(params=[0, 1 << 60], ids=["as it comes", "in order"])
def any_way_to_choose(request, monkeypatch):
    """Sets the time that rounds seem to have lost, by which the kernel picks its way."""
    listing = guesser.list_offsets

    def list_offsets(*arguments):
        offsets = listing(*arguments)
        offsets.counts[1] = request.param
        return offsets

    monkeypatch.setattr(guesser, "list_offsets", list_offsets)


def guess_all(kind, dtype, seed):
    rules, known, rare, largest = made_up(seed)
    values = np.full(START + sum(RUNS), 0xAB, dtype)
    values[:START], heap = known, START
    made = kind(values, START, rules, rare, largest)
    for length in RUNS:
        made.prepare(length)
        stop, heap = heap + length, made.guess(values, heap, heap + length, False)
        if heap < stop:
            break
    return values[:heap].tolist()


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        (abreast.AbreastGuesser, np.uint8),
        (abreast.AbreastGuesser, np.uint16),
        (partial(Guesser, team=Team(1)), np.uint8),
    ],
)
@pytest.mark.usefixtures("any_way_to_choose")
def test_a_guess_is_the_least_common_value_that_is_no_option(kind, dtype):
    ran_out, highest = set(), 0
    for seed in range(80, 152):
        guessed = guess_all(kind, dtype, seed)
        assert guessed == naive_guesses(seed), seed
        ran_out.add(len(guessed) < START + sum(RUNS))
        highest = max([highest, *guessed[START:]])
    assert ran_out == {True, False} and highest >= 62


@pytest.mark.usefixtures("any_way_to_choose")
def test_cold_planes_distant_offsets_and_any_choice_of_loads_leave_the_guess_alone(monkeypatch):
    random = np.random.default_rng(1)

    def any_loads(program, offsets, keys, *_):
        loads = all_loads(keys, program)
        return loads.among(random.random(len(loads.heaps)) < random.choice([0, 0.5, 0.99]))

    monkeypatch.setattr(
        costs, "hot_planes", lambda _, __, height, ___: int(random.integers(height)) + 1
    )
    monkeypatch.setattr(costs, "lesson", lambda *_: costs.Lesson(heaps=64, cost=1, gain=1))
    monkeypatch.setattr(guesser, "useful_loads", any_loads)
    monkeypatch.setattr(guesser, "_PLANE_BYTES", 2000)
    monkeypatch.setattr(guesser, "_LEAST_HORIZON", 64)
    for seed in [*range(80, 152), *HIGH_SEEDS, *HIGH_SEEDS]:
        assert guess_all(partial(Guesser, team=Team(1)), np.uint16, seed) == naive_guesses(seed), (
            seed
        )
    assert max(max(naive_guesses(seed)[START:], default=0) for seed in HIGH_SEEDS) > 256


@pytest.mark.parametrize("code", ["0.106", "0.104"])
def test_games_with_few_values_are_guessed_abreast(code, monkeypatch):
    guess, reached = abreast.guess, []
    monkeypatch.setattr(abreast, "guess", lambda *args: reached.append(guess(*args)) or reached[-1])
    assert naive.is_octal_table(code, nimcore.tabulate(code, 30_000, use_period=False))
    assert max(reached) == 30_001
