"""From any spelling of a spec to its game."""

import re
from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from nimcore.base.text import plain, quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games import custom
from nimcore.games.base import Game
from nimcore.games.families import large_sets
from nimcore.games.families.codes import MAX_CODE_DIGITS
from nimcore.games.families.sequences import SETS
from nimcore.games.families.sums import Sum, term_texts
from nimcore.games.families.variants import VARIANTS, variant
from nimcore.games.misere import Misere, normal_play
from nimcore.games.outcomes import outcomes_of
from nimcore.games.spellings import NAMES as NAMES
from nimcore.games.spellings import advice, usual_parts

MAX_SPEC_LENGTH = 500_000
_FILE_OF_MOVES = re.compile(r"\s*sub(?:traction)? *: *@(.*)", re.IGNORECASE)


class Family(NamedTuple):
    """One line of `nimcore games`. The module `file` in `families` has a function `parse`, which
    takes a plain, lower-case spec and gives its game, or None if it is another family's spec."""

    file: str
    example: str
    rules: str


FAMILIES = (
    Family("codes", "0.77", "An octal code. Bit k of digit t: take t and leave k heaps."),
    Family("codes", "0.3F", "A code whose digits 8 to F may leave three heaps."),
    Family("codes", "0.1[37]", "A code whose digits in brackets repeat for ever."),
    Family("codes", "grundy", "Split a heap into two unequal heaps."),
    Family("sequences", "sub:squares", f"Take a member of: {', '.join(SETS)}."),
    Family("sequences", "sub:1,primes-1", "Take a member of a union. A set may be shifted."),
    Family("subtraction", "sub:1,3,4", "Take a member of the set. Also sub:1-10, sub:@moves.txt."),
    Family("nim", "nim:max=3", "Take at most max from one pile; nim alone: any number."),
    Family("subtraction", "allbut:2,3", "Take any number but these from one heap."),
    Family("kinds", "kinds:a-1=a+b,b-2=b", "Heaps of several kinds, by equations of sizes."),
    Family("subtraction", "sub:2,12,14:pass", "One heap, and a pass that may be used once."),
    Family("subtraction", "sub:2,5,7:sink", "A move may take more than the heap has."),
    Family("moore", "moore:k=2", "Take any numbers from 1 to k piles at once."),
    Family("groups", "nim:groups=1+2,2+3,3+4", "Take any amounts from one group of piles."),
    Family("groups", "circular-nim:k=4", "Likewise, from k neighbours in a ring of piles."),
    Family("wythoff", "wythoff", "Two piles: take from one, or the same from both."),
    Family("vectors", "vector:(1,0)*,(0,1)*,(1,2)", "Subtract a vector; with *, any multiple."),
    Family("race", "race:target=100:max=10", "Add 1 to max to a total. Also :forbid=, :pair=."),
    Family("circular", "circular-nim", "Take 1 or 2 neighbours from a ring (12) or row11."),
    Family("nim", "northcott", "Pieces slide along rows. A position is the gaps."),
    Family("nim", "poker-nim", "Nim, and counters taken earlier may be put back."),
    Family("slide", "slide:max=3", "Slide a counter down a track, never onto or over another."),
    Family("minim", "minim", "Take touching counters in a line. Boards: 4x4 or 1101,0111."),
    Family("blocking", "blocking:moves=1-5:blocks=2", "The opponent first bans some amounts."),
    Family("coin", "coin:mover=1,2:other=1-3", "Two secret numbers are taken. Also :random."),
    Family("sums", "0.77 + nim:max=3", "A sum of different games. Quote it in a shell."),
)
# A shell offers these to complete the name of a game.
EXAMPLES = sorted(
    {*NAMES, "nim", *(family.example for family in FAMILIES), *(f"sub:{name}" for name in SETS)}
)
_PARSERS = [custom.parse, large_sets.parse]
_FILES = dict.fromkeys(family.file for family in FAMILIES if family.file != "sums")
_PARSERS += [import_module(f"nimcore.games.families.{file}").parse for file in _FILES]

# These options may end the spec of any family, so they are removed before its `parse` is called.
_OPTIONS = ("misere", "outcomes")
# A finite subtraction set may have these too.
_SET_OPTIONS = (*VARIANTS, *_OPTIONS)


def game(spec: "str | Game") -> Game:
    """The rules that `spec` names."""
    if isinstance(spec, str):
        if "@" not in spec or not (written := _FILE_OF_MOVES.fullmatch(spec)):
            return _from_text(spec)
        _check_length(spec)
        file, options = split_options(written[1], _SET_OPTIONS)
        return with_options(large_sets.read_subtraction(file), options)
    if isinstance(spec, Game):
        return spec.pinned()
    if isinstance(spec, type) and issubclass(spec, Game):
        raise BadInput(f"{spec.__name__} is a class. Give an instance: {spec.__name__}().")
    raise BadInput(
        f"A game is named by text, not by the {type(spec).__name__} {quoted(spec)}. "
        "Put it in quotes, as in '0.77' or 'kayles'."
    )


def parse_spec(spec: "str | Game") -> Game:
    """The game that `spec` names, for text from a request, a reply or a stored file.

    Unlike `game`, it never opens a file that the text names.
    """
    return _from_text(spec) if isinstance(spec, str) else game(spec)


def games_in(given: "str | Game | Iterable[str | Game] | None") -> list[Game]:
    """The games of one spec, of several or of none, each once."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    return list(dict.fromkeys(map(game, given)))


def split_options(text: str, known: tuple[str, ...] = _OPTIONS) -> tuple[str, list[str]]:
    """A name, which keeps its capitals and colons, and the options that follow it."""
    parts, options = text.split(":"), []
    while len(parts) > 1 and plain(parts[-1]) in known:
        options.append(plain(parts.pop()))
    return ":".join(parts).strip(), options


def with_options(rules: Game, options: list[str]) -> Game:
    """Apply a spec's options. `:outcomes` changes nothing if a game has only outcomes."""
    for option in (option for option in VARIANTS if option in options):
        rules = variant(rules, option)
    if "misere" in options:
        return Misere(rules)
    return outcomes_of(rules) if "outcomes" in options else rules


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
def _from_text(spec: str) -> Game:
    _check_length(spec)
    whole, options = split_options(spec)
    if len(terms := term_texts(plain(whole))) > 1:
        found = with_options(Sum(list(map(_one_game, terms))), options)
    else:
        found = _one_game(spec)
    # The canonical spec may be longer, and a table's file must be able to name it.
    _check_length(found.spec)
    return found


def _one_game(spec: str) -> Game:
    if _FILE_OF_MOVES.fullmatch(spec):
        raise BadInput(
            f"{quoted(spec)} names a file, and none is read here. "
            "Use the spec that `nimcore compute` prints for it."
        )
    head, *options = usual_parts(spec)
    text = ":".join([head, *(option for option in options if option not in _SET_OPTIONS)])
    for parse in _PARSERS:
        if (found := parse(text)) is not None:
            return with_options(found, options)
    known = [*(family.example for family in FAMILIES), "nim"]
    raise BadInput(f"{quoted(spec)} names no game. {advice(text[:100], known)}")
