"""A table of a large set opens for ever. Never write its file again."""

from pathlib import Path

import nimcore
from tests import naive


def test_the_table_of_a_large_set_keeps_its_name_and_its_moves():
    squares = [n * n for n in range(1, 301)]
    (table,) = nimcore.Store(Path(__file__).with_name("sets-1")).tables()
    assert table.values.tolist() == naive.subtraction_values(squares, 100)
    assert list(table.game.takes) == squares and table.game == nimcore.subtraction(squares)
