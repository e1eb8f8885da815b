from itertools import count, takewhile

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nimcore.kernels.subtraction import finite_outcome_method, sieve
from nimcore.kernels.subtraction.sieve import OutcomeSieve
from tests import naive
from tests.kernels.driving import drive
from tests.kernels.test_subtraction import long_sets, runs, slices


def plain_sieve(takes, upto):
    takes, wins = np.array(list(takewhile(upto.__ge__, takes))), np.zeros(2 * upto + 1, int)
    for heap in range(upto + 1):
        if not wins[heap]:
            wins[heap + takes] = 1
    return wins[: upto + 1].tolist()


@settings(max_examples=60)
@given(long_sets | st.sets(st.integers(1, 70), min_size=1), st.integers(0, 1000), slices)
@example(set(range(1, 300)), 0, [100])  # losses so rare that they are sieved
@example(set(range(3, 1100)), 500, [100])  # a run so long that it is counted
@example({63, 64, 65}, 1, [700])
def test_outcomes_of_finite_sets(takes, known, slices):
    expected = [min(value, 1) for value in naive.subtraction_values(takes, 1200)]
    assert drive(finite_outcome_method(runs(takes), 1), 1200, expected[:known], slices) == expected


@pytest.mark.parametrize(
    "takes",
    [
        lambda: (n * n for n in count(1)),
        lambda: (n for n in count(2) if n % 7 in (1, 2, 4) or n % 11 == 0),
    ],
)
@pytest.mark.parametrize(("threads", "known"), [(1, 0), (3, 950_001)])
def test_the_sieve_on_any_threads_and_from_any_heap(takes, threads, known, monkeypatch):
    monkeypatch.setattr(sieve, "_MARKS_PER_THREAD", 1)
    expected = plain_sieve(takes(), 1_200_000)
    method = OutcomeSieve(takes(), threads)
    assert drive(method, 1_200_000, expected[:known], [70_001, 5, 200_000]) == expected
    assert method._listed


def test_the_list_of_losses_widens_at_heap_2_to_the_32():
    losses = sieve._Ascending()
    losses.extend(np.array([5]), 2**32 - 1)
    losses.extend(np.array([2**32 + 5]), 2**33)
    assert losses.room[:2].tolist() == [5, 2**32 + 5] and losses.room[2:].min() > 2**33
