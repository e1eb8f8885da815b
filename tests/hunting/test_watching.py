import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nimcore.kernels.watching import TALLIES, greatest_window, tally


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
    greatest, found, tied = best.tolist(), -1, -1
    for index in range(start, stop):
        window = values[index : index + 128].tolist()
        if window == greatest:
            tied = index
            break
        if window > greatest:
            greatest, found = window, index
    assert greatest_window(values, start, stop, best) == (found, tied)
    assert best.tolist() == greatest
