import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nimcore
from nimcore.base.sizes import seconds, size, sizes
from nimcore.games.registry import FAMILIES
from tests.games.rules import digit_at

SPELLINGS = {
    "0.77": ["kayles", "Kayles", ".77", "0.770", "0,77", " ·77 ", "0.77[0]"],
    "0.137": ["dawsons-chess", "Dawson's Chess"],
    "4.0": ["4.", "4.00"],
    "0.3F": ["0.3f", ".3F0"],
    "0.78": ["0.78"],
    "4.[3]": ["lasker", "4.3[3]", "4.[333]", "Lasker’s Nim"],
    "0.1[37]": ["0.137[37]", "0.13[7373]"],
    "sub:1,3,4": ["sub:4,3,1,3", "{1, 3, 4}", "S(1,3,4)", "sub:1,3-4"],
    "sub:1-3,7": ["sub:1,2,3,7", "sub:7, 1–3"],
    "sub:powers-of-2": ["sub:Powers of two"],
    "allbut:2,3": ["all-but:3,2", "AllBut: 2-3"],
    "nim:misere": ["marienbad", "Nim:Misère", "marienbad:misere"],
    "nim:max=3:misere": ["nim:misere:max=3"],
    "0.77:misere": ["kayles:misere"],
    "moore:k=2": ["Moore: k = 2"],
    "race:target=100:max=10:forbid=1-3:pair=11": ["race:pair=11:forbid=3,2,1:max=10:target=1e2"],
    "circular-nim": ["circular nim"],
    "poker-nim": ["Poker_Nim"],
    "blocking:moves=1-5:blocks=2": ["blocking:blocks=2:moves=1,2,3,4,5"],
    "coin:mover=1,2:other=1-3:random:misere": ["coin:misere:random:other=1-3:mover=1-2"],
}


@pytest.mark.parametrize("canonical", SPELLINGS)
def test_every_spelling_gives_the_canonical_spec(canonical):
    for spelling in [canonical, *SPELLINGS[canonical]]:
        assert nimcore.game(spelling).spec == canonical


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.example)
def test_each_listed_example_is_canonical_and_has_a_misere_form(family, cli):
    for spec in (family.example, f"{family.example}:misere"):
        assert nimcore.game(spec).spec == spec
    assert family.example in cli("games").stdout


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("77", "0.77"),
        ("7e-05", "0.00007"),
        (0.77, "in quotes"),
        ("1.7", "0 or 4"),
        ("0.[]", "names no game"),
        ("kayls", "kayles"),
        ("misere kayles", "kayles:misere"),
        ("sub:0,1", "1 or more"),
        ("sub:5-2", "backwards"),
        ("sub:1-1e15", "1,000,000,000"),
        ("sub:square", "squares"),
        ("allbut:", "No number given"),
        ("moore", "moore:k=2"),
        ("moore:k=0", "1 or more"),
        ("race:target=100", "option max"),
        ("nim:max=2:max=3", "twice"),
        ("wythoff:k=2", "takes none"),
        ("coin:mover=1:other=1:random=no", "no value"),
        ("coin:mover=1-999:other=1", "most is 100"),
        pytest.param("0." + "7" * 200_000, "100,000", id="long"),
    ],
)
def test_a_bad_spec_is_refused_with_advice(spec, advice):
    with pytest.raises(nimcore.BadInput, match=advice):
        nimcore.game(spec)


@given(st.text("037F", max_size=5), st.text("037F", min_size=1, max_size=4))
def test_a_repeating_code_keeps_its_digits(head, cycle):
    code = f"0.{head}[{cycle}]"
    spec = nimcore.game(code).spec
    assert all(digit_at(spec, take) == digit_at(code, take) for take in range(40))
    assert nimcore.game(f"0.{head}{cycle}{cycle[0]}[{(cycle[1:] + cycle[0]) * 2}]").spec == spec


WORDS = "nim moore race coin blocking slide sub allbut misere random : = , - . [ ] k max target"


