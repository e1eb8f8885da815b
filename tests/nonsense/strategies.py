"""Input that is nearly right, which reaches further into a parser than noise does."""

import os
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from nimcore.games.registry import FAMILIES, NAMES

# A long run: NIMCORE_FUZZ=20000 pytest tests/nonsense/test_fuzz.py
fuzzing = settings(max_examples=int(os.environ.get("NIMCORE_FUZZ", 100)))

SPECS = [
    *(family.example for family in FAMILIES),
    *NAMES,
    "nim",
    "kayles:misere",
    "race:target=100:max=10:forbid=1,12-23:pair=11",
    "coin:mover=1:other=1,2:random:misere",
    "custom:heaps-mine:0123456789abcdef",
    "S(1, 2)",
    "{1, 2, ..., 9}",
]
PATTERNS = ["0.??", "?.7?:misere", "0.?[?]", "subsets:1-4", "subsets:2,5:misere"]
SIZES = ["0", "12", "1_000", "1.5e3", "10^6", "2**20-1", "10⁶", "2^2^3", "1h30m", "2×10⁶"]
POSITIONS = [*SIZES[:4], "5,8,11", "(3, 4)", "3 4", "row11,4", "2x3", "101,011", "10^30+1"]
VALUE_FILES = [
    "%S A000001 0,1,2,\n%T A000001 0,1\n%O A000001 0,3\n",
    "sage: S = [1, 2, 3]\nn: 0 1 2\nOut[1]= {0, 1, 2}\n",
    "3\n0 0\n1 1\n2 2\n",
    "01201 20120\n12\n",
    "# b-file\n0 0\n1 1\n2 2\n3 3\n4 1\n",
    "heap,value\r\n0,0\r\n1,1\r\n2,null\r\n",
    'Kayles\n"n";"G(n)";note\n1;1,0;"a;b"\n1 000;2;\n',
    "| n | g |\n|---|---|\n| 0 | 0 |\n| 1 | 1 |\n",
    "[0, 1, 2, 3, 1, ...]",
    '{"game": "0.77", "from": 3, "values": [3, "1", null]}',
]
GAME_FILES = [
    'game,note\n[0.77](a),"see #3\n0.6"\n**0.6**,\n',
    "My games\n0.77\n0.1? # some\nsub:1,3,4\n",
    'name,game\nx,"sub:1,2"\ny,0.07\n',
    'code\tnote\n\'0.6\topen\n="0.16"\t\n',
    "0.77, 0.07; a note\nsubsets:1-3\n",
]

_SCRAPS = [
    *"0147 89F.,:;=-+_^*?#%|/\\'\"[]{}()ex\t\r\n\0\x1a",
    *"·–−…²₂½٣İß\u00a0\u2009\u2028\ufeff\u0307\udc80",
    *["misere", ":misere", "nan", "inf", "null", "true", "1e18", "1e3999", "9" * 20, "9" * 4400],
]
_EDITS = st.lists(
    st.tuples(st.integers(0, 60), st.integers(0, 3), st.sampled_from(["", "", *_SCRAPS])),
    max_size=4,
)


def _edited(text, edits):
    for place, cut, scrap in edits:
        place %= len(text) + 1
        text = text[:place] + scrap + text[place + cut :]
    return text


def texts_like(samples):
    """Mostly one of `samples` after a few slips; now and then any text."""
    slipped = st.builds(_edited, st.sampled_from(samples), _EDITS)
    noise = st.lists(st.integers(0, 0x2FFF).map(chr), max_size=8).map("".join)
    return st.integers(0, 7).flatmap(lambda odds: slipped if odds < 7 else noise)


def files_like(samples):
    encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
    return st.builds(
        lambda text, encoding, tail: text.encode(encoding, "replace") + tail,
        texts_like(samples),
        encodings,
        st.just(b"") | st.binary(max_size=3),
    )


_ODD = [
    *[None, ..., object(), len, int, 1j, Decimal(3), Fraction(3), 10**5000, -(10**5000)],
    *[b"3", bytearray(b"3"), {3}, {3: 4}, range(3), range(10**18), range(-1, 10**30)],
    *[np.True_, np.float32(2), np.uint64(2**64 - 1), np.int8(-1), np.timedelta64(3, "ns")],
    *[np.array(3), np.array(3.0), np.zeros((2, 2), int), np.zeros(0), np.array(["3", "x"])],
    *[np.array([True]), np.array([np.nan]), np.array([2**64 - 1], "u8"), np.array([3], "m8[ns]")],
]
_ATOMS = (
    st.integers(-2, 40)
    | st.integers()
    | st.floats()
    | st.booleans()
    | st.integers(0, len(_ODD) - 1).map(_ODD.__getitem__)
    | texts_like(SIZES)
)
_LISTS = st.lists(_ATOMS, max_size=3)
# Whatever a caller might pass for a number.
objects = _ATOMS | _LISTS | _LISTS.map(tuple) | st.lists(_LISTS | _ATOMS, max_size=2)
