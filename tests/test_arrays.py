"""A table in comparisons, arithmetic and NumPy's functions."""

import operator

import numpy as np
import pytest

import nimcore
from tests import naive

VALUES = np.array(naive.octal_values("0.163", 100), np.uint8)
OPERATORS = "eq ne lt le gt ge add sub mul floordiv mod xor and_ or_ rshift truediv"


@pytest.fixture
def table():
    return nimcore.compute("0.163", 100)


def test_the_losing_heaps(table):
    assert np.flatnonzero(table == 0).tolist()[:5] == [0, 2, 7, 13, 19]


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators(table, name):
    apply, other = getattr(operator, name), VALUES[::-1] % 7 + 1
    with np.errstate(all="ignore"):
        for operand in (3, other):
            assert np.array_equal(apply(table, operand), apply(VALUES, operand))
            assert np.array_equal(apply(operand, table), apply(operand, VALUES))
        assert np.array_equal(apply(table, table), apply(VALUES, VALUES), equal_nan=True)


@pytest.mark.parametrize(
    "use",
    [
        *(np.max, np.argmax, np.sum, np.mean, np.size, np.unique, np.bincount, np.diff, np.sort),
        *(np.cumsum, np.count_nonzero, np.all, np.shape, np.ptp, operator.invert),
        lambda values: np.bitwise_xor.outer(values, values),
        lambda values: np.concatenate([values, values]),
        lambda values: np.where(values, values, 9),
        lambda values: values[values > 3],
        lambda values: values[...],
    ],
)
def test_functions(table, use):
    assert np.array_equal(use(table), use(VALUES))


def test_a_grid_and_a_hunt(store):
    grid = nimcore.compute("nim", (3, 3))
    assert np.argwhere(grid == 0).tolist() == [[pile, pile] for pile in range(4)]
    assert grid[grid > 2].tolist() == [3] * 4
    hunted = nimcore.hunt("0.106", 50_000, prefix=8192).table()
    assert np.array_equal(hunted == 1, nimcore.tabulate("0.106", 50_000) == 1)


def test_it_stays_a_read_only_key(table):
    assert {table: 1}[table] == 1
    with pytest.raises(ValueError, match="read-only"):
        table += 1
    with pytest.raises(nimcore.BadInput, match="does not fit"):
        table[np.ones(5, bool)]
