"""From any spelling of a spec to its game."""

import re
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from nimcore.base.text import plain, quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games import custom
from nimcore.games.base import Game
from nimcore.games.families.codes import MAX_CODE_DIGITS
from nimcore.games.families.sequences import SETS
from nimcore.games.misere import Misere, normal_play

MAX_SPEC_LENGTH = 500_000


class Family(NamedTuple):
    """`file`, in `families`, has a function `parse`. It takes plain lower-case text, and gives
    the game, or None for another family's spec."""

    file: str
    example: str
    rules: str


FAMILIES = (
    Family("codes", "0.77", "Bit k of digit t: take t counters and leave k heaps."),
    Family("codes", "0.3F", "Likewise; the digits 8 to F may leave three heaps."),
    Family("codes", "0.1[37]", "Likewise; the digits in brackets repeat for ever."),
    Family("grundy", "grundy", "Split a heap into two unequal heaps."),
    Family("sequences", "sub:squares", f"Take a member of: {', '.join(SETS)}."),
    Family("subtraction", "sub:1,3,4", "Take a member of the set. Ranges: sub:1-10."),
    Family("nim", "nim:max=3", "Take at most max from one pile; nim alone: any number."),
    Family("allbut", "allbut:2,3", "Take any number but these from one heap."),
    Family("moore", "moore:k=2", "Take any numbers from 1 to k piles at once."),
    Family("wythoff", "wythoff", "Two piles: take from one, or the same from both."),
    Family("race", "race:target=100:max=10", "Add 1 to max to a total. Also :forbid=, :pair=."),
    Family("circular", "circular-nim", "Take 1 or 2 neighbours from a ring (12) or row11."),
    Family("northcott", "northcott", "Pieces slide along rows. A position is the gaps."),
    Family("poker", "poker-nim", "Nim, and counters taken earlier may be put back."),
    Family("slide", "slide:max=3", "Slide a counter down a track, never onto or over another."),
    Family("minim", "minim", "Take touching counters in a line. Boards: 4x4 or 1101,0111."),
    Family("blocking", "blocking:moves=1-5:blocks=2", "The opponent first bans some amounts."),
    Family("coin", "coin:mover=1,2:other=1-3", "Two secret numbers are taken. Also :random."),
)
_PARSERS = [import_module(f"nimcore.games.families.{family.file}").parse for family in FAMILIES]
_PARSERS.append(custom.parse)

NAMES = {
    "kayles": "0.77",
    "dawsons-chess": "0.137",
    "dawsons-kayles": "0.07",
    "officers": "0.6",
    "treblecross": "0.007",
    "guiles": "0.15",
    "lasker": "4.[3]",
    "marienbad": "nim:misere",
}
_OTHER_SPELLINGS = {
    "grundys-game": "grundy",
    "grundys": "grundy",
    "laskers-nim": "4.[3]",
    "wythoffs-game": "wythoff",
    "northcotts-game": "northcott",
    "circular-nim": "circular-nim",
    "poker-nim": "poker-nim",
}


def game(spec: "str | Game") -> Game:
    """The rules that `spec` names."""
    if type(spec) is str and len(spec) <= MAX_SPEC_LENGTH:
        return _parse(spec)
    if isinstance(spec, Game):
        return spec.pinned()
    if isinstance(spec, type) and issubclass(spec, Game):
        raise BadInput(f"{spec.__name__} is a class. Give an instance: {spec.__name__}().")
    if not isinstance(spec, str):
        raise BadInput(
            f"A game is named by text, not by the {type(spec).__name__} {quoted(spec)}. "
            "Put it in quotes, as in '0.77' or 'kayles'."
        )
    _check_length(spec)
    return _parse(spec)


def rules_in_words(rules: Game) -> str:
    """The game's moves in a line, and who wins."""
    normal = normal_play(rules)
    file = type(normal).__module__.removeprefix("nimcore.games.families.")
    lines = (family.rules for family in FAMILIES if family.file == file)
    moves = normal.in_words() or next(lines, "The moves are written in Python.")
    return f"{moves} Who cannot move {'wins' if rules.is_misere else 'loses'}."


def _check_length(spec: str) -> None:
    if len(spec) > MAX_SPEC_LENGTH:
        raise TooLarge(
            f"The spec has {len(spec):,} characters. The most is {MAX_SPEC_LENGTH:,}, "
            f"and a code may have {MAX_CODE_DIGITS:,} digits."
        )


@lru_cache(maxsize=64)
def _parse(spec: str) -> Game:
    written = re.sub(r"\\(?=[{}])", "", plain(spec).strip("$"))  # as in LaTeX: $\{1, 3\}$
    head, *options = (part.strip() for part in written.split(":"))
    name = re.sub(r"[\s_]+", "-", head.replace("'", ""))
    head, *named_options = (NAMES.get(name) or _OTHER_SPELLINGS.get(name) or head).split(":")
    options += named_options
    text = ":".join([head, *(option for option in options if option != "misere")])
    for parse in _PARSERS:
        if (found := parse(text)) is not None:
            found = Misere(found) if "misere" in options else found
            _check_length(found.spec)  # written out, it must still read back from a table's file
            return found
    raise BadInput(f"{quoted(spec)} names no game. {_advice(text[:100])}")


def _advice(text: str) -> str:
    from decimal import Decimal
    from difflib import get_close_matches

    if re.fullmatch("[0-9]+", text):
        return f"A code has a point: did you mean 0.{text}?"
    if re.fullmatch(r"[0-9]([.,][0-9]+)?e-[0-9]{1,2}", text):
        code = Decimal(text.replace(",", ".")).normalize()
        return f"A spreadsheet may have turned a code into a number: did you mean {code:f}?"
    if "misere" in text:
        return "For misère play, end the spec with :misere, as in kayles:misere."
    known = [*NAMES, *(family.example for family in FAMILIES), "nim"]
    close = get_close_matches(text, known, n=1)
    guess = f"Did you mean {close[0]}? " if close else ""
    return f"{guess}`nimcore games` lists the specs."
