"""From specs, patterns and files of them to games, or to families of subtraction sets."""

import math
import re
from collections.abc import Iterable
from itertools import product, takewhile
from typing import TypeAlias

import numpy as np

from nimcore.base.sizes import size
from nimcore.base.text import plain, quoted
from nimcore.engine.set_families import Lettered, SetFamily, Subsets, ending_of, members_of
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.numbersets import MAX_MEMBER, NumberSet
from nimcore.kernels.sets import MOST_MEMBERS
from nimcore.textfiles import File
from nimcore.textfiles.game_files import GameFile
from nimcore.theory.cousins import distinct_games

Patterns: TypeAlias = str | Game | Iterable[str | Game]

# One pattern may list all codes of six digits, or all subsets of 18 moves.
MAX_GAMES = 1 << 18
# The specs of one pattern may have this many characters together.
MAX_CHARACTERS = 1 << 25
# Searching this many sets takes one core a few days.
MAX_SETS = 1 << 40
# A letter or a subset may choose from this many numbers.
MOST_CHOICES = 1 << 20
# Fewer sets than this are done one by one in less time than the kernels for many take to load.
MANY_SETS = 256

_TERM = re.compile(r"([+-]?)(?:([0-9][0-9_^]*)(?:\*?([a-z]))?|([a-z]))(?=[+-]|$)")
_EXAMPLE = "sub:a,b,2a+b+1:a=1-40:b=1-40"
_PAST_LIMIT = "the most for one pattern. Survey it in parts."


class Selection:
    """The games asked for. Large families of sets stay unlisted, unless it `lists_all`.

    `games` has the other games by spec. `order` has their specs and the indices of the `families`,
    in the order in which they were named.
    """

    def __init__(
        self, patterns: Patterns, file: File | None, distinct: bool, lists_all: bool = False
    ) -> None:
        self.games: dict[str, Game] = {}
        self.families: list[SetFamily] = []
        self.order: list[str | int] = []
        if isinstance(patterns, str) or not isinstance(patterns, Iterable):
            patterns = [patterns]
        for pattern in patterns:
            families = [] if lists_all else families_of(pattern)
            count = sum(family.count for family in families)
            if count >= MANY_SETS or any(family.letter_names for family in families):
                self.order += range(len(self.families), len(self.families) + len(families))
                self.families += families
            else:
                self._add(expand(pattern))
        self._add([] if file is None else read_games(file))
        if not self.order:
            examples = "0.77 '0.??' subsets:1-5"
            raise BadInput(f"No game given. Name some, as in {examples}, or a file of them.")
        if distinct:
            self.games = {game.spec: game for game in distinct_games(self.games.values())}
            self.order = [part for part in self.order if type(part) is int or part in self.games]

    @property
    def count(self) -> int:
        """The number of games. A set that two families share is counted twice."""
        return len(self.games) + sum(family.count for family in self.families)

    def is_in_a_family(self, game: Game) -> bool:
        if not self.families or not (members := members_of(game)):
            return False
        sets, ending = np.array([members]), ending_of(game)
        return any(family.holds(sets, ending)[0] for family in self.families)

    def _add(self, games: list[Game]) -> None:
        for game in games:
            if game.spec not in self.games and not self.is_in_a_family(game):
                self.games[game.spec] = game
                self.order.append(game.spec)


def games_of(patterns: Patterns, file: File | None = None, distinct: bool = False) -> list[Game]:
    """Every game of the patterns and the file, once each, in their order."""
    return list(Selection(patterns, file, distinct, lists_all=True).games.values())


def is_pattern(given: str | Game) -> bool:
    """Whether `given` is written as a pattern, even if that names only one game."""
    return (
        isinstance(given, str) and "@" not in given and ("?" in given or bool(families_of(given)))
    )


def read_games(file: File) -> list[Game]:
    return GameFile(file, expand).games()


def expand(pattern: str | Game) -> list[Game]:
    """The games of a spec, of a code with ? for any octal digit, or of a family of sets."""
    if not isinstance(pattern, str):
        return [parse_game(pattern)]
    if families := families_of(pattern):
        _check_count(pattern, sum(family.count for family in families))
        return [game for family in families for game in family.games()]
    text = plain(pattern)
    if "?" not in text:
        return [parse_game(pattern)]
    if not re.fullmatch(r"[0-9?]?[.,][][0-9a-f?]+(:[a-z: ]*)?", text):
        raise BadInput(f"{quoted(pattern)} is no pattern. Put ? for digits of a code: '0.???'.")
    choices = ["04" if at == 0 else "01234567" for at, mark in enumerate(text) if mark == "?"]
    _check_count(pattern, len(choices[0]) * 8 ** min(len(choices) - 1, 64))
    return [parse_game(text.replace("?", "{}").format(*digits)) for digits in product(*choices)]


def families_of(pattern: str | Game) -> list[SetFamily]:
    """The families of `subsets:1-10` or `sub:a,2a+1:a=1-9`. Any other pattern has none."""
    if not isinstance(pattern, str):
        return []
    parts = re.split(":|[,;](?= *[a-z] *=)", f"{plain(pattern)}:")
    head, members, *options = (part.strip() for part in parts)
    pairs = [option.partition("=") for option in options if "=" in option]
    settings = [(name.strip(), numbers.strip()) for name, _, numbers in pairs]
    is_lettered = head in ("sub", "subtraction") and settings and not members.startswith("@")
    if not options or not (is_lettered or head == "subsets"):
        return []
    others = [option for option in options if option and "=" not in option]
    ending = parse_game(":".join(["sub:1", *others])).spec.removeprefix("sub:1")
    if is_lettered:
        found: list[SetFamily] = [_lettered(members, settings, ending)]
    else:
        found = [*_subsets(pattern, members, settings, ending)]
    _check_sets(pattern, sum(family.count for family in found))
    return found


