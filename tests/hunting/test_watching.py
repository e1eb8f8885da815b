from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nimcore.kernels.watching import TALLIES, greatest_window, tally


def search_both_ways(values, start, stop, best):
    greatest, found, tied = best.tolist(), -1, -1
    for index in range(start, stop):
        window = values[index : index + len(best)].tolist()
        if window == greatest:
            tied = index
            break
        if window > greatest:
            greatest, found = window, index
    assert greatest_window(values, start, stop, best) == (found, tied)
    assert best.tolist() == greatest
    return tied


@pytest.mark.parametrize(("kind", "top"), [(np.uint8, 255), (np.uint16, 1000)])
@given(seed=st.integers(0, 2**32), start=st.integers(0, 70), length=st.integers(0, 300))
def test_watching_agrees_with_plain_python(kind, top, seed, start, length):
    random = np.random.default_rng(seed)
    values = np.resize(random.choice([0, 1, top], random.integers(1, 400)), 700).astype(kind)
    values[random.integers(0, 700, 3)] = 2
    stop = start + length

    counts = np.zeros((top + 1) * TALLIES, np.uint32)
    tally(values, start, stop, counts)
    expected = np.bincount(values[start:stop], minlength=top + 1)
    assert np.array_equal(counts.reshape(-1, TALLIES).sum(axis=1), expected)

    best = np.zeros(128, kind)
    search_both_ways(values, start, stop, best)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.uint32])
@pytest.mark.parametrize("seed", range(4))
def test_long_runs_and_local_periods_hide_no_window(kind, seed):
    random = np.random.default_rng(seed)
    for _ in range(150):
        motifs = [random.integers(0, 3, random.integers(1, 9)) for _ in range(3)]
        runs = [np.resize(motifs[pick], random.integers(1, 140)) for pick in random.choice(3, 12)]
        values, best = np.resize(np.concatenate(runs), 900).astype(kind), np.zeros(128, kind)
        best[:] = values[:128]
        cuts = [1, *sorted(random.integers(1, 600, 3).tolist()), 600]
        for start, stop in pairwise(cuts):
            if search_both_ways(values, start, stop, best) >= 0:
                break
