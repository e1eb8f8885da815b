"""A single move, asked for by where it leads, and the rules in a line."""

from contextlib import suppress
from itertools import product

import pytest

import nimcore
from nimcore.games.registry import FAMILIES, rules_in_words

SPECS = [family.example for family in FAMILIES] + [
    *("nim", "4.[3]", "C.F", "kayles:misere", "slide", "moore:k=1", "sub:2-4"),
    *("race:target=6:max=3:forbid=4", "race:target=6:max=3:pair=4"),
]


def small_positions(game):
    ring = ["1", "2", "3", "4", "row1", "row2", "row4"]
    parts = {"circular-nim": ring, "minim": ["00", "01", "11"]}.get(game.spec, "012356")
    for count in (1, 2, 3):
        for given in product(parts[: None if count < 3 else 4], repeat=count):
            with suppress(nimcore.BadInput):
                yield game.position(",".join(given))


@pytest.mark.parametrize("spec", [spec for spec in SPECS if nimcore.game(spec).playable])
def test_the_move_to_a_position_is_one_of_all_the_moves(spec):
    game = nimcore.game(spec)
    positions = list(small_positions(game))
    for position in positions[:: len(positions) // 30 + 1]:
        moves = list(game.moves(position))
        reached = {game.canonical(move.position) for move in moves}
        for target in positions + [move.position for move in moves]:
            move = game.move_between(position, target, lambda: None)
            if game.canonical(target) in reached:
                assert move in moves and game.canonical(move.position) == game.canonical(target)
            else:
                assert move is None, (position, target)


@pytest.mark.parametrize(
    ("spec", "position", "legal", "illegal"),
    [
        ("nim", "1e9,1e9,5", "1e9,1e9,4", "1e9,1e9,6"),
        ("marienbad", "1e30,1e30", "1e30,7", "7,7"),
        ("kayles", "1e30,5", "10^29-1,9e29,5", "1e29,9e29,5"),
        ("grundy", "1e30", "4e29,6e29", "5e29,5e29"),
        ("lasker", "1e30", "5e29,5e29", "5e29,4e29"),
        ("allbut:2,3", "1e30", "1", "10^30-2"),
        ("wythoff", "1e30,2e30", "5e29,15e29", "5e29,14e29"),
        ("moore:k=2", "1e9,1e9,1e9", "1e9,1e8,1e7", "1e8,1e8,1e8"),
        ("slide", "1e9,2e9", "1e9,15e8", "5,1e9"),
        ("race:target=1e30:max=1e20", "0", "1e20", "10^20+1"),
        ("circular-nim", "row1e30", "row1,row10^30-2", "row1,row10^30-1"),
    ],
)
def test_a_huge_position_is_not_walked(spec, position, legal, illegal):
    game = nimcore.game(spec)
    position, legal, illegal = map(game.position, (position, legal, illegal))
    watch = iter(range(20)).__next__
    assert game.move_between(position, legal, watch).position == legal
    assert game.move_between(position, illegal, watch) is None


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("kayles", "From one heap, take 1 or 2 and leave 0, 1 or 2 heaps. Who cannot move loses."),
        ("0.102", "take 1 and leave nothing; or take 3 and leave 1 heap."),
        ("lasker", "take 0 and leave 2 heaps; or take 1, 2, ... and leave 0 or 1 heaps."),
        ("0." + "37" * 50, "Bit k of digit t"),
        ("grundy", "Split a heap into two unequal heaps."),
        ("nim:max=3:misere", "Take 1 to 3 from one pile. Who cannot move wins."),
    ],
)
def test_the_rules_in_a_line(spec, words):
    assert words in rules_in_words(nimcore.game(spec))