@given(st.lists(st.sampled_from([*WORDS.split(), "0", "3", "F", "12", ":max=", "0."]), max_size=7))
def test_any_text_is_refused_or_reads_back(words):
    try:
        game = nimcore.game("".join(words))
    except nimcore.BadInput:
        return
    assert nimcore.game(game.spec).spec == game.spec


@pytest.mark.parametrize("given", ["1000000", "1_000_000", "1e6", "10^6", "10⁶", np.uint32(10**6)])
def test_a_size_may_be_written_many_ways(given):
    assert size(given) == 10**6


def test_sizes_are_exact():
    assert sizes("2^20, 1.5e3 10^30+1,0") == (1 << 20, 1500, 10**30 + 1, 0)
    assert sizes("(5, 8, 11)") == sizes("5 8 11") == sizes(np.array([5, 8, 11])) == (5, 8, 11)
    assert (seconds("1h30m"), seconds("90")) == (5400, 90)


@pytest.mark.parametrize(
    "given", [-1, [3, -1], 1.0, [True], float("nan"), None, "", "1.5", "5,,8", "1,000", "10^10^10"]
)
def test_what_is_no_size_is_refused(given):
    with pytest.raises(nimcore.BadInput):
        sizes(given)


@pytest.mark.parametrize(
    ("spec", "given", "text"),
    [
        ("circular-nim", "12 Row 11, ring3,0", "12,row11,3"),
        ("circular-nim", [5, "row2"], "5,row2"),
        ("minim", "2×3", "111,111"),
        ("minim", "0101 0011", "0101,0011"),
        ("minim", ["01", "00"], "01,00"),
        ("slide:max=3", "9,0,2,0", "2,9"),
        ("race:target=9:max=3:pair=4", 0, "0,0"),
    ],
)
def test_positions_and_their_options_read_back(spec, given, text):
    game = nimcore.game(spec)
    assert game.position_text(game.position(given)) == text
    for move in game.moves(game.position(given)):
        assert game.position(move.to) == game.position(move.position) == move.position


@pytest.mark.parametrize(
    ("spec", "given"),
    [
        ("wythoff", "1,2,3"),
        ("slide:max=3", "4,4"),
        ("race:target=100:max=10:forbid=12", "12"),
        ("race:target=100:max=10", "101"),
        ("race:target=100:max=10", "1,1"),
        ("race:target=100:max=10:pair=11", "50,11"),
        ("blocking:blocks=1", "1,2"),
        ("minim", "101,11"),
        ("minim", 101),
        ("minim", "0x3"),
        ("circular-nim", [-3]),
        ("circular-nim", ""),
        ("circular-nim", "row"),
    ],
)
def test_what_is_no_position_is_refused(spec, given):
    with pytest.raises(nimcore.BadInput):
        nimcore.lookup(spec, given)


@pytest.mark.parametrize(
    ("spelling", "spec"),
    [
        ("Subtraction([1,4,6])", "sub:1,4,6"),
        ("game.heap.GrundysGame", "grundy"),
        ("4!.0", "grundy"),
        ("DawsonsKayles", "0.07"),
        ('TakeAndBreak("0.3F")', "0.3F"),
    ],
)
def test_the_spellings_of_other_programs(spelling, spec):
    assert nimcore.game(spelling).spec == spec


@pytest.mark.parametrize(
    ("spelling", "meant"),
    [
        ("0.6111...", "0.6[1]"),
        ("0.13737\u2026", "0.1[37]"),
        ("0.6(1)", "0.6[1]"),
        (r"4.\overline{3}", "4.[3]"),
        ("4", "4.0"),
        ("77", "0.77"),
    ],
)
def test_a_refusal_gives_our_spelling(spelling, meant):
    with pytest.raises(nimcore.BadInput) as refusal:
        nimcore.game(spelling)
    assert str(refusal.value).endswith(f"did you mean {meant}?")
