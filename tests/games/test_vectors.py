import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import nimcore
from tests import naive

KNIGHTS = "vector:(1,0)*,(0,1)*,(1,1)*,(2,1),(1,2)"


def options(moves, cell):
    for vector, is_ray in moves:
        for times in range(1, max(cell) + 1 if is_ray else 2):
            after = tuple(pile - times * take for pile, take in zip(cell, vector, strict=True))
            if min(after) < 0:
                break
            yield after


def by_definition(moves, bounds, is_misere=False):
    values = np.zeros([bound + 1 for bound in bounds], int)
    for cell in np.ndindex(values.shape):
        seen = {values.item(after) for after in options(moves, cell)}
        values[cell] = (0 in seen or not seen) if is_misere else naive.mex(seen)
    return values


def spec_of(moves):
    return "vector:" + ",".join(f"({','.join(map(str, v))}){'*' * star}" for v, star in moves)


@st.composite
def games(draw):
    piles = draw(st.integers(1, 4))
    vector = st.tuples(*[st.integers(0, 3)] * piles).filter(any)
    moves = draw(st.lists(st.tuples(vector, st.booleans()), min_size=1, max_size=6))
    return moves, draw(st.tuples(*[st.integers(0, (60, 14, 6, 3)[piles - 1])] * piles))


@settings(max_examples=150)
@given(games(), st.booleans())
@example(([((1, 0), True), ((0, 1), True), ((1, 1), True), ((1, 2), False)], (2, 600)), False)
def test_generated_games_agree_with_the_definition(game, is_misere):
    """The example's values pass a byte, and one load of its sets."""
    moves, bounds = game
    spec = spec_of(moves) + ":misere" * is_misere
    table = nimcore.tabulate(spec, bounds)
    assert np.array_equal(table, by_definition(moves, bounds, is_misere))
    assert table.dtype == np.min_scalar_type(table.max())
    answer = nimcore.lookup(spec, bounds, 10_000)
    winning = {after for after in options(moves, bounds) if not table[after]}
    assert {move.position for move in answer.moves} == winning
    assert answer.outcome == ("win" if table[bounds] else "loss")


def test_three_rays_are_wythoffs_game():
    three = nimcore.tabulate("vector:(1,0)*,(0,1)*,(1,1)*", 40)
    assert np.array_equal(three, nimcore.tabulate("wythoff", 40))


@pytest.mark.parametrize(
    "spelling",
    [
        "Vector: (1, 2), (2, 1), (1, 1)*, (0, 1) *, (1, 0)*",
        "vector:{(1,0)*;(0,1)*;(1,1)*;(1,2);(2,1)}",
        KNIGHTS + ",(3,3),(2,0)*,(1,2)",
    ],
)
def test_a_game_has_one_spec(spelling):
    assert nimcore.game(spelling).spec == KNIGHTS


def test_only_a_symmetric_game_takes_its_piles_in_any_order():
    assert nimcore.game(KNIGHTS).interchangeable
    for spec in ("(1,0)*,(0,1)", "(1,2,0),(0,1,2),(2,0,1)", "(1,0,0),(0,1,0)"):
        assert not nimcore.game(f"vector:{spec}").interchangeable


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("vector:", "no list of vectors"),
        ("vector:1,0", "in brackets"),
        ("vector:(1,0)**", "in brackets"),
        ("vector:(1,0),(1)", "every pile"),
        ("vector:(0,0)*", "not all 0"),
        ("vector:(1,-1)", "PileRules"),
    ],
)
def test_faulty_vectors_are_refused(spec, advice):
    with pytest.raises(nimcore.BadInput, match=advice):
        nimcore.game(spec)