def _subsets(
    pattern: str, members: str, settings: list[tuple[str, str]], ending: str
) -> list[Subsets]:
    if [name for name, _ in settings] not in ([], ["size"]):
        raise BadInput(f"{quoted(pattern)} may have one setting, as in subsets:1-60:size=3.")
    moves = _numbers_of(members, "move")
    sizes = _numbers_of(settings[0][1], "size") if settings else range(1, len(moves) + 1)
    if sizes[-1] > len(moves):
        raise BadInput(f"{quoted(pattern)} has only {len(moves):,} moves. Give a smaller size.")
    for count in takewhile(MOST_MEMBERS.__ge__, sizes):
        _check_sets(pattern, math.comb(len(moves), count))
    if sizes[-1] > MOST_MEMBERS:
        raise TooLarge(f"A set of a family may have {MOST_MEMBERS} members. Give a smaller size.")
    return [Subsets(ending, moves, count) for count in sizes]


def _lettered(members: str, settings: list[tuple[str, str]], ending: str) -> Lettered:
    """The family of a pattern such as `sub:a,b,a+b:a=1-40:b=1-40`."""
    choices: dict[str, tuple[int, ...]] = {}
    for letter, numbers in settings:
        if letter == "e":
            raise BadInput("The letter e is not allowed, since 2e+1 is a number. Pick another.")
        if not re.fullmatch("[a-z]", letter):
            raise BadInput(f"{quoted(letter)} is not one letter. Write a family like {_EXAMPLE}.")
        if letter in choices:
            raise BadInput(f"The letter {letter} is given its numbers twice. Keep one.")
        choices[letter] = _numbers_of(numbers, f"choice of {letter}", from_zero=True)
    texts = re.sub(" *([-+*]) *", r"\1", re.sub(r"\\?[{}]", "", members)).replace(",", " ").split()
    sums: set[tuple[int, ...]] = set()
    for text in texts:
        sums.update(_sums(text, choices))
        if len(sums) > MOST_MEMBERS:
            raise TooLarge(f"A set of a family may have {MOST_MEMBERS} members. Give fewer.")
    for at, letter in enumerate(choices):
        if not any(member[at] for member in sums):
            raise BadInput(f"No member has the letter {letter}. Use it, or leave it out.")
    return Lettered(ending, tuple(choices.items()), tuple(sorted(sums)))


def _numbers_of(text: str, what: str, from_zero: bool = False) -> tuple[int, ...]:
    zero: tuple[int, ...] = ()
    if from_zero and (start := re.match(r"0 *(?:(-|\.\.)(?! *0$)|,|-0$|$)", text)):
        # A NumberSet has no 0, so the 0 is taken off, and a range from 0 then starts at 1.
        zero, text = (0,), ("1-" if start[1] else "") + text[start.end() :]
    numbers = NumberSet.parse(text, what) if text or not zero else ()
    if len(numbers) > MOST_CHOICES:
        raise TooLarge(
            f"{quoted(text)} has more than {MOST_CHOICES:,} numbers to choose from. "
            "Survey it in parts."
        )
    return (*zero, *numbers)


def _sums(text: str, choices: dict[str, tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The factors and the constant of a member such as `2a+1`, or of each number in a range."""
    if not re.search("[a-df-z]", text):
        return [(*[0] * len(choices), number) for number in _numbers_of(text, "move")]
    factors, at = dict.fromkeys([*choices, ""], 0), 0
    while at < len(text):
        if not (term := _TERM.match(text, at)):
            raise BadInput(
                f"The member {quoted(text)} is no sum of letters and numbers, as 12s+1 is."
            )
        letter, at = term[3] or term[4] or "", term.end()
        if letter not in factors:
            raise BadInput(f"The letter {letter} has no numbers. Add them, as in :{letter}=1-10.")
        factors[letter] += size(term[2] or 1, "number") * (-1 if term[1] == "-" else 1)
    if max(map(abs, factors.values())) > MAX_MEMBER:
        raise TooLarge(f"The member {quoted(text)} has a number past {MAX_MEMBER:,}. Lower it.")
    for end in (0, -1):  # Check the member's least value, and then its largest.
        chosen = {
            letter: numbers[end if factors[letter] > 0 else ~end]
            for letter, numbers in choices.items()
            if factors[letter]
        }
        value = factors[""] + sum(factors[letter] * chosen[letter] for letter in chosen)
        if not 1 <= value <= MAX_MEMBER:
            where = "".join(f", {letter}={number}" for letter, number in chosen.items())
            raise BadInput(
                f"The member {quoted(text)} is {value:,}{where.replace(',', ' at', 1)}, and a move "
                f"must be from 1 to {MAX_MEMBER:,}. Change it, or the letters' numbers."
            )
    return [tuple(factors.values())]


def _check_sets(pattern: str, count: int) -> None:
    if count > MAX_SETS:
        raise TooLarge(f"{quoted(pattern)} names more than 2^40 sets, {_PAST_LIMIT}")


def _check_count(pattern: str, count: int) -> None:
    if count > MAX_GAMES:
        raise TooLarge(f"{quoted(pattern)} names more than {MAX_GAMES:,} games, {_PAST_LIMIT}")
    if count * len(pattern) > MAX_CHARACTERS:
        raise TooLarge(
            f"The specs of {quoted(pattern)} have more than {MAX_CHARACTERS:,} characters, "
            f"{_PAST_LIMIT}"
        )
